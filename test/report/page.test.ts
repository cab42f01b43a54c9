import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { renderHtml } from "../../src/report/html/page.ts";
import { lacks } from "../support/needs.ts";
import { filledWith } from "./awkward-text.ts";
import { launchChromium } from "./browser.ts";
import { outcome } from "./samples.ts";
import { DIFF, eventful, HEADER, step, steps, timed } from "./transcripts.ts";

describe.skipIf(lacks("chromium"))("the report in Chromium", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  async function open(entries, colorScheme = "light") {
    const page = await browser.newPage({ viewport: { width: 360, height: 740 }, colorScheme, offline: true });
    await page.setContent(renderHtml(HEADER, entries));
    return page;
  }
  const texts = (page, selector) => page.locator(selector).allTextContents();
  const unfold = (page) => page.locator("details").evaluateAll((all) => all.forEach((one) => (one.open = true)));
  const width = (page) => page.locator("html").evaluate((root) => root.scrollWidth);

  test("shows the conclusion, proof, refusals, diff, charts and every call", async () => {
    const page = await open(eventful());
    expect(await texts(page, "h1")).toEqual(["❌ Checks failed"]);
    expect(await texts(page, "#proof .badge")).toEqual(["passed", "failed"]);
    expect(await texts(page, "#refusals .note")).toHaveLength(2);
    expect(await texts(page, "#diff .removed")).toEqual(["-    .toLowerCase()"]);
    expect(await page.locator("#diff .added").last().getAttribute("data-line")).toBe("13");
    expect(await texts(page, "figcaption b")).toEqual(["Tokens by step", "Cost by step"]);

    const result = page.locator("#step-1 details pre").last();
    expect(await result.isVisible()).toBe(false);
    await page.click("#step-1 summary");
    expect(await result.innerText()).toBe("not ok 3\nExit code 1");
  });

  test("nests a subagent's steps, and pairs results with calls that share an id", async () => {
    const page = await open(eventful());
    expect(await texts(page, "#step-2 .step pre:last-child")).toEqual(["src/post.js:4", "src/post.js:4"]);
    expect(await texts(page, "#step-2 > details > .body > pre:last-child")).toEqual(["One caller."]);
  });

  test("keeps a step together when its context is compacted", async () => {
    const [start, ...rest] = step(1);
    const page = await open(timed([start, { type: "context", reason: "compaction", model: "m", system: "" }, ...rest]));
    expect(await texts(page, "#step-1 .label")).toEqual(["New context after compaction m", "npm test"]);
  });

  test.each([
    ["light", "rgb(255, 255, 255)", "rgb(31, 35, 40)"],
    ["dark", "rgb(13, 17, 23)", "rgb(240, 246, 252)"],
  ])("follows the %s scheme, and fits a phone with everything unfolded", async (scheme, background, colour) => {
    const long = step(5, { args: { command: "x".repeat(2000) }, result: { text: "y".repeat(5000) } });
    const page = await open([...timed(long), ...eventful()], scheme);
    await unfold(page);
    const colours = await page.locator("body").evaluate((body) => {
      const style = getComputedStyle(body);
      return [style.backgroundColor, style.color];
    });
    expect(colours).toEqual([background, colour]);
    expect(await width(page)).toBe(360);
  });

  test("holds 1,000 steps, leads from a bar to its step, and filters down to the failure", async () => {
    const page = await open(timed([...steps(999), ...step(1000, { result: { isError: true } })]));
    expect(await page.locator(".step").count()).toBe(1000);
    expect(await width(page)).toBe(360);
    await page.locator(".bars a").nth(30).click();
    expect(await page.locator(":target h3").textContent()).toMatch(/^Step 511/);
    await page.check("#problems");
    expect(await texts(page, ".step:visible h3")).toEqual([expect.stringMatching(/^Step 1,000/)]);
  });

  test("keeps markup as text wherever it stands", async () => {
    const text = `</pre></title>"><script>document.title='ran'</script><img src=x><marquee>&amp; ![i](x.png)<!--`;
    const [result] = filledWith(() => text);
    const page = await open(
      timed([
        { type: "user", text },
        { type: "context", reason: "start", model: text, system: text },
        ...step(1, { text, name: text, args: { [text]: text, nested: { text } }, result: { text } }),
        { type: "notice", text },
        { type: "outcome", outcome: result, diff: `${DIFF}+${text}\n` },
      ]),
    );
    expect(await page.locator("script, img, marquee").count()).toBe(0);
    expect(await texts(page, "#step-1 details pre:last-child")).toEqual([text]);
    expect(await texts(page, "#diff .added")).toContain(`+${text}`);
    expect(await page.title()).toMatch(/^errand: Stopped early · <\/pre>/);
  });

  test("says so when the transcript ends in the middle of a call, or is empty", async () => {
    const page = await open(timed(step(1).slice(0, -1)));
    expect(await texts(page, "h1, .badge")).toEqual(["⏳ Unfinished", "no result"]);
    expect(await texts(page, "dd")).toContain("2,450");
    expect(await texts(await open([]), "h1")).toEqual(["⏳ Unfinished"]);
  });

  test("heads a chat with its last outcome, and keeps the earlier ones in the timeline", async () => {
    const turn = (conclusion) => [
      { type: "user", text: "Go on" },
      ...step(1),
      { type: "outcome", outcome: outcome({ conclusion }), diff: DIFF },
    ];
    const chat = [...turn("unverified"), ...turn("verified")];
    const page = await open(timed(chat));
    expect(await texts(page, "h1, #timeline > .group > details > summary .badge")).toEqual([
      "✅ Verified",
      "Unverified",
    ]);
    expect(await page.locator("#step-2").count()).toBe(1);
    expect(await texts(await open(timed([...chat, { type: "user", text: "More" }])), "h1")).toEqual(["⏳ Unfinished"]);
  });

  test("names quoted, renamed and binary files in a diff, wherever it is cut", async () => {
    const diff = [
      'diff --git "a/caf\\303\\251.txt" "b/caf\\303\\251.txt"\nnew file mode 100644\n--- /dev/null\n@@ -0,0 +1 @@\n+a\u202e\r',
      "diff --git a/old name b/new name\nsimilarity index 100%\nrename from old name\nrename to new name",
      "diff --git a/logo.png b/logo.png\nGIT binary patch\nliteral 4\nLcmZQzU|;|M00aO5\n",
      DIFF,
    ].join("\n");
    const ending = (text) => timed([{ type: "outcome", outcome: outcome(), diff: text }]);
    const page = await open(ending(diff));
    expect(await texts(page, "#diff .label")).toEqual(["café.txt", "new name", "logo.png", "src/slugify.js"]);
    expect(await texts(page, "#diff .added")).toContain("+a\\u202e");
    for (let end = 1; end < diff.length; end += 5) {
      expect(renderHtml(HEADER, ending(`${diff.slice(0, end)}\n[cut]`))).toContain('id="diff"');
    }
  });
});
