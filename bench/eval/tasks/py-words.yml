task: |
  count_words("a b a") in words.py raises KeyError. It should return {"a": 2, "b": 1}.
check: python3 test.py
files:
  .gitignore: |
    __pycache__/
  words.py: |
    def count_words(text):
        counts = {}
        for word in text.split():
            counts[word] += 1
        return counts
  test.py: |
    from words import count_words

    assert count_words("") == {}
    assert count_words("a b a") == {"a": 2, "b": 1}
judge: python3 hidden.py
hidden:
  hidden.py: |
    from words import count_words

    assert count_words("") == {}
    assert count_words("a b a") == {"a": 2, "b": 1}
    assert count_words("x x x") == {"x": 3}
solution:
  path: words.py
  from: "counts[word] += 1"
  to: "counts[word] = counts.get(word, 0) + 1"
