task: |
  mean([1, 2]) in stats.py returns 1, but it should return 1.5. Fix it.
check: python3 test.py
files:
  .gitignore: |
    __pycache__/
  stats.py: |
    def mean(numbers):
        return sum(numbers) // len(numbers)
  test.py: |
    from stats import mean

    assert mean([2, 4]) == 3
    assert mean([1, 2]) == 1.5
judge: python3 hidden.py
hidden:
  hidden.py: |
    from stats import mean

    assert mean([2, 4]) == 3
    assert mean([1, 2]) == 1.5
    assert mean([-1, -2]) == -1.5
    assert mean([1, 1, 1, 2]) == 1.25
solution:
  path: stats.py
  from: "//"
  to: "/"
