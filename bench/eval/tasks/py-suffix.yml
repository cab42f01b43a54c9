task: |
  stem("text.txt") in names.py returns "te". It should remove only the ending ".txt".
check: python3 test.py
files:
  .gitignore: |
    __pycache__/
  names.py: |
    def stem(name):
        return name.rstrip(".txt")
  test.py: |
    from names import stem

    assert stem("notes.txt") == "notes"
judge: python3 hidden.py
hidden:
  hidden.py: |
    from names import stem

    assert stem("notes.txt") == "notes"
    assert stem("text.txt") == "text"
    assert stem("a.txt.bak") == "a.txt.bak"
    assert stem("box") == "box"
solution:
  path: names.py
  from: "rstrip"
  to: "removesuffix"
