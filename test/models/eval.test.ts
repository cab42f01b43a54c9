import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { BUNDLED_TASKS, loadTasks } from "../../bench/eval/tasks.ts";
import { answer, edit, read, startModelServer } from "../support/model-server.ts";
import { lacks, ROOT } from "../support/needs.ts";
import { tempDir, writeFiles } from "../support/repo.ts";
import { KEY } from "./client.ts";

test.skipIf(lacks("python3")).each(loadTasks(BUNDLED_TASKS))(
  "the hidden tests of $name fail on the bug and pass on its solution",
  ({ files, hidden, judge, check, solution: { path, from, to } }) => {
    const passes = (command, changed) => {
      const cwd = tempDir();
      writeFiles(cwd, { ...files, ...hidden, ...changed });
      return spawnSync(command, { cwd, shell: true }).status === 0;
    };
    expect(passes(judge)).toBe(false);
    expect(passes(`${check} && ${judge}`, { [path]: files[path].replace(from, () => to) })).toBe(true);
  },
);

test.skipIf(lacks("sandbox"))("the score tells a fix from a change that only passes the visible check", async () => {
  const script = [
    edit("pages.js", "floor", "round"),
    answer("Round the page count"),
    read("missing.js"),
    edit("sum.js", "i = 1", "i = 0"),
    answer("Count the first number"),
  ];
  const server = await startModelServer(script, { key: KEY });
  onTestFinished(server.close);
  const flags = [
    "--model",
    "compatible/m",
    "--base-url",
    server.url,
    "--only",
    "js-pages",
    "js-sum",
    "--max-output",
    "300",
  ];
  const { stdout } = await execa(
    "node",
    ["--import", "tsx", join(ROOT, "bench/eval/run.ts"), ...flags, "--out", tempDir()],
    {
      cwd: ROOT,
      env: { COMPATIBLE_API_KEY: KEY },
    },
  );
  const input = server.requests.reduce((total, { usage }) => total + usage.input, 0);
  expect(stdout).toContain("| Tasks solved | 1 of 2 |");
  expect(stdout).toContain("rejected by the hidden tests | 1 of 2 |");
  expect(stdout).toContain("| Tool errors | 1 of 3 calls |");
  expect(stdout).toContain(`| Input tokens | ${input.toLocaleString("en-US")} |`);
  expect(server.requests[0].maxOutput).toBe(300);
  expect(server.requests.map(({ raw }) => raw).join()).not.toContain("hidden.js");
});
