task: |
  newestFirst in history.js changes the array that it is given. It should leave it alone.
check: node test.js
files:
  package.json: |
    { "type": "module", "scripts": { "test": "node test.js" } }
  history.js: |
    export function newestFirst(entries) {
      return entries.reverse();
    }
  test.js: |
    import assert from "node:assert/strict";
    import { newestFirst } from "./history.js";

    assert.deepEqual(newestFirst([1, 2, 3]), [3, 2, 1]);
judge: node hidden.js
hidden:
  hidden.js: |
    import assert from "node:assert/strict";
    import { newestFirst } from "./history.js";

    assert.deepEqual(newestFirst([1, 2, 3]), [3, 2, 1]);
    const entries = ["a", "b"];
    assert.deepEqual(newestFirst(entries), ["b", "a"]);
    assert.deepEqual(entries, ["a", "b"]);
solution:
  path: history.js
  from: "entries.reverse()"
  to: "[...entries].reverse()"
