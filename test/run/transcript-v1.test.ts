import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { renderHtml } from "../../src/report/html/page.ts";
import { readTranscript } from "../../src/run/transcript.ts";
import { ROOT } from "../support/needs.ts";

/** Written by errand 1.0.0: a change that failed its check, and then passed by editing the test. */
const FILE = join(ROOT, "test/run/transcript-v1.jsonl");

test("a transcript of format 1 is shown whole", async () => {
  const { header, entries } = await readTranscript(FILE);
  const [, ...written] = readFileSync(FILE, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(entries.map(({ type, at }) => [type, at])).toEqual(written.map(({ type, at }) => [type, at]));

  const text = renderHtml(header, entries).replace(/<style>[^]*<\/style>|<[^>]+>/g, "");
  expect(text).not.toMatch(/undefined(?!\n)|\[object/);
  expect(text).toMatch(/Unverified[^]*It subtracted/);
  expect(text).toContain(written.at(-1).outcome.proof.doubts[0].replaceAll("`", "").replace("'", "&#39;").slice(20));
  expect(text).toMatch(/Would fail, and edited[^]*adds[^]*3 == 1[^]*Failing on the old code[^]*adds[^]*calc\.test\.js/);
  for (const where of ["on the change", "on the code before", "with the new tests"])
    expect(text).toContain(`node --test ${where}`);
});
