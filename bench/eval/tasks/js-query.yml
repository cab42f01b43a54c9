task: |
  parseQuery("token=a=b") in query.js gives { token: "a" }. The value should be "a=b".
check: node test.js
files:
  package.json: |
    { "type": "module", "scripts": { "test": "node test.js" } }
  query.js: |
    export function parseQuery(text) {
      const result = {};
      for (const pair of text.split("&")) {
        const [key, value] = pair.split("=");
        result[key] = value;
      }
      return result;
    }
  test.js: |
    import assert from "node:assert/strict";
    import { parseQuery } from "./query.js";

    assert.deepEqual(parseQuery("a=1&b=2"), { a: "1", b: "2" });
judge: node hidden.js
hidden:
  hidden.js: |
    import assert from "node:assert/strict";
    import { parseQuery } from "./query.js";

    assert.deepEqual(parseQuery("a=1&b=2"), { a: "1", b: "2" });
    assert.deepEqual(parseQuery("token=a=b"), { token: "a=b" });
    assert.deepEqual(parseQuery("x=YQ==&y="), { x: "YQ==", y: "" });
solution:
  path: query.js
  from: "pair.split(\"=\")"
  to: "pair.split(/=(.*)/)"
