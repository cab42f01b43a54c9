task: |
  Calling add_tag("a") and then add_tag("b") in tags.py returns ["a", "b"]. The second call should return ["b"].
check: python3 test.py
files:
  .gitignore: |
    __pycache__/
  tags.py: |
    def add_tag(tag, tags=[]):
        tags.append(tag)
        return tags
  test.py: |
    from tags import add_tag

    assert add_tag("b", ["a"]) == ["a", "b"]
judge: python3 hidden.py
hidden:
  hidden.py: |
    from tags import add_tag

    assert add_tag("b", ["a"]) == ["a", "b"]
    assert add_tag("x") == ["x"]
    assert add_tag("y") == ["y"]
solution:
  path: tags.py
  from: "tags=[]):\n"
  to: "tags=None):\n    tags = [] if tags is None else tags\n"
