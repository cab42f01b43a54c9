import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { replaceText } from "../../src/tools/edit/replace.ts";
import { decodeFile } from "../../src/tools/text-file.ts";
import { DATA, lacks } from "../support/needs.ts";

const edit = (text, from, to, all = false) => replaceText(text, from, to, all).text;
const squash = (text) => text.replace(/\s+/g, "");

function attempt(...args: Parameters<typeof edit>) {
  try {
    return { text: edit(...args) };
  } catch (error) {
    expect(error.message).toMatch(/^Nothing changed: /);
    return { message: error.message };
  }
}

describe("an exact match", () => {
  test.each([
    ["keeps dollar signs literal", "a = 1\n", "1", "$& $1 $$", "a = $& $1 $$\n"],
    ["gives new lines the file's CRLF", "a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"],
    ["leaves no stray CR when it starts at a line's end", "a\r\nb\r\nc\r\n", "\nb", "", "a\r\nc\r\n"],
    ["keeps mixed endings line by line", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD", "A\r\nb\nc\r\nD\n"],
    ["uses CRLF on a last line without an ending", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
    ["takes CRLF from the model as the file's own LF", "a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"],
    ["fills an empty file", "", "", "a\n", "a\n"],
    ["wins over looser ones", "  f(a)\nf( a )\n", "f( a )", "g()", "  f(a)\ng()\n"],
  ])("%s", (_name, text, from, to, wanted) => expect(edit(text, from, to)).toBe(wanted));

  test("is replaced everywhere on request", () => {
    expect(replaceText("x\r\na x\r\n", "x", "y\nz", true)).toEqual({
      text: "y\r\nz\r\na y\r\nz\r\n",
      report: "Edited 2 places, from line 1.",
      excerpt: "1:y\n3:a y",
    });
  });

  test("is refused, with the places, when there are several, even overlapping ones", () => {
    expect(attempt("f(1)\ng()\n  f(2)\n", "f(", "h(").message).toMatch(
      /2 places.*replace_all.*\nline 1: f\(1\)\nline 3: f\(2\)$/,
    );
    expect(attempt("aaa", "aa", "b").message).toContain("2 places");
  });
});

describe("a match but for whitespace", () => {
  test.each([
    [
      "is shifted to the file's depth",
      "class A:\n    def f():\n        go()\n",
      "def f():\n    go()\n",
      "def f():\n    if x:\n        go()\n",
      "class A:\n    def f():\n        if x:\n            go()\n",
    ],
    [
      "turns spaces into the file's tabs",
      "\tif a {\n\t\tb()\n\t}\n",
      "    if a {\n        b()\n    }",
      "    if a {\n        for {\n            b()\n        }\n    }",
      "\tif a {\n\t\tfor {\n\t\t\tb()\n\t\t}\n\t}\n",
    ],
    [
      "turns tabs into the file's spaces",
      "  if a {\n    b()\n  }\n",
      "\tif a {\n\t\tb()",
      "\tif a {\n\t\tb(\n\t\t\t1)",
      "  if a {\n    b(\n      1)\n  }\n",
    ],
    [
      "corrects the depth of tabs",
      "\t\ta()\n\t\tb()\n",
      "\t\t\ta()\n\t\t\tb()",
      "\t\t\ta()\n\t\t\tc()\n\t\td()",
      "\t\ta()\n\t\tc()\n\td()\n",
    ],
    [
      "widens two spaces to four",
      "if a:\n    b()\n",
      "if a:\n  b()",
      "if a:\n  if c:\n    b()",
      "if a:\n    if c:\n        b()\n",
    ],
    [
      "keeps the spacing of lines that it does not change",
      "a( 1 )  \n\n\nb()\nc()\n",
      "a(1)\nb()\nc()",
      "a(1)\nb()\nd()",
      "a( 1 )  \n\n\nb()\nd()\n",
    ],
    ["may begin at a line's first word", "    a() \n    b()\n", "a()\n    b()", "x()\n    y()", "    x()\n    y()\n"],
    ["may begin and end within lines", "x = f(\n\t1, 2)\n", "f(\n  1,", "g(\n  3,", "x = g(\n\t3, 2)\n"],
    ["deletes whole lines", "a\n\tb\nc\n", "  b\n", "", "a\nc\n"],
  ])("%s", (_name, text, from, to, wanted) => expect(edit(text, from, to)).toBe(wanted));

  test.each([
    ["inside a string", 'say("a b")\n', 'say("a  b")', "say(1)"],
    ["that joins words", "not able\n", "notable", "other"],
    ["that joins operators", "a - -b\n", "a --b", "c"],
    ["that nests the code differently", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()", "if a:\n    b()\nd()"],
    ["in two places", "\ta()\n\t\ta()\n", "  a()", "  b()"],
  ])("is refused %s", (_name, text, from, to) => expect(attempt(text, from, to).text).toBeUndefined());

  test("does not insert the same lines twice", () => {
    expect(attempt("\ta()\n\tb()\n", "  a()", "  a()\n  b()").message).toContain("already made");
  });
});

describe("a miss", () => {
  const file = "import os\n\ndef total(items):\n    price = sum(items)\n    return price * 2\n";

  test("shows the nearest text and where it differs", () => {
    expect(attempt(file, "def total(items):\n    cost = sum(items)", "x").message).toMatch(
      /differs at line 4\. Lines 3-4:\ndef total\(items\):\n {4}price = sum\(items\)$/,
    );
    expect(attempt(file, "return prize * 2", "x").message).toMatch(/\n {4}return price \* 2$/);
  });

  test("says when the edit seems already made", () => {
    expect(attempt(file, "return price * 3", "return price * 2").message).toContain(
      "at line 5, so this edit seems already made",
    );
  });

  test("shows a short file whole when nothing is near, and says so for a long one", () => {
    expect(attempt(file, "<html lang=en>", "x").message).toContain(`The file holds:\n${file.trimEnd()}`);
    expect(attempt(file.repeat(50), "<html lang=en>", "x").message).toContain("Nothing like it");
  });
});

describe("for any file", () => {
  const options = { seed: 7, numRuns: 2000 };
  const textOf = (...units) => fc.array(fc.constantFrom(...units), { maxLength: 12 }).map((parts) => parts.join(""));
  const code = textOf("a", "b", "é", "😀", "(", '"', " ", "  ", "\t", "\n", "\n");

  test("an edit changes exactly its match, or nothing", () => {
    let [exact, loose] = [0, 0];
    const respace = fc.constantFrom(
      (text) => text,
      (text) => text.replaceAll("\t", "  "),
      (text) => text.replace(/^/gm, " "),
    );
    fc.assert(
      fc.property(code, code, code, code, respace, (before, middle, after, to, slip) => {
        const [text, from] = [`${before}\n${middle}\n${after}`, slip(middle)];
        const result = attempt(text, from, to).text;
        const at = text.indexOf(from);
        if (at >= 0) {
          const isUnique = from !== "" && from !== to && text.lastIndexOf(from) === at;
          exact += Number(isUnique);
          expect(result).toBe(isUnique ? text.slice(0, at) + to + text.slice(at + from.length) : undefined);
        } else if (result !== undefined) {
          loose++;
          expect(result.startsWith(before.trimEnd()) && result.endsWith(after.trimStart())).toBe(true);
          expect(squash(result)).toBe(squash(before + to + after));
        }
      }),
      options,
    );
    expect(Math.min(exact, loose)).toBeGreaterThan(200);
  });

  test("every byte around an edit survives, whatever the encoding and the line endings", () => {
    const bytes = fc.array(
      fc.oneof(fc.constantFrom(10, 13, 0xc3, 0xa9, 0xed, 0xb2, 0xf0, 0x9f), fc.integer({ min: 97, max: 253 })),
    );
    fc.assert(
      fc.property(fc.constantFrom([], [0xef, 0xbb, 0xbf]), bytes, bytes, (mark, before, after) => {
        const around = (word) => Buffer.from([...mark, ...before, ...Buffer.from(word), ...after]);
        const file = decodeFile(around("OLD"));
        expect(file.encode(edit(file.text, "OLD", "NEWER")).equals(around("NEWER"))).toBe(true);
      }),
      options,
    );
  });
});

describe.skipIf(lacks("data"))("of the recorded misses", () => {
  const replay = (kind) =>
    readFileSync(join(DATA, "edits.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
      .filter(({ mismatch }) => mismatch === kind)
      .map((one) => ({ ...one, ...attempt(one.actual, one.old, one.new) }));

  test("none that differs in content applies", () => {
    const misses = replay("content");
    expect(misses).toHaveLength(178);
    expect(misses.filter(({ text }) => text !== undefined)).toEqual([]);
  });

  test("those that differ in whitespace apply, unless they are unsafe, change nothing or are already made", () => {
    const misses = replay("whitespace");
    const applied = misses.filter(({ text }) => text !== undefined);
    expect([misses.length, applied.length]).toEqual([18, 6]);
    for (const one of applied)
      expect(squash(one.text)).toBe(squash(one.actual).replace(squash(one.old), () => squash(one.new)));
  });
});
