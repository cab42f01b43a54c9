task: |
  The forecast for 100 degrees Celsius reads "180 F". It should read "212 F".
check: python3 test.py
files:
  .gitignore: |
    __pycache__/
  forecast.py: |
    from units import to_fahrenheit


    def describe(celsius):
        return f"{to_fahrenheit(celsius):.0f} F"
  units.py: |
    def to_fahrenheit(celsius):
        return celsius * 9 / 5
  test.py: |
    from forecast import describe

    assert describe(100) == "212 F"
judge: python3 hidden.py
hidden:
  hidden.py: |
    from forecast import describe

    assert describe(100) == "212 F"
    assert describe(0) == "32 F"
    assert describe(-40) == "-40 F"
    from units import to_fahrenheit
    assert to_fahrenheit(10) == 50
solution:
  path: units.py
  from: "9 / 5"
  to: "9 / 5 + 32"
