task: |
  clamp(5, 0, 10) in clamp.js returns 0, but it should return 5. Fix it.
check: node test.js
files:
  package.json: |
    { "type": "module", "scripts": { "test": "node test.js" } }
  clamp.js: |
    export function clamp(value, low, high) {
      return Math.min(low, Math.max(high, value));
    }
  test.js: |
    import assert from "node:assert/strict";
    import { clamp } from "./clamp.js";

    assert.deepEqual(clamp(-1, 0, 10), 0);
    assert.deepEqual(clamp(5, 0, 10), 5);
judge: node hidden.js
hidden:
  hidden.js: |
    import assert from "node:assert/strict";
    import { clamp } from "./clamp.js";

    assert.deepEqual(clamp(-1, 0, 10), 0);
    assert.deepEqual(clamp(5, 0, 10), 5);
    assert.deepEqual(clamp(11, 0, 10), 10);
    assert.deepEqual(clamp(-3, -5, -1), -3);
solution:
  path: clamp.js
  from: "Math.min(low, Math.max(high, value))"
  to: "Math.max(low, Math.min(high, value))"
