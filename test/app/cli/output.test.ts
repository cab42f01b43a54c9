import { join } from "node:path";
import { expect, test } from "vitest";
import { renderDiff } from "../../../src/app/cli/run/result.ts";
import { visible } from "../../../src/report/text.ts";
import { workplace } from "../conversation/running.ts";
import { HEADER, step, timed } from "../../report/transcripts.ts";
import { answer } from "../../support/model-server.ts";
import { makeRepo, tempDir, writeFiles } from "../../support/repo.ts";
import { errand } from "./errand.ts";

const env = { GITHUB_ACTIONS: "true" };
const ORDER = /##\[|^\s*::|\x9b/m;
const TEXT = "one ###[error]two \x9b2J";

function report(records) {
  const folder = tempDir();
  writeFiles(folder, { "run.jsonl": [HEADER, ...records].map((record) => JSON.stringify(record)).join("\r\n") });
  return errand(["report", join(folder, "run.jsonl")], { env });
}

test("a file's own line cannot hide the rest of a diff as binary", () => {
  const text = "diff --git a/a b/a\n@@ -0,0 +1,2 @@\n+x\rGIT binary patch\n+seen\n";
  const binary = "diff --git a/b b/b\nGIT binary patch\nliteral 4\nLcmZQzU|;|M00aO5\n\n";
  expect(renderDiff(text + binary, (_, line) => line)).toMatch(/\+seen\ndiff --git a\/b b\/b\nBinary file$/);
});

test("characters that show as nothing are spelled out, apart from those that emoji and scripts need", () => {
  expect(visible("a\u200db\u2060c\xadd\u061ce\u3164f\u{e0100}")).toBe(
    String.raw`a\u200db\u2060c\xadd\u061ce\u3164f\u{e0100}`,
  );
  const needed = "👩‍👩‍👧 ⚠️ می\u200cروم";
  expect(visible(needed)).toBe(needed);
});

test("JSON reads back the same, and gives the runner and the terminal no order", async () => {
  const command = `sudo "${TEXT}"`;
  const check = await errand(["policy", "check", "--json", command], { cwd: makeRepo(), env });
  const place = await workplace([answer("Done")]);
  await place.command(["chat"], { input: `${TEXT}\n` });
  const list = await place.command(["sessions", "--json"], { env });
  const show = await place.command(["sessions", "show", JSON.parse(list.stdout)[0].id, "--json"], { env });
  expect(check.stdout + list.stdout + show.stdout).not.toMatch(ORDER);
  expect(JSON.parse(check.stdout).subject).toBe(command);
  expect(JSON.parse(show.stdout.split("\n")[0]).text).toBe(TEXT);
});

test("a report that goes to a step's log gives the runner no order", async () => {
  const { stdout } = await report(timed(step(1, { result: { text: `${TEXT}\n ::error::three` } })));
  expect(stdout).toContain("one ###&#91;error]two");
  expect(stdout).not.toMatch(ORDER);
});

test("a transcript with a broken record is named as the fault", async () => {
  expect(await report([{ type: "outcome" }])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("run.jsonl has a record that errand cannot read"),
  });
});
