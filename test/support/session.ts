// Whole runs in this process: real git, real commands, the sandbox where there is one, and a scripted model.
import { rmSync } from "node:fs";
import { onTestFinished } from "vitest";
import { prepareLocal } from "../../src/run/local.ts";
import { openSession } from "../../src/run/session.ts";
import { startModelServer } from "./model-server.ts";
import { lacks } from "./needs.ts";
import { makeRepo } from "./repo.ts";

export const KEY = ["dummy", "model", "key", "0123456789"].join("-");
const sandbox = lacks("sandbox") ? "off" : "required";

export async function startSession(
  script,
  { files, policy, server: serverOptions, setup: extra, ...options }: any = {},
) {
  const root = makeRepo({
    "notes.txt": "one\n",
    ...files,
    ...(policy && { ".github/errand.yml": JSON.stringify(policy) }),
  });
  const server = await startModelServer(script, serverOptions);
  const defaults = { cwd: root, env: {}, model: "compatible/small", apiKey: KEY, baseUrl: server.url, sandbox };
  const setup = await prepareLocal({ ...defaults, ...options });
  const events = [];
  const session = openSession({ ...setup, onEvent: (event) => events.push(event), ...(await extra?.(setup)) });
  onTestFinished(async () => {
    await session.close();
    await server.close();
    rmSync(setup.repo.stateDir, { recursive: true, force: true });
  });
  const show = (outcome, path) => setup.repo.git(["show", `${outcome.change.tree}:${path}`]);
  return { root, setup, session, events, requests: server.requests, show };
}

export async function runTask(script, { task = { text: "Fix the notes." }, timing, ...options }: any = {}) {
  const started = await startSession(script, options);
  return { ...started, outcome: await started.session.perform(task, timing) };
}
