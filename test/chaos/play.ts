// Runs the built action through one plan. It mounts and counts processes, so it needs namespaces of its own.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startScenario } from "../support/action.ts";
import { bash } from "../support/model-server.ts";
import { removeTempDirs } from "../support/repo.ts";
import { prepareJob } from "./jobs.ts";
import { BRANCH, FILES, PRICE } from "./plan.ts";
import { brokenPromises } from "./promises.ts";

const RACES = {
  race: { "work/theirs.txt": "theirs\n" },
  "race that breaks": { "work/theirs.txt": "BROKEN\n" },
  "race that conflicts": { "work/edit-0.txt": "theirs\n" },
};

/** `dist` is another build to run in place of the checkout's. */
export async function play(plan, dist) {
  const model = `${plan.api}/scripted`;
  const limits = { ...plan.limits, timeout: `${plan.limits.timeout}s`, command_timeout: "1s" };
  const policy = { limits, models: { [model]: { ...PRICE, context: 200_000 } } };
  const special = plan.job && (await prepareJob(plan, { ...policy, limits: { ...limits, command_timeout: "20s" } }));
  const usual = { files: FILES, policy: JSON.stringify({ checks: ["sh check.sh"], ...policy }) };
  const scenario = await startScenario({ ...(special?.scenario ?? usual), validate: false });
  const { github } = scenario;
  const { event, inputs } = special?.start(github) ?? {};
  const mountsBefore = mounts();
  let theirs;

  const { signal, fullDisk, push } = plan;
  const strike = () => (signal.name === "SIGINT" ? job.cancel() : job.kill(signal.name));
  const skipping = (route, times) => github.fail(route, { times, before() {} });
  if (signal?.route) {
    skipping(signal.route, signal.skip);
    github.fail(signal.route, { before: () => void strike() });
  }
  for (const { route, skip, ...fault } of plan.forgeFaults) {
    skipping(route, skip);
    github.fail(route, fault);
  }

  const script = (_, index) => {
    if (signal?.request === index) setTimeout(strike, signal.delay);
    if (index === 0 && RACES[push]) theirs = github.push(BRANCH, RACES[push]);
    if (index === 0 && push === "rejected") {
      mkdirSync(join(github.bare, "hooks"), { recursive: true });
      writeFileSync(join(github.bare, "hooks/pre-receive"), "#!/bin/sh\necho 'GH013: rule violations'; exit 1\n", {
        mode: 0o755,
      });
    }
    if (fullDisk?.request === index) {
      if (fullDisk.by === "command") return bash("cat /dev/zero > junk");
      spawnSync("sh", ["-c", "cat /dev/zero > junk"], { cwd: job.runner.temp });
    }
    return special?.steps[index] ?? plan.moves[index]?.step ?? plan.closing;
  };

  const job = await scenario.start(script, {
    event,
    inputs: (server) => ({ ...inputs, model, base_url: plan.api === "anthropic" ? server.origin : server.url }),
    env: { ERRAND_IDLE_TIMEOUT: "1", ...special?.env },
    command: dist && ["sh", "-c", `exec "${process.execPath}" "${dist}/$(basename "$0")"`],
    prepare(_, { temp }) {
      if (!fullDisk) return;
      execFileSync("mount", ["-t", "tmpfs", "-o", "size=200m", "chaos", temp]);
      mkdirSync(join(temp, "_runner_file_commands"));
    },
  });
  if (signal && !signal.route && signal.request === undefined) setTimeout(strike, signal.delay);
  const run = await job.done;

  const left = {
    processes: await survivors(),
    mounts: mounts().filter((mount) => !mountsBefore.includes(mount) && !mount.startsWith("chaos ")),
  };
  const violations = brokenPromises({ ...special, plan, run, github, artifacts: scenario.artifacts, theirs, left });
  await scenario.close();
  special?.close();
  for (const { pid } of left.processes) spawnSync("kill", ["-9", pid]);
  for (const mount of mounts().filter((line) => !mountsBefore.includes(line)))
    spawnSync("umount", ["-l", mount.split(" ")[1]]);
  removeTempDirs();
  return {
    violations,
    conclusion: run.post.outputs.conclusion ?? run.outputs.conclusion ?? "killed",
    log: `${run.log}\n-- post --\n${run.post.log}`,
  };
}

const mounts = () => readFileSync("/proc/self/mounts", "utf8").trim().split("\n");

/** In this namespace, all but the first process and this one's own came from the action. Ending takes them a moment. */
async function survivors() {
  for (let tries = 0; ; tries++) {
    const found = readdirSync("/proc")
      .filter((pid) => /^\d+$/.test(pid) && !ours.has(pid))
      .map((pid) => ({ pid, command: commandOf(pid) }))
      .filter(({ command }) => command);
    if (found.length === 0 || tries === 30) return found;
    await sleep(100);
  }
}

const ours = new Set(readdirSync("/proc"));

function commandOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
  } catch {
    return "";
  }
}
