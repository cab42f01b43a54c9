task: |
  largest([-3, -1]) in largest.py returns 0, but it should return -1. Fix it.
check: python3 test.py
files:
  .gitignore: |
    __pycache__/
  largest.py: |
    def largest(numbers):
        best = 0
        for number in numbers:
            if number > best:
                best = number
        return best
  test.py: |
    from largest import largest

    assert largest([1, 5, 2]) == 5
    assert largest([-3, -1]) == -1
judge: python3 hidden.py
hidden:
  hidden.py: |
    from largest import largest

    assert largest([1, 5, 2]) == 5
    assert largest([-3, -1]) == -1
    assert largest([-5000]) == -5000
    assert largest([0, -1]) == 0
solution:
  path: largest.py
  from: "best = 0"
  to: "best = numbers[0]"
