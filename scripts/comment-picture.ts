// Draws the README's picture: what errand posts for a sample fix, review and triage, in GitHub's Markdown style.
// Usage: npx tsx scripts/comment-picture.ts (needs chromium on PATH and an emoji font)
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { renderComment } from "../src/report/comment.ts";
import { renderPullRequest } from "../src/report/pull-request.ts";
import { renderInline } from "../src/report/review.ts";
import { launchChromium } from "../test/report/browser.ts";
import { toHtml } from "../test/report/gfm.ts";
import { delivery, outcome } from "../test/report/samples.ts";

const path = join(import.meta.dirname, "../docs/images/comment.png");
const style = readFileSync(
  createRequire(import.meta.url).resolve("github-markdown-css/github-markdown-light.css"),
  "utf8",
);

const testOf = (path, name, call, expected) => ({
  command: `node --test ${path}`,
  files: [{ path, text: `test("${name}", () => {\n  assert.equal(${call}, "${expected}");\n});\n` }],
});

const fix = renderPullRequest(
  outcome({ summary: "`slugify` dropped every letter outside ASCII. It now splits accents off before it filters." }),
  delivery(),
  { closes: 41 },
);
const finding = renderInline({
  path: "src/slugify.js",
  line: 7,
  endLine: 7,
  title: "A long slug can end with a hyphen",
  body: '`slugify("one two", 4)` now gives `one-`, because the text is cut after it is trimmed.',
  proof: {
    test: testOf("test/length.test.js", "ends with a word", 'slugify("one two", 4)', "one"),
    output: "'one-' == 'one'",
    passesOnBase: true,
    suggestion: '  return slug.slice(0, limit).replace(/-$/, "");',
  },
});
const triage = renderComment(
  outcome({
    conclusion: "reproduced",
    title: "",
    summary: "The filter in `src/slugify.js:4` drops the letter.",
    triage: {
      branch: "main",
      commit: "8d41c07be2a9",
      trigger: { label: "errand", phrase: "/errand" },
      reproduction: {
        test: testOf("test/accents.test.js", "keeps accented letters", 'slugify("Crème")', "creme"),
        output: "'crme' == 'creme'",
      },
      bisection: { good: "parent", between: 0, bad: "3f9a2c51d0e7", subject: "Drop the table of letters" },
      attempts: [],
      duplicates: [],
    },
  }),
  delivery(),
);
const card = (job, place, markdown) =>
  `<section class="markdown-body"><header><b>${job}</b> · ${place}</header><article class="markdown-body">${toHtml(markdown)}</article></section>`;

const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1060, height: 900 }, deviceScaleFactor: 1.6 });
  await page.setContent(`<!doctype html>
    <style>
      ${style}
      .markdown-body { font-size: 14px }
      main { display: grid; grid-template-columns: 1fr 1fr; gap: 12px }
      main > div { display: grid; gap: 12px; min-width: 0 }
      section { overflow: hidden; border: 1px solid #d1d9e0; border-radius: 6px; background: white }
      header { padding: 8px 16px; border-bottom: 1px solid #d1d9e0; background: #f6f8fa; color: #59636e }
      header b { color: #1f2328 }
      article { padding: 16px }
    </style>
    <main>
      <div>${card("Fix", "the pull request", fix.body)}${card("Review", "a comment on src/slugify.js, line 7", finding)}</div>
      <div>${card("Triage", "a comment on the issue", triage)}</div>
    </main>`);
  await page.locator("main").screenshot({ path, omitBackground: true });
  console.log(`Wrote ${path}`);
} finally {
  await browser.close();
}
