task: |
  find([1, 3, 5], 5) in search.py returns -1, but it should return 2. Fix it.
check: python3 test.py
files:
  .gitignore: |
    __pycache__/
  search.py: |
    def find(items, wanted):
        low, high = 0, len(items) - 1
        while low < high:
            middle = (low + high) // 2
            if items[middle] == wanted:
                return middle
            if items[middle] < wanted:
                low = middle + 1
            else:
                high = middle - 1
        return -1
  test.py: |
    from search import find

    assert find([1, 3, 5], 3) == 1
judge: python3 hidden.py
hidden:
  hidden.py: |
    from search import find

    assert find([1, 3, 5], 3) == 1
    assert [find([1, 3, 5], n) for n in range(7)] == [-1, 0, -1, 1, -1, 2, -1]
    assert find([], 1) == -1
solution:
  path: search.py
  from: "low < high"
  to: "low <= high"
