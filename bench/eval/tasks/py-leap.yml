task: |
  is_leap(2000) in years.py returns False, but years divisible by 400 are leap years.
check: python3 test.py
files:
  .gitignore: |
    __pycache__/
  years.py: |
    def is_leap(year):
        return year % 4 == 0 and year % 100 != 0
  test.py: |
    from years import is_leap

    assert is_leap(2024)
    assert not is_leap(2023)
judge: python3 hidden.py
hidden:
  hidden.py: |
    from years import is_leap

    assert is_leap(2024)
    assert not is_leap(2023)
    assert is_leap(2000)
    assert is_leap(2400)
    assert not is_leap(1900)
solution:
  path: years.py
  from: "year % 100 != 0"
  to: "(year % 100 != 0 or year % 400 == 0)"
