import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createCondenser } from "../../../src/sandbox/output/condenser.ts";
import { findFailures } from "../../../src/sandbox/output/failures.ts";
import { readRows } from "../../../src/sandbox/output/rows.ts";
import { createSampler } from "../../../src/sandbox/output/sampler.ts";
import { DATA, lacks } from "../../support/needs.ts";

function condense(text, limit?) {
  const condenser = createCondenser(limit);
  condenser.write(Buffer.from(text));
  return condenser.finish();
}

function failuresIn(text) {
  const sampler = createSampler();
  sampler.write(Buffer.from(text));
  return findFailures(readRows(sampler.pieces())).failures.map(({ name }) => name);
}

const lines = (count, render) => Array.from({ length: count }, (_, index) => `${render(index + 1)}\n`).join("");
/** Differs from line to line in more than its digits. */
const word = (index) => String(index).replace(/\d/g, (digit) => "ghijklmnop"[digit]);
const prose = (count) => lines(count, (index) => `step ${word(index)} went as expected`);

describe("output within the limit", () => {
  test.each([
    ["colours and links", "\x1b[1;31mred\x1b[0m \x1b]8;;https://example.com\x07link\x1b]8;;\x07\x1b(B\n", "red link\n"],
    ["a progress bar's redraws", "10%\r50%\r100%\r\ndone\r\n", "100%\ndone\n"],
    ["lines that the cursor went back over", "a\nb 1/2\n\x1b[1A\x1b[2Kb 2/2\n", "a\nb 2/2\n"],
    ["a spinner's backspaces", "wait |\b/\b-\bok", "wait ok"],
  ])("loses %s", (_name, printed, text) => expect(condense(printed)).toMatchObject({ text, cut: false }));

  test("keeps source code, diffs and numbered data as they are", () => {
    for (const text of [
      lines(300, (index) => `  case ${index}: return ${index};  `),
      lines(300, (index) => `+\t${index},`),
      "",
      "\n\n",
    ]) {
      expect(condense(text)).toEqual({ text, bytes: text.length, cut: false });
    }
  });

  test("folds passing tests and keeps what lies between them", () => {
    const passing = lines(50, (index) => `  ✔ adds ${word(index)} (1ms)`);
    expect(condense(`${passing}a warning\n${passing}100 passed\n`).text).toMatch(
      /^\[50 lines of passing tests\]\na warning\n\[50 lines of passing tests\]\n100 passed\n\[cut from [\d,]+ bytes\]$/,
    );
  });

  test("folds short suites of passing tests with their names", () => {
    const suites = lines(20, (index) => `  ${word(index)}\n    inner\n      ✔ adds\n      ✔ subtracts\n`);
    expect(condense(`> mocha\n${suites}  40 passing\n[warn] a.ts\n`).text).toMatch(
      /^> mocha\n\[99 lines of passing tests\]\n\n {2}40 passing\n\[warn\] a.ts\n/,
    );
  });

  test("does not take a document's checklist for passing tests", () => {
    const list = lines(50, (index) => `✓ supports ${word(index)}`);
    expect(condense(list).text).toBe(list);
  });

  test("names each file of a long search once, and loses no hit", () => {
    const { text, cut } = condense(
      lines(60, (index) => `lib/web/part${Math.ceil(index / 30)}.js:${index}:  use(${index})`),
    );
    const hits = (from) => lines(30, (index) => `${from + index}:  use(${from + index})`);
    expect({ text, cut }).toEqual({ text: `lib/web/part1.js:\n${hits(0)}lib/web/part2.js:\n${hits(30)}`, cut: false });
  });

  test("does so too for hits with context, or with no line numbers", () => {
    const body = (render) => lines(60, (index) => render(index, index === 30 ? ":" : "-"));
    expect(condense(body((index, mark) => `lib/my-part.js${mark}${index}${mark}this.x: ${index}`)).text).toBe(
      `lib/my-part.js:\n${body((index, mark) => `${index}${mark}this.x: ${index}`)}`,
    );
    expect(condense(body((index) => `lib/web/part.js:  use(${index})`)).text).toBe(
      `lib/web/part.js:\n${body((index) => `  use(${index})`)}`,
    );
  });

  test("says once what neighbours in a detailed listing share", () => {
    const files = lines(24, (index) => `-rw-r--r--  1 me staff  ${index}0 Oct  4 12:30 ${word(index)}.ts`);
    const { text, cut } = condense(`total 96\n${files}-rwxr-xr-x  1 me staff  1.2K Oct  4  2024 my script\n`);
    expect(text).toMatch(/^total 96\n-rw-r--r-- 1 me staff Oct 4 12:30: h.ts \(10\) i.ts \(20\) /);
    expect(text).toContain('\n-rwxr-xr-x 1 me staff Oct 4 2024: "my script" (1.2K)\n');
    expect([text.match(/\.ts \(/g).length, cut]).toEqual([24, false]);
  });

  test("names each folder of a long listing once", () => {
    const { text } = condense(`README.md\n${lines(100, (index) => `src/parts/file${index}.ts`)}`);
    expect(text).toMatch(/^README.md\nsrc\/parts\/\{file1.ts,file2.ts,/);
    expect(text.match(/file\d+\.ts/g)).toHaveLength(100);
  });
});

describe("output over the limit", () => {
  test("keeps its head, its tail and an error between them, and says which lines are missing", () => {
    const printed = `${prose(2000)}fatal: the disk is full\n${prose(2000)}`;
    const { text, cut } = condense(printed);
    expect(cut).toBe(true);
    expect(text.length).toBeLessThan(10_100);
    expect(text).toMatch(
      /^step h went.*-1999\]\n.*fatal: the disk is full\n.*lines: 2004-.*step iggg went as expected\n/s,
    );
    expect(text.endsWith(`[cut from ${printed.length.toLocaleString("en-US")} bytes]`)).toBe(true);
  });

  test("does not take a diff for a failing run", () => {
    const diff = `diff --git a/log b/log\n ✖ an old failure\n${lines(900, (index) => `+added ${word(index)} here`)}`;
    expect(condense(diff).text).toContain("diff --git a/log b/log\n ✖ an old failure\n+added h here");
  });

  test("folds lines that differ only in numbers", () => {
    expect(condense(lines(5000, (index) => `copied ${index} files`)).text).toContain(
      "copied 2 files\n[4,997 similar lines]\ncopied 5000 files",
    );
  });

  test("keeps a failure in the middle of 100 MB, from a buffer that is used again", () => {
    const condenser = createCondenser();
    const filler = Buffer.from(prose(2000));
    const chunk = Buffer.alloc(filler.length);
    const before = process.memoryUsage().arrayBuffers;
    const rounds = Math.ceil(100e6 / filler.length);
    for (let round = 0; round < rounds; round++) {
      if (round === 900)
        condenser.write(Buffer.from("--- FAIL: TestRefund (0.00s)\n    refund_test.go:9: got 1, want 2\n"));
      filler.copy(chunk);
      condenser.write(chunk);
      chunk.fill("!");
    }
    expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(4e6);
    const output = condenser.finish();
    expect(output).toMatchObject({ bytes: rounds * filler.length + 65 });
    expect(output.text).toContain("TestRefund");
    expect(output.text).toContain("got 1, want 2");
    expect(output.text).not.toContain("!");
  });

  test("is cut between characters, even in one endless line", () => {
    for (const count of [6001, 1_000_001]) {
      const { text } = condense(`a${"😀".repeat(count)}z`);
      expect(text).toMatch(/^a😀.*😀z\n/su);
      expect(text).not.toMatch(/\ufffd|\p{Surrogate}/u);
      expect(text.length).toBeLessThan(10_100);
    }
  });

  test("says how many failures the model does not get in detail", () => {
    const printed = lines(300, (index) => `✖ case ${word(index)} (${index}.5ms)\n  Error: broke in a long way`);
    const [{ text }, failures] = [condense(printed), failuresIn(printed)];
    expect(failures).toHaveLength(300);
    expect(failures[299]).toBe("case jgg");
    expect(text).toContain("[280 more failures]");
  });

  test("keeps the reason why a test file could not load, which TAP gives only as a comment", () => {
    const printed = `not ok 1 - a\n  error: 'no'\n# Error: Cannot find module 'nope'\n${prose(900)}not ok 2 - b.test.js\n  error: 'test failed'\n`;
    expect(condense(printed).text).toContain("Cannot find module 'nope'");
  });

  test("shortens what long names share rather than drop their messages", () => {
    const suite =
      "packages/billing/test/invoices/totals.test.ts > invoice totals > with mixed currencies and discounts";
    const failure = (index) =>
      ` FAIL  ${suite} > case ${word(index)}\nAssertionError: totals differ\n- want${index}\n+ got${index}\n`;
    const { text } = condense(prose(1000) + lines(20, failure));
    expect(text).toContain(`${suite} > case h\n`);
    expect(text.match(/\+ got\d+/g)).toHaveLength(20);
  });
});

test.each([
  [
    "unittest",
    "FAIL: test_total (shop.tests.CartTest)\n-----\nTraceback (most recent call last):\nAssertionError: 1 != 2\n",
    ["test_total (shop.tests.CartTest)"],
  ],
  [
    "go subtests",
    "--- FAIL: TestCart (0.01s)\n    --- FAIL: TestCart/empty (0.00s)\n        cart_test.go:3: no\nFAIL\n",
    ["TestCart/empty"],
  ],
  [
    "pytest parameters",
    "FAILED t/test_a.py::Cart::test_sum[a - b] - assert 1 == 2\n",
    ["t/test_a.py::Cart::test_sum[a - b]"],
  ],
  [
    "a compiler, without the line",
    "src/a.ts(3,9): error TS2304: Cannot find name 'x'.\n",
    ["src/a.ts: error TS2304: Cannot find name 'x'."],
  ],
  ["TAP, without expected failures", "not ok 1 - later # TODO\nnot ok 2 - now\n", ["now"]],
  ["two tests of one name", "✖ works\n  Error: one\n✖ works\n  Error: two\n", ["works", "works (2)"]],
  ["nothing in a passing run", "✔ reports an error\nok 1 - FAIL is parsed\n0 failed\n", []],
])("names the failures of %s", (_name, printed, names) => expect(failuresIn(printed)).toEqual(names));

test("gives the same result wherever the stream is split, and stays near its limit", () => {
  const piece = fc.constantFrom(
    "é",
    "😀",
    "\n",
    "\r",
    "\x1b[31m",
    "✖ broke\n",
    "Error: no\n",
    "x".repeat(300),
    prose(20),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 60 }), fc.integer({ min: 1, max: 99 }), (pieces, size) => {
      const bytes = Buffer.from(pieces.join(""));
      const condenser = createCondenser(1000);
      for (let at = 0; at < bytes.length; at += size) condenser.write(bytes.subarray(at, at + size));
      const output = condenser.finish();
      expect(output).toEqual(condense(bytes, 1000));
      expect(output.text.length).toBeLessThan(1100);
    }),
    { seed: 7, numRuns: 200 },
  );
});

