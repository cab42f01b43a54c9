import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { lacks } from "../../support/needs.ts";
import { tempDir } from "../../support/repo.ts";
import { BRANCH, done, fix, startSample } from "./sample.ts";

test.skipIf(lacks("root", "sandbox"))("an edit is pushed after another process has filled the disk", async () => {
  await using sample = await startSample();
  const disk = tempDir();
  const script = `mount -t tmpfs -o size=50m small ${disk} && RUNNER_TEMP=${disk} exec ${process.execPath} "$0"`;
  let failure;
  const fill = async () => {
    const cwd = `/proc/${job.pid}/root${disk}`;
    const [folder] = spawnSync("ls", { cwd, encoding: "utf8" }).stdout.split("\n");
    await vi.waitFor(() => expect(statSync(`${cwd}/${folder}/reserved-space`).size).toBe(2 ** 23), { timeout: 30_000 });
    failure = spawnSync("sh", ["-c", "cat /dev/zero > junk"], { cwd, encoding: "utf8" }).stderr;
    return done;
  };
  const command = ["unshare", "--mount", "--propagation=private", "sh", "-c", script];
  const job = await sample.start([fix, fill], { command, post: false });
  const run = await job.done;
  expect(failure).toContain("No space left");
  expect(sample.github.read(BRANCH, "greeting.txt"), run.log).toBe("hello");
});
