import { readFileSync, readdirSync } from "node:fs";
import { onTestFinished } from "vitest";
import { openRepository } from "../../src/git/repository.ts";
import { commitTree, diffEntries, treeOf, withEntries } from "../../src/git/trees.ts";
import { createWorkspaces } from "../../src/sandbox/workspaces.ts";
import { lacks } from "../support/needs.ts";
import { tempDir } from "../support/repo.ts";

export const NO_SANDBOX = lacks("sandbox");
/** For `describe.each`. */
export const MODES = NO_SANDBOX ? ["off"] : ["required", "off"];
const signal = new AbortController().signal;

export function settingsWith(changes = {}) {
  const network = { allow: [], services: [] };
  return { sandbox: "required", workingDirectory: ".", hide: [], expose: [], env: [], network, ...changes };
}

/** The `work` workspace of a checkout, closed when the test ends. `start` may give another commit than HEAD. */
export async function openWork(dir, { stateDir = tempDir(), start, ...changes } = {}) {
  const repo = await openRepository(dir, stateDir);
  const commit = (await start?.(repo)) ?? repo.head;
  const tree = await treeOf(repo, commit);
  const workspaces = createWorkspaces(repo, settingsWith(changes));
  onTestFinished(() => workspaces.close());
  const open = async (purpose, files) => {
    const workspace = await workspaces.open({ commit, tree: files, purpose });
    const run = (command, options = {}) => workspace.run(command, { timeoutMs: 100_000, signal, ...options });
    return {
      workspace,
      run,
      /** The output of a command that must succeed. */
      async sh(command) {
        const { exitCode, output, note } = await run(command);
        if (exitCode !== 0) throw new Error(`${command} gave ${exitCode}: ${output.text} ${note ?? ""}`);
        return output.text.trimEnd();
      },
      /** A snapshot, with `changed` as `{path: content}`, and null for a deletion. */
      async snapshot() {
        const snapshot = await workspace.snapshot(signal);
        const entries = await diffEntries(repo, files, snapshot.tree);
        const changed = {};
        for (const { path, after } of entries) {
          changed[path] =
            after.mode === "000000" ? null : (await repo.gitBytes(["cat-file", "blob", after.id])).toString();
        }
        return { ...snapshot, entries, changed };
      },
    };
  };
  return { repo, commit, tree, workspaces, open, ...(await open("work", tree)) };
}

/** A commit on HEAD that only errand's own repository has. */
export async function privateCommit(repo, files) {
  const entries = [];
  for (const [path, input] of Object.entries(files)) {
    const id = await repo.git(["hash-object", "-w", "--stdin"], { input: input ?? "" });
    entries.push({ path, id, mode: input === null ? "000000" : "100644" });
  }
  return commitTree(repo, await withEntries(repo, repo.head, entries), [repo.head], "Elsewhere");
}

/** A `sleep` that can be told from every other on the machine. */
export function uniqueSleep() {
  const seconds = `600.${String(Math.random()).slice(2, 12)}`;
  const isIt = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return { command: `sleep ${seconds}`, count: () => readdirSync("/proc").filter(isIt).length };
}