test.skipIf(lacks("data"))("leaves every line of the source and diffs that real agents printed", () => {
  const folder = join(DATA, "trajectories");
  const printed = readdirSync(folder)
    .flatMap((file) => readFileSync(join(folder, file), "utf8").trim().split("\n"))
    .map((line) => JSON.parse(line))
    .filter(
      ({ input, output }) =>
        /^(?:cat [^<>|]+|sed -n [^|]+|git diff[^|]*)$/.test(input?.command) && output.length < 10_000,
    )
    .map(({ output }) => output)
    .filter((output) => !/[\r\x1b]/.test(output));
  expect(printed.length).toBeGreaterThan(100);
  expect(printed.filter((output) => condense(output).text !== output)).toEqual([]);
});

test("a recursive listing takes a line for each folder, and a long one keeps the top of the tree", () => {
  const tree = (count) =>
    `.:\na\nz\n\n./a:\ndeep\n${lines(count, (n) => `\n./a/deep/${word(n)}:\none.py\nmy notes`)}\n./z:\nlast.py\n`;
  expect(condense(tree(40))).toMatchObject({
    cut: false,
    text: expect.stringContaining('\na/deep/h/: one.py "my notes"\n'),
  });
  expect(condense(tree(2000)).text).toMatch(/^\.\/: a z\na\/: deep\n[^]*\nz\/: last.py\n\[1,\d+ more folders/);
});
