import fc from "fast-check";
import { expect, test } from "vitest";
import { renderComment } from "../../src/report/comment.ts";
import { renderCommitMessage } from "../../src/report/commit-message.ts";
import { code, plain } from "../../src/report/markdown/syntax.ts";
import { createProgress } from "../../src/report/progress.ts";
import { renderPullRequest } from "../../src/report/pull-request.ts";
import { oneLine } from "../../src/report/text.ts";
import { awkward, awkwardRun, filledWith } from "./awkward-text.ts";
import { nodesOf, shown } from "./gfm.ts";
import { delivery, outcome } from "./samples.ts";

const SEEDED = { seed: 1, numRuns: 100 };
const MENTION = /(?<![a-z\d])@[a-z\d]/i;
const CLOSES =
  /\b(close[sd]?|fix(e[sd])?|resolve[sd]?)[:\s]+(([\w.-]+\/[\w.-]+)?#|GH-|https:\/\/github.com\/\S+\/issues\/)\d/i;
const SKIPS_CI = /\[(skip ci|ci skip|no ci|skip actions|actions skip)\\?\]|skip-checks:|co-authored-by:/i;
const HARMLESS = new Set(
  "#text p a em strong code pre ul ol li input blockquote table thead tbody tr th td".split(" "),
);

/** Checks what holds of any body, and gives the elements that only errand may make. */
function frameOf(markdown) {
  const nodes = nodesOf(markdown);
  const prose = nodes.filter(
    ({ name, within }) => name === "#text" && !within.includes("code") && !within.includes("a"),
  );
  expect(prose.filter(({ text }) => MENTION.test(text))).toEqual([]);
  const attributes = nodes.flatMap(({ attrs }) => attrs.map(({ name, value }) => `${name}=${value}`));
  expect(attributes.filter((text) => /^href=(?!https?:|mailto:)|language-mermaid/.test(text))).toEqual([]);
  expect(markdown).not.toContain("<!--");
  expect(markdown.isWellFormed()).toBe(true);
  const own = ({ name, within }) => !HARMLESS.has(name) || (/^t[rd]$/.test(name) && !within.includes("blockquote"));
  return nodes.filter(own).map(({ name, within }) => [...within, name].join(" "));
}

test("no text in an outcome pings, loads, hides or changes the frame of the comment", () => {
  const frame = frameOf(renderComment(...filledWith(() => "x")));
  fc.assert(
    fc.property(awkwardRun, ([result, delivered]) => {
      const comment = renderComment(result, delivered);
      expect(frameOf(comment)).toEqual(frame);
      expect(nodesOf(comment).findLast(({ text }) => text === "Run log").within).toEqual(["p", "a"]);
    }),
    SEEDED,
  );
});

test("the model's words never leave their quotation", () => {
  const outside = (summary) =>
    nodesOf(renderComment(outcome({ title: "Title", summary }), delivery()))
      .filter(({ name, within }) => within.length === 0 && name !== "blockquote")
      .map(({ text }) => text);
  const expected = outside("");
  fc.assert(
    fc.property(awkward, (summary) => void expect(outside(summary)).toEqual(expected)),
    SEEDED,
  );
});

test("no text closes an issue or skips CI, through the title, the body or the commit message", () => {
  fc.assert(
    fc.property(awkwardRun, ([result, delivered]) => {
      const { title, body } = renderPullRequest(result, delivered);
      const message = renderCommitMessage(result);
      const rendered = nodesOf(body).filter(({ name }) => ["p", "td", "pre", "summary", "#text"].includes(name));
      // A squash merge makes a commit message of the raw title and body.
      for (const text of [`${title}\n\n${body}`, message, rendered.map((node) => node.text).join(" and ")]) {
        expect(text).not.toMatch(CLOSES);
        expect(text).not.toMatch(SKIPS_CI);
      }
      expect(`${title}\n${message}`).not.toMatch(MENTION);
      expect(title).toMatch(/^\S.*$/);
    }),
    SEEDED,
  );
});

test.each([
  "Fixes #7",
  "closed: other/repo#7",
  "RESOLVES GH-7",
  "fix\nhttps://github.com/a/b/issues/7",
  "**Fixes** #7",
  "Fixes &#35;7",
  "Fixes [](https://github.com/a/b/issues/7)",
  "reopens !7",
])("%j stays readable, and its keyword is broken", (summary) => {
  const { body } = renderPullRequest(outcome({ summary }), delivery());
  const keyword = /[a-z]+/i.exec(summary)[0];
  const quotation = nodesOf(body).find(({ name }) => name === "p").text;
  expect(quotation).not.toContain(keyword);
  expect(quotation.replaceAll("\u200b", "")).toContain(keyword);
});

test("ordinary uses of the keywords, and addresses that hold them, are left alone", () => {
  const summary = "Fix the parser, as in #7. Bump left-pad@2 (prefix #8). See https://github.com/acme/fix-it/pull/12";
  expect(renderCommitMessage(outcome({ summary })).replaceAll("\n", " ")).toContain(summary);
});

test("a file's name is not made into an address", () => {
  const comment = renderComment(outcome({ summary: "See README.md.", notices: ["Left out: setup.py."] }), delivery());
  expect(comment).toMatch(/See README\.md\.[^]*Left out: setup\.py\./);
});

test("escaped text and code spans read as what they were given", () => {
  fc.assert(
    fc.property(awkward, (text) => {
      const line = oneLine(text, 200);
      expect(shown(plain(line))).toBe(line);
      expect(shown(code(line)).trim()).toBe(line);
    }),
    SEEDED,
  );
});

test("no text in an event changes the frame of the progress comment", () => {
  const render = (text) => {
    const progress = createProgress();
    progress.add({ type: "plan", items: [{ text, done: false }] });
    progress.add({ type: "tool_call", call: { id: "1", name: "bash", args: {} }, label: text });
    progress.add({ type: "check_start", tree: "change", name: text });
    return progress.render();
  };
  fc.assert(
    fc.property(awkward, (text) => void expect(frameOf(render(text))).toEqual(["h3"])),
    SEEDED,
  );
});

test.each(["<", "|", "`", "\x01", "[", "> ", "- ", "*a ", "@a", "fix #1 ", "a\n"])(
  "bodies stay under 60,000 characters when every field is a flood of %j",
  (unit) => {
    const flood = unit.repeat(20_000 / unit.length);
    const [result, delivered] = filledWith(() => flood, 25);
    const comment = renderComment(result, delivered);
    const { body } = renderPullRequest(result, delivered, { closes: 41, template: "- [ ] Tested\n".repeat(9000) });
    for (const text of [comment, body]) {
      expect(text.length).toBeLessThan(60_000);
      expect(text).toMatch(/^### ⏸️ Stopped early[^]*48,210 tokens in/m);
    }
  },
);
