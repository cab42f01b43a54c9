// A small errand of its own process, so that tests can run it as another user or kill it. It is bundled first.
import { readFileSync } from "node:fs";
import { openRepository } from "../../src/git/repository.ts";
import { diffEntries, treeOf } from "../../src/git/trees.ts";
import { snapshotWorkingTree } from "../../src/git/working-tree.ts";
import { probeSandbox } from "../../src/sandbox/probe.ts";
import { createWorkspaces } from "../../src/sandbox/workspaces.ts";

const { checkout, stateDir, settings, steps, installs = [] } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const signal = new AbortController().signal;
const repo = await openRepository(checkout, stateDir);
const tree = await treeOf(repo, repo.head);
const workspaces = createWorkspaces(repo, settings);
const results = {};
try {
  const layers = installs.map((_, index) => String(index));
  for (const name of layers) {
    await workspaces.buildLayer(name, repo.head, async (setup) => {
      results[`install ${name}`] = (await setup.run(installs[name], { timeoutMs: 100_000, signal })).output.text;
    });
  }
  const workspace = await workspaces.open({ commit: repo.head, tree, purpose: "work", layers });
  const actions = {
    run: async (command) => (await workspace.run(command, { timeoutMs: 100_000, signal })).output.text,
    read: async (path) => String((await workspace.read(path.replace("ERRAND_PID", process.pid), 2 ** 16)).bytes),
    write: (path) => workspace.write(path, Buffer.from("written\n")),
    changes: async () =>
      (await diffEntries(repo, tree, (await workspace.snapshot(signal)).tree)).map(({ path }) => path),
    ownGit: () => snapshotWorkingTree(repo),
    probe: probeSandbox,
  };
  for (const [name, [action, argument]] of Object.entries(steps)) {
    results[name] = await actions[action](argument).catch(({ message }) => message);
  }
} catch ({ name, message }) {
  results.error = { name, message };
} finally {
  await workspaces.close();
}
console.log(JSON.stringify(results));
