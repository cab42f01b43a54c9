// A hosted runner's account is not root, so errand may neither signal nor remove what sudo made without asking again.
import { cpSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { processesWith } from "../../support/action.ts";
import { bash } from "../../support/model-server.ts";
import { DIST, ROOT, lacks } from "../../support/needs.ts";
import { tempDir, writeFiles } from "../../support/repo.ts";
import { AS_RUNNER, MOUNT_ACCOUNTS, UID, writeAccounts } from "../../sandbox/runner.ts";
import { BRANCH, done, fix, startSample } from "./sample.ts";

/** What runs an entry file as that account, from a copy of errand and of Node that it can read. */
function commandFor(account) {
  const disk = tempDir();
  writeAccounts(disk, account);
  writeFiles(disk, { "node/bin/node": "" });
  symlinkSync(join(dirname(process.execPath), "../lib"), join(disk, "node/lib"));
  cpSync(DIST, join(disk, "dist"), { recursive: true });
  cpSync(join(ROOT, "package.json"), join(disk, "package.json"));
  const script = `set -e; cp "$GITHUB_EVENT_PATH" "$RUNNER_TEMP/event.json"; GITHUB_EVENT_PATH=$RUNNER_TEMP/event.json
    chown -hR ${UID}:${UID} "$HOME/.."; cd ${disk}; chmod 755 .
    mount --bind ${process.execPath} node/bin/node
    ${MOUNT_ACCOUNTS}
    mount -t tmpfs -o mode=755 tmpfs /run
    cd "$GITHUB_WORKSPACE"
    exec ${AS_RUNNER} ${disk}/node/bin/node "${disk}/dist/$(basename "$0")"`;
  return ["unshare", "--mount", "--propagation=private", "sh", "-c", script];
}

describe.skipIf(lacks("root", "sandbox", "sudo")).each(["sudo", "plain"])("as a %s user", (account) => {
  const leftOf = (run) => [readdirSync(run.state.folder).includes("workspaces"), processesWith(run.runner.home)];

  test("a run is verified, and leaves nothing behind", async () => {
    await using sample = await startSample();
    const run = await sample.run([bash("id -u"), fix, done], { command: commandFor(account) });
    expect([run.outputs.conclusion, run.warnings], run.log).toEqual(["verified", []]);
    expect(run.requests[1].messages.at(-1).text).toBe(String(UID));
    expect(leftOf(run)).toEqual([false, []]);
  });

  test("the post step delivers what a killed run had done", async () => {
    await using sample = await startSample();
    const nap = `sleep 600.${process.pid}`;
    const job = await sample.start([fix, bash(nap)], { command: commandFor(account) });
    const isNapping = () => processesWith(nap).some((line) => line.startsWith(nap));
    await vi.waitUntil(isNapping, { timeout: 60_000 });
    job.kill();
    const run = await job.done;
    expect(sample.github.read(BRANCH, "greeting.txt")).toBe("hello");
    expect(sample.comments()).toMatchObject([{ conclusion: "partial" }]);
    expect([isNapping(), ...leftOf(run)]).toEqual([false, false, []]);
  });
});
