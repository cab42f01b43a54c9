// Draws the README's picture: what renderComment writes for a sample outcome, in GitHub's Markdown style.
// Usage: npx tsx scripts/comment-picture.ts (needs chromium on PATH and an emoji font)
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { renderComment } from "../src/report/comment.ts";
import { launchChromium } from "../test/report/browser.ts";
import { toHtml } from "../test/report/gfm.ts";
import { delivery, outcome } from "../test/report/samples.ts";

const path = join(import.meta.dirname, "../docs/images/comment.png");
const style = readFileSync(
  createRequire(import.meta.url).resolve("github-markdown-css/github-markdown-light.css"),
  "utf8",
);

const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 700, height: 900 }, deviceScaleFactor: 2 });
  await page.setContent(`<!doctype html>
    <style>
      ${style}
      .markdown-body { font-size: 14px }
      main { overflow: hidden; border: 1px solid #d1d9e0; border-radius: 6px }
      header { padding: 8px 16px; border-bottom: 1px solid #d1d9e0; background: #f6f8fa; color: #59636e }
      header b { color: #1f2328 }
      header small { padding: 1px 6px; border: 1px solid #d1d9e0; border-radius: 12px; font-size: 12px }
      article { padding: 16px }
    </style>
    <main class="markdown-body">
      <header><b>github-actions</b> <small>bot</small> commented</header>
      <article class="markdown-body">${toHtml(renderComment(outcome(), delivery()))}</article>
    </main>`);
  await page.locator("main").screenshot({ path, omitBackground: true });
  console.log(`Wrote ${path}`);
} finally {
  await browser.close();
}
