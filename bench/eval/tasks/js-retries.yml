task: |
  withDefaults({ retries: 0 }) in options.js gives 3 retries. A value of 0 should be kept.
check: node test.js
files:
  package.json: |
    { "type": "module", "scripts": { "test": "node test.js" } }
  options.js: |
    export function withDefaults(options) {
      return { retries: options.retries || 3, delay: options.delay ?? 100 };
    }
  test.js: |
    import assert from "node:assert/strict";
    import { withDefaults } from "./options.js";

    assert.deepEqual(withDefaults({}), { retries: 3, delay: 100 });
judge: node hidden.js
hidden:
  hidden.js: |
    import assert from "node:assert/strict";
    import { withDefaults } from "./options.js";

    assert.deepEqual(withDefaults({}), { retries: 3, delay: 100 });
    assert.deepEqual(withDefaults({ retries: 0 }), { retries: 0, delay: 100 });
    assert.deepEqual(withDefaults({ retries: 5, delay: 0 }), { retries: 5, delay: 0 });
solution:
  path: options.js
  from: "||"
  to: "??"
