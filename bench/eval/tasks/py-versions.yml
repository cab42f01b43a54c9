task: |
  is_newer("1.10.0", "1.9.0") in versions.py returns False. Versions should be compared as numbers.
check: python3 test.py
files:
  .gitignore: |
    __pycache__/
  versions.py: |
    def parse(version):
        return version.split(".")


    def is_newer(a, b):
        return parse(a) > parse(b)
  test.py: |
    from versions import is_newer

    assert is_newer("2.0.0", "1.0.0")
judge: python3 hidden.py
hidden:
  hidden.py: |
    from versions import is_newer

    assert is_newer("2.0.0", "1.0.0")
    assert is_newer("1.10.0", "1.9.0")
    assert not is_newer("1.2.3", "1.2.10")
    assert not is_newer("1.0.0", "1.0.0")
solution:
  path: versions.py
  from: "version.split(\".\")"
  to: "[int(part) for part in version.split(\".\")]"
