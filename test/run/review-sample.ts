// A project, a change that breaks it without failing its tests, and a model that proves so.
import { call, write } from "../support/model-server.ts";

export const testOf = (assertion, name = "slug") =>
  `const assert = require("node:assert");\nconst slug = require("../slug.js");\nrequire("node:test")("${name}", () => ${assertion});\n`;

export const FILES = {
  "package.json": JSON.stringify({ name: "slugs", scripts: { test: "node --test" } }),
  "slug.js": 'module.exports = (text) => {\n  return text.toLowerCase().replace(/ /g, "-");\n};\n// End.\n',
  "test/slug.test.js": testOf('assert.equal(slug("A b"), "a-b")'),
};

export const BROKEN =
  'module.exports = (text) => {\n  const dashed = text.toLowerCase().replace(" ", "-");\n  return dashed.replace(/^-|-$/g, "");\n};\n// End.\n';
export const MENDED = BROKEN.replace('" "', "/ /g");
export const TEST = testOf('assert.equal(slug("a b c"), "a-b-c")', "every space becomes a dash");

export const FINDING = {
  path: "slug.js",
  line: 2,
  title: "Only the first space is replaced",
  body: 'A string pattern matches once, so `slug("a b c")` gives `a-b c`.',
  command: "node --test test/spaces.test.js",
  files: ["test/spaces.test.js"],
  suggestion: MENDED.split("\n")[1],
};

export const provesBug = [write("test/spaces.test.js", TEST), call("finding", FINDING)];
export const finish = call("finish");
