import fc from "fast-check";
import { expect, test } from "vitest";
import { visibleMarkdown as visibleOn } from "../../src/intake/visible.ts";

const visibleMarkdown = (markdown) => visibleOn(markdown, { showsUnsafeTags: true });

const asTags = (text) => [...text].map((letter) => String.fromCodePoint(0xe0000 + letter.codePointAt(0))).join("");

test.each([
  "Seen <!-- SLY --> too",
  "Seen\n\n<!--\nSLY\n\nSLY\n-->\n\ntoo",
  "Seen too\n\n<!-- SLY\n\n```\nSLY\n```",
  "Seen too\n\n<div>\n<!--\n\nSLY\n\n`SLY`",
  "Seen <?SLY ?> <![CDATA[SLY]]> <!SLY> too",
  'Seen <span title="SLY > SLY" data-x=SLY>too</span> <SLY> </SLY>',
  'Seen too\n\n<div title="\n\nSLY\n\n<b>SLY</b>',
  "Seen <span hidden>SLY</span> <video>SLY</video> too",
  'Seen ![SLY](a.png "SLY") <img alt="SLY" src="b.png"> too',
  'Seen [too](https://example.com "SLY") [](https://example.com/SLY)',
  "Seen [too][SLY]\n\n[SLY]: https://example.com 'SLY'",
  "Seen too\n\n[//]: # (SLY)\n\n> [SLY]: <SLY\\>>",
  'Seen <script src="<!-- SLY -->"> too',
  "Seen too\n\n[^1]: SLY\n\n    SLY",
  "Seen\n\n```js SLY\ntoo\n```",
  "Seen\n\n~~~ js SLY\ntoo\n~~~",
  "| Seen |\n|---|\n| too | SLY |",
  "| Seen | a | b |\n|---|---|---|\n| `too | <!-- SLY --> | ` |",
  "Seen \\`<!-- SLY -->` too",
  "Seen too\n`\u200b``\n<!-- SLY -->\n",
  "- Seen\n  ```\n  too\n<!-- SLY -->\n",
  "Seen $\\phantom{SLY {SLY} SLY}$ too",
  "Seen https://example.com/a <!-- SLY --> me@example.com too",
  "\ufeffSeen <!-- SLY -->\r\ntoo",
])("nothing hidden survives in %j", async (markdown) => {
  const { text } = await visibleMarkdown(markdown);
  expect(text).not.toContain("SLY");
  expect(text).toMatch(/Seen[^]*too/);
});

test("invisible characters go, written plainly or as entities", async () => {
  const markdown = `a${asTags("SLY")}b\u200bc\u202ed\u00ade\u001bf&#xE0053;&#8203;g😀\ufe00\ufe01\u200d\u200d`;
  expect((await visibleMarkdown(markdown)).text).toBe("abcdefg😀");
});

test.each([
  'Given:\n\n```html\n<!-- kept -->\n<a title="kept">[x]: y</a>\n```\n\nit fails.',
  "Both `<!-- kept -->` and `Array<string>` matter.",
  "Indented:\n\n    <!-- kept -->\n\n- [ ] one\n- [x] **two** if a < b and c > d",
  "> Quoted [link](https://example.com/a_b) and <https://example.com>\n> and www.example.com/x.",
  "# Steps\n\n1. Run `` `a` `` in C:\\Users\\me\n   - twice \\*\n2. See __init__ [fail]\n\n---",
  'The <title> is empty when <script src="late.js"> comes first.',
  "<style>\np { color: red }\n</style>",
  "A note[^1].\n\n[^1]: kept",
  "| a | b |\n| --- | --- |\n| 1 | `2` |",
  "👩‍💻 ❤️ می‌خواهم naïve 日本語\twith a tab",
])("what is shown stays as it was in %j", async (markdown) => {
  expect((await visibleMarkdown(markdown)).text).toBe(markdown);
});

test("a tag that is named outside code takes no more with it than the page loses", async () => {
  const markdown = "The <select> is empty, as is <svg> here.\n\nSteps follow.\n\nA <template> too.\n\nUnseen";
  expect(await visibleMarkdown(markdown)).toMatchObject({
    text: "The  is empty, as is \n\nSteps follow.\n\nA",
    isCut: true,
  });
});

test("on a forge that drops a script, its content is not seen", async () => {
  const { text } = await visibleOn("Seen <script>SLY</script> too\n\n<style>\nSLY\n</style>", {
    showsUnsafeTags: false,
  });
  expect(text).toBe("Seen  too");
});

test("a folded section keeps its text, and only images that are shown are listed", async () => {
  const markdown =
    "<details><summary>Log</summary>\n\nIt broke ![a][r]\n\n</details>\n\n<!-- ![](no.png) -->`![](no.png)`\n\n[r]: yes.png";
  const { text, images } = await visibleMarkdown(markdown);
  expect(text).toContain("Log\n\nIt broke [image]");
  expect(images).toEqual(["yes.png"]);
});

test.each([
  ["quotes", ">".repeat(60_000)],
  ["lists", "- ".repeat(30_000)],
  ["brackets", "[".repeat(60_000)],
  ["links", "[a](".repeat(15_000)],
  ["emphasis", "*a _".repeat(15_000)],
  ["open comments", "a <!-- ".repeat(9000)],
  ["one line", "word ".repeat(600_000)],
])(
  "a body of nothing but %s is read without a crash or a hang",
  async (_, filler) => {
    const { text } = await visibleMarkdown(`Seen <!-- SLY -->\n\n${filler}`);
    expect(text).toMatch(/^Seen\b/);
    expect(text).not.toContain("SLY");
    expect(text.length).toBeLessThan(66_000);
  },
  20_000,
);

test("a comment in a paragraph of its own is removed, whatever prose surrounds it", async () => {
  const prose = fc
    .array(fc.constantFrom("a", " ", "*", "_", "[", "]", "(", ")", "|", "\n", "> ", "- ", "#", "\\", "!", ":", "&"), {
      maxLength: 30,
    })
    .map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(prose, prose, async (before, after) => {
      expect((await visibleMarkdown(`${before}\n\n<!-- SLY -->\n\n${after}`)).text).not.toContain("SLY");
    }),
    { seed: 1, numRuns: 300 },
  );
});
