task: |
  factorial(4) in factorial.py returns 6, but it should return 24. Fix it.
check: python3 test.py
files:
  .gitignore: |
    __pycache__/
  factorial.py: |
    def factorial(n):
        result = 1
        for i in range(1, n):
            result *= i
        return result
  test.py: |
    from factorial import factorial

    assert factorial(0) == 1
    assert factorial(4) == 24
judge: python3 hidden.py
hidden:
  hidden.py: |
    from factorial import factorial

    assert factorial(0) == 1
    assert factorial(4) == 24
    assert factorial(1) == 1
    assert factorial(6) == 720
solution:
  path: factorial.py
  from: "range(1, n)"
  to: "range(1, n + 1)"
