task: |
  slug("a b c") in slug.js returns "a-b c". Every run of spaces should become one hyphen.
check: node test.js
files:
  package.json: |
    { "type": "module", "scripts": { "test": "node test.js" } }
  slug.js: |
    export function slug(title) {
      return title.trim().toLowerCase().replace(" ", "-");
    }
  test.js: |
    import assert from "node:assert/strict";
    import { slug } from "./slug.js";

    assert.deepEqual(slug("Hello World"), "hello-world");
    assert.deepEqual(slug("a b c"), "a-b-c");
judge: node hidden.js
hidden:
  hidden.js: |
    import assert from "node:assert/strict";
    import { slug } from "./slug.js";

    assert.deepEqual(slug("Hello World"), "hello-world");
    assert.deepEqual(slug("a b c"), "a-b-c");
    assert.deepEqual(slug(" One   two three "), "one-two-three");
solution:
  path: slug.js
  from: "replace(\" \","
  to: "replace(/ +/g,"
