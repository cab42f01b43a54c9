// The scripted model's replies, in order. Everything that they set off is real.
import { bash, call, edit, read, write } from "../../test/support/model-server.ts";

const TEST = `import assert from "node:assert/strict";
import { test } from "node:test";
import { slug } from "../src/slug.js";

test("keeps the letter under an accent", () => {
  assert.equal(slug("Crème brûlée"), "creme-brulee");
});
`;

export const SCRIPT = [
  read("src/slug.js"),
  write("test/accents.test.js", TEST),
  edit(
    "src/slug.js",
    "    .toLowerCase()\n",
    '    .normalize("NFD")\n    .replace(/\\p{Mark}/gu, "")\n    .toLowerCase()\n',
  ),
  bash("npm test"),
  call("finish", {
    outcome: "done",
    kind: "fix",
    title: "Keep accented letters in slugs",
    body:
      "`slug` took an accented letter for punctuation. It now splits each into its letter and its accent, and drops " +
      "only the accent. A new test covers the title from the issue.",
  }),
];
