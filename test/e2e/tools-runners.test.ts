import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { createCondenser } from "../../src/sandbox/output/condenser.ts";
import { findFailures } from "../../src/sandbox/output/failures.ts";
import { readRows } from "../../src/sandbox/output/rows.ts";
import { createSampler } from "../../src/sandbox/output/sampler.ts";
import { FAILING, SUITES } from "../sandbox/output/failing-suites.ts";
import { lacks, ROOT } from "../support/needs.ts";
import { tempDir, writeFiles } from "../support/repo.ts";

/** What the bash tool adds: the saved file and the exit code. */
const NOTES = "\n[full output: /tmp/errand-output/12.log]\n[exit code 1]";

for (const [runner, { needs, files, command }] of Object.entries(SUITES)) {
  test.skipIf(lacks(...needs))(`a long run of ${runner} gives all twenty names and messages in 1,500 tokens`, () => {
    const cwd = tempDir();
    writeFiles(cwd, files);
    const env = { ...process.env, PATH: `${join(ROOT, "node_modules/.bin")}:${process.env.PATH}` };
    const { stdout } = spawnSync("bash", ["-c", `(${command}) > out.log 2>&1; cat out.log`], {
      cwd,
      env,
      maxBuffer: 2 ** 26,
    });
    expect(stdout.toString().split("\n").length).toBeGreaterThan(3000);

    const condenser = createCondenser();
    condenser.write(stdout);
    const { text } = condenser.finish();
    const sampler = createSampler();
    sampler.write(stdout);
    const failures = findFailures(readRows(sampler.pieces())).failures.map(({ name }) => name);
    for (const { name, want } of FAILING) {
      expect(text).toContain(name);
      expect(text).toContain(String(want));
      expect(failures.filter((failure) => failure.includes(name))).toHaveLength(1);
    }
    expect(failures).toHaveLength(20);
    expect(countTokens(text + NOTES)).toBeLessThanOrEqual(1500);
  });
}
