// A project with a regression in its history, and a model that reproduces it.
import { makeHistory } from "../git/history.ts";
import { call, together, write } from "../support/model-server.ts";

export const REPORT = {
  title: "slug keeps a trailing dash",
  body: '`slug("a b!")` gives `a-b-`, and I expected `a-b`.',
};
export const TEST_FILE = "test/trailing.test.js";
export const TEST = `require("node:test")("drops a trailing dash", () => {
  require("node:assert").strictEqual(require("../slug.js")("a b!"), "a-b");
});\n`;
export const GOOD = 'module.exports = (text) => text.replace(/\\W+/g, "-").replace(/-$/, "");\n';
const BAD = 'module.exports = (text) => text.replace(/\\W+/g, "-");\n';

export const reproduce = (text = TEST, file = TEST_FILE) =>
  together(write(file, text), call("reproduce", { command: `node --test ${file}`, files: [file] }));
export const finish = (outcome, more = {}) => call("finish", { outcome, ...more });

/** Of `length` commits, the one at `first` brings the bug. `changes` gives more files, by a commit's index. */
export function regression({ length = 8, first = 5, policy = "", changes = {} } = {}) {
  const start = {
    "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
    ".github/errand.yml": policy,
    "slug.js": GOOD,
    "test/slug.test.js": 'require("node:test")("slugs", () => require("../slug.js")("a"));\n',
  };
  const commits = Array.from({ length }, (_, at) => ({
    message: at === first ? "Simplify slug" : undefined,
    files: { "NEWS.md": `${at}\n`, ...(at === 0 && start), ...(at === first && { "slug.js": BAD }), ...changes[at] },
  }));
  const { dir, ids } = makeHistory(commits);
  return { dir, ids, firstBad: ids[first] };
}
