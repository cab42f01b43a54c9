// One timed run of the built action, or of the built command line, with a scripted model.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startScenario } from "../../test/support/action.ts";
import { startModelServer } from "../../test/support/model-server.ts";
import { DIST } from "../../test/support/needs.ts";
import { git, removeTempDirs, tempDir } from "../../test/support/repo.ts";
import { WORK, median, now, sh } from "../machine.ts";

export const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index));

/** The median of each figure that `measure` gives, over at most three runs. */
export async function medians(runs, measure) {
  const tries = [];
  for (let run = 0; run < Math.min(runs, 3); run++) {
    tries.push(await measure());
    removeTempDirs();
  }
  return tries[0].map((_, at) => median(tries.map((figures) => figures[at])));
}

/** `prepare` fills the forge, and may give the event and the inputs that start the run. */
export async function action(source, script, { prepare } = {}) {
  const scenario = await startScenario({ source, validate: false });
  const start = prepare?.(scenario.github);
  const { outputs, requests, startedAt, endedAt } = await scenario.run(script, {
    ...start,
    prepare: settle,
    post: false,
  });
  await scenario.close();
  return { outputs, requests, startedAt, endedAt, ...outcomeOf(outputs) };
}

export async function commandLine(source, script, { args = ["run", "Change it."], branch } = {}) {
  const [cwd, tmp] = [join(tempDir(), "repo"), tempDir()];
  git(WORK, "clone", "-q", source, cwd);
  if (branch) git(cwd, "checkout", "-q", branch);
  settle(cwd);
  const server = await startModelServer(script);
  const flags = ["--json", "--model", "compatible/scripted", "--base-url", server.url];
  const startedAt = now();
  const child = spawn(process.execPath, [join(DIST, "cli.js"), ...args, ...flags], {
    cwd,
    env: { PATH: process.env.PATH, HOME: tempDir(), TMPDIR: tmp },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [printed] = await Promise.all([text(child.stdout), once(child, "exit")]);
  const endedAt = now();
  await server.close();
  const outputs = JSON.parse(printed);
  return { outputs, requests: server.requests, startedAt, endedAt, ...outcomeOf(outputs) };
}

/** Git reads in full every file that is as new as its index; a real job has spent that second on other steps. */
const settle = (checkout) => sh("sleep 1; git update-index -q --refresh; sync -f .", checkout);

function outcomeOf({ transcript_file: file }) {
  const [header, ...entries] = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { outcome, at } = entries.findLast(({ type }) => type === "outcome");
  return { outcome, outcomeAt: Date.parse(header.startedAt) + at };
}
