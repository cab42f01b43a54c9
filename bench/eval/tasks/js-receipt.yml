task: |
  A receipt for 105 cents reads "Total: $1.5". It should read "Total: $1.05".
check: node test.js
files:
  package.json: |
    { "type": "module", "scripts": { "test": "node test.js" } }
  receipt.js: |
    import { formatCents } from "./money.js";

    export function receipt(prices) {
      return `Total: ${formatCents(prices.reduce((a, b) => a + b, 0))}`;
    }
  money.js: |
    export function formatCents(cents) {
      return "$" + Math.floor(cents / 100) + "." + (cents % 100);
    }
  test.js: |
    import assert from "node:assert/strict";
    import { receipt } from "./receipt.js";

    assert.deepEqual(receipt([100, 25]), "Total: $1.25");
    assert.deepEqual(receipt([105]), "Total: $1.05");
judge: node hidden.js
hidden:
  hidden.js: |
    import assert from "node:assert/strict";
    import { receipt } from "./receipt.js";

    assert.deepEqual(receipt([100, 25]), "Total: $1.25");
    assert.deepEqual(receipt([105]), "Total: $1.05");
    assert.deepEqual(receipt([200]), "Total: $2.00");
    assert.deepEqual(receipt([]), "Total: $0.00");
solution:
  path: money.js
  from: "cents % 100"
  to: "String(cents % 100).padStart(2, \"0\")"
