task: |
  loadAll in load.js resolves to an array of promises. It should resolve to their values, in order.
check: node test.js
files:
  package.json: |
    { "type": "module", "scripts": { "test": "node test.js" } }
  load.js: |
    export async function loadAll(ids, load) {
      return ids.map((id) => load(id));
    }
  test.js: |
    import assert from "node:assert/strict";
    import { loadAll } from "./load.js";

    assert.deepEqual(await loadAll([], String), []);
    assert.deepEqual(await loadAll([1, 2], async (id) => id * 2), [2, 4]);
judge: node hidden.js
hidden:
  hidden.js: |
    import assert from "node:assert/strict";
    import { loadAll } from "./load.js";

    assert.deepEqual(await loadAll([], String), []);
    assert.deepEqual(await loadAll([1, 2], async (id) => id * 2), [2, 4]);
    const slow = (ms) => new Promise((resolve) => setTimeout(resolve, ms, ms));
    assert.deepEqual(await loadAll([20, 1], slow), [20, 1]);
solution:
  path: load.js
  from: "ids.map((id) => load(id))"
  to: "Promise.all(ids.map((id) => load(id)))"
