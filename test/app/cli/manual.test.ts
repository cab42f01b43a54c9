import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/app/cli/exit-codes.ts";
import { answer } from "../../support/model-server.ts";
import { ROOT } from "../../support/needs.ts";
import { tempDir } from "../../support/repo.ts";
import { CLI, project } from "./errand.ts";

const manual = readFileSync(join(ROOT, "docs/cli.md"), "utf8");
const examples = Array.from(manual.matchAll(/```sh\n([^`]+)\n```/g), ([, block]) => block.split("\n")).flat();

test.each(examples)("%s", async (example) => {
  const policy = { checks: ["true"], jobs: { lint: { prompt: "Fix the lint errors." } } };
  const { cwd, env, run } = await project(() => answer("Nothing to do."), { policy });
  if (example.includes("transcript.jsonl")) {
    copyFileSync(JSON.parse((await run(["Look", "--json"])).stdout).transcript_file, join(cwd, "transcript.jsonl"));
  }
  // Anthropic's SDK adds the version to the address itself.
  if (example.includes("anthropic/")) env.ERRAND_BASE_URL = env.ERRAND_BASE_URL.replace(/\/v1$/, "");
  const bin = tempDir();
  writeFileSync(join(bin, "errand"), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, { mode: 0o755 });
  const variables = { ...env, PATH: `${bin}:${process.env.PATH}`, HOME: bin, TMPDIR: tempDir() };
  const { exitCode, all } = await execa("sh", ["-c", example], {
    cwd,
    env: variables,
    extendEnv: false,
    all: true,
    reject: false,
    input: "",
  });
  expect(exitCode, all).toBe(0);
});

test("the table of exit codes matches the code", () => {
  const listed = Array.from(manual.matchAll(/^\| (\d+) \|(.*)/gm)).flatMap(([, code, when]) =>
    Array.from(when.matchAll(/`(\w+)`/g), ([, name]) => [name, Number(code)]),
  );
  expect(Object.fromEntries(listed)).toEqual(EXIT);
});
