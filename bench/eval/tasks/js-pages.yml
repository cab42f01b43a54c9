task: |
  With 11 items and 5 on a page, the last item is never shown: pageCount(11, 5) is 2 instead of 3.
check: node test.js
files:
  package.json: |
    { "type": "module", "scripts": { "test": "node test.js" } }
  pages.js: |
    export function pageCount(items, perPage) {
      return Math.floor(items / perPage);
    }
  test.js: |
    import assert from "node:assert/strict";
    import { pageCount } from "./pages.js";

    assert.deepEqual(pageCount(10, 5), 2);
judge: node hidden.js
hidden:
  hidden.js: |
    import assert from "node:assert/strict";
    import { pageCount } from "./pages.js";

    assert.deepEqual(pageCount(10, 5), 2);
    assert.deepEqual(pageCount(11, 5), 3);
    assert.deepEqual(pageCount(0, 5), 0);
    assert.deepEqual(pageCount(1, 50), 1);
solution:
  path: pages.js
  from: "floor"
  to: "ceil"
