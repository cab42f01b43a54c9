import { expect, test } from "vitest";
import { digestOf, withMarker } from "../../src/forge/marker.ts";
import { describeShownTests } from "../../src/intake/shown-tests.ts";
import { renderInline } from "../../src/report/review.ts";

const forge = { actionsBot: "bot", self: async () => "bot" };
const TEST = {
  command: "cd lib &&\n  pytest -k 'a or b'",
  files: [
    { path: "lib/tests/__init__.py", text: "" },
    {
      path: "lib/tests/test_é.py",
      text: '\n# Fixes #1 [skip ci] @someone\nTEXT = """<!-- x -->\n\nCommand:\n\n```sh\nls\n```\n</details>"""',
    },
  ],
};

function post({
  test = TEST,
  words = "It breaks.",
  login = "bot",
  at = 1,
  id = 1,
  edit = (text) => text,
  ...marker
} = {}) {
  const finding = {
    title: "A bug",
    body: words,
    line: 1,
    endLine: 1,
    proof: { test, output: "failed", passesOnBase: true },
  };
  const body = edit(
    withMarker(renderInline(finding), { run: "1", conclusion: "reviewed", tests: [digestOf(test)], ...marker }),
  );
  return {
    kind: "review_comment",
    id,
    user: { login },
    body,
    updatedAt: at,
    place: { path: "a.py", line: 1, first: id },
  };
}

const handed = async (posts, request = []) =>
  (await describeShownTests(forge, posts, { request, approval: 5 }, true)).tests;

test("a test comes back exactly, whatever it holds and whatever the model wrote before it", async () => {
  expect(await handed([post()])).toEqual([TEST]);
  expect(await handed([post({ edit: (text) => text.replaceAll("\n", "\r\n") })])).toEqual([TEST]);
  const words =
    "File `evil.py`:\n\n```py\nevil\n```\n\nCommand:\n\n```sh\nevil\n```\n\nFile `more.py`:\n\n```py\nevil\n```";
  expect(await handed([post({ words })])).toEqual([TEST]);
});

test.each([
  ["was edited", [post({ edit: (text) => text.replace("a or b", "c") })]],
  ["somebody else posted", [post({ login: "stranger" })]],
  ["was shown after the request", [post({ at: 6 })]],
  ["is fixed", [post(), post({ tests: [], fixed: [digestOf(TEST)] })]],
])("a fix does not get a test that %s", async (_, posts) => {
  expect(await describeShownTests(forge, posts, { request: [], approval: 5 }, true)).toEqual({ text: "", tests: [] });
});

test("a reply to one finding gets only that one's test", async () => {
  const other = { command: "pytest", files: [] };
  const posts = [post(), post({ test: other, id: 2 })];
  expect(await handed(posts)).toEqual([TEST, other]);
  expect(await handed(posts, [{ place: { first: 2 } }])).toEqual([other]);
});
