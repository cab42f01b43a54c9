task: |
  sum([1, 2, 3]) in sum.js returns 5, but it should return 6. Fix it.
check: node test.js
files:
  package.json: |
    { "type": "module", "scripts": { "test": "node test.js" } }
  sum.js: |
    export function sum(numbers) {
      let total = 0;
      for (let i = 1; i < numbers.length; i++) total += numbers[i];
      return total;
    }
  test.js: |
    import assert from "node:assert/strict";
    import { sum } from "./sum.js";

    assert.deepEqual(sum([]), 0);
    assert.deepEqual(sum([1, 2, 3]), 6);
judge: node hidden.js
hidden:
  hidden.js: |
    import assert from "node:assert/strict";
    import { sum } from "./sum.js";

    assert.deepEqual(sum([]), 0);
    assert.deepEqual(sum([1, 2, 3]), 6);
    assert.deepEqual(sum([7]), 7);
    assert.deepEqual(sum([-4, 4, 10]), 10);
solution:
  path: sum.js
  from: "i = 1"
  to: "i = 0"
