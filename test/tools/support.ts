// A toolbox over a real repository and a real workspace, in the sandbox where there is one.
import { onTestFinished } from "vitest";
import { openRepository } from "../../src/git/repository.ts";
import { filesOf, treeOf } from "../../src/git/trees.ts";
import { parsePolicy } from "../../src/policy/parse.ts";
import { loadInstructions } from "../../src/tools/instructions.ts";
import { createPermissions } from "../../src/tools/permissions.ts";
import { createToolbox } from "../../src/tools/toolbox.ts";
import { createWorkspaces } from "../../src/sandbox/workspaces.ts";
import { lacks } from "../support/needs.ts";
import { makeRepo, tempDir } from "../support/repo.ts";

const sandbox = lacks("sandbox") ? "off" : "required";

export async function openToolbox(
  files = {},
  { policy: written = {}, approve, create = createToolbox, ...more }: any = {},
) {
  const repo = await openRepository(makeRepo({ "README.md": "# Sample\n", ...files }), tempDir());
  const policy = parsePolicy(JSON.stringify(written), ".github/errand.yml");
  const { hide, expose } = policy.files;
  const settings = { sandbox, workingDirectory: ".", hide, expose, env: policy.env, network: policy.network };
  const workspaces = createWorkspaces(repo, settings);
  const stop = new AbortController();
  onTestFinished(() => workspaces.close());

  const workspace = await workspaces.open({ commit: repo.head, tree: await treeOf(repo, repo.head), purpose: "work" });
  const events = [];
  const secrets = [];
  const context = { signal: stop.signal, emit: (event) => events.push(event) };
  const toolbox = await create({
    workspace,
    policy,
    instructions: await loadInstructions(await filesOf(repo, repo.head), "."),
    permissions: createPermissions({ approve }),
    env: {},
    onSecret: (secret) => secrets.push(secret),
    vision: () => true,
    ...context,
    ...more,
  });
  onTestFinished(() => toolbox.close());

  const call = (name, args) => toolbox.call({ id: "call", name, args }, context);
  return {
    toolbox,
    workspace,
    events,
    secrets,
    stop,
    call,
    names: toolbox.definitions.map(({ name }) => name),
    text: async (name, args) => (await call(name, args)).text,
    bytes: async (path) => (await workspace.read(path, 2 ** 24)).bytes,
  };
}

export const numbered = (count, render = (line) => `const value${line} = compute(${line});`) =>
  Array.from({ length: count }, (_, index) => `${render(index + 1)}\n`).join("");
