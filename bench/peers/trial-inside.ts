// One agent on one script. It runs in network and PID namespaces of its own, where only the scripted server exists.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startModelServer } from "../../test/support/model-server.ts";
import { writeFiles } from "../../test/support/repo.ts";
import { now, sh } from "../machine.ts";
import { watchMemory } from "../memory.ts";
import { AGENTS } from "./agents.ts";
import { installedAt } from "./install.ts";

const NOBODY = 65_534;
const [folder] = process.argv.slice(2);
const { name, steps, path, sampleMemory, setup } = JSON.parse(readFileSync(join(folder, "trial.json"), "utf8"));
const [repo, home, tmp] = ["repo", "home", "tmp"].map((part) => join(folder, part));
const agent = AGENTS[name];

const isRefresh = ({ body }) => body.max_tokens === 0;
// A request with no tools is a side task of the agent's, such as a title, and takes no step.
const isMain = ({ body }) =>
  !isRefresh({ body }) && (body.tools?.length > 0 || body.input?.some?.((item) => item.tools));
let taken = 0;
const server = await startModelServer((request) => {
  const step = isMain(request) && steps[taken++];
  if (!step) return { text: "Fix the failing tests" };
  // errand refreshes only a cache that the provider has reported.
  const usage = setup.cacheLifetime ? { cached: Math.floor(request.raw.length / 4) } : undefined;
  if (step.shell) return { calls: [agent.shell(step.shell)], usage };
  return {
    calls: [step.read ? agent.read(join(repo, step.read)) : agent.edit(join(repo, step.edit), step.bad, step.good)],
  };
});

const { argv, env, home: settings = {} } = agent.start(installedAt(name), server.origin, setup);
for (const [file, value] of Object.entries(settings))
  writeFiles(home, { [file]: typeof value === "string" ? value : JSON.stringify(value) });
sh(`mkdir tmp; chown -hR ${NOBODY}:${NOBODY} .; sync -f .`, folder);

const startedAt = now();
const child = spawn(argv[0], argv.slice(1), {
  cwd: repo,
  env: { PATH: path, HOME: home, TMPDIR: tmp, SHELL: "/bin/bash", LANG: "C.UTF-8", CI: "true", ...env },
  uid: NOBODY,
  gid: NOBODY,
  stdio: ["ignore", "pipe", "pipe"],
  timeout: 150_000,
  killSignal: "SIGKILL",
});
const peak = sampleMemory && watchMemory();
let printed = "";
for (const stream of [child.stdout, child.stderr])
  stream.on("data", (chunk) => (printed = (printed + chunk).slice(-2000)));
const [exitCode] = await once(child, "exit");

const requests = server.requests.map((request) => ({
  body: request.body,
  at: request.at - startedAt,
  main: Boolean(isMain(request)),
  refresh: isRefresh(request),
}));
writeFileSync(join(folder, "result.json"), JSON.stringify({ exitCode, printed, requests, megabytes: peak && peak() }));
process.exit();
