task: |
  median([10, 9, 100]) in median.js returns 100, but it should return 10. Fix it.
check: node test.js
files:
  package.json: |
    { "type": "module", "scripts": { "test": "node test.js" } }
  median.js: |
    export function median(numbers) {
      const sorted = [...numbers].sort();
      const middle = Math.floor(sorted.length / 2);
      return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
    }
  test.js: |
    import assert from "node:assert/strict";
    import { median } from "./median.js";

    assert.deepEqual(median([3, 1, 2]), 2);
judge: node hidden.js
hidden:
  hidden.js: |
    import assert from "node:assert/strict";
    import { median } from "./median.js";

    assert.deepEqual(median([3, 1, 2]), 2);
    assert.deepEqual(median([10, 9, 100]), 10);
    assert.deepEqual(median([1, 20, 3, 100]), 11.5);
    assert.deepEqual(median([-1, -10, -2]), -2);
solution:
  path: median.js
  from: ".sort()"
  to: ".sort((a, b) => a - b)"
