// Runs the built action as a hosted runner does. Scripts import it too, so it knows nothing of the test framework.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { ROOT } from "./needs.ts";
import { tempDir } from "./repo.ts";

export const MANIFEST = parse(readFileSync(join(ROOT, "action.yml"), "utf8"));
const COMMAND_FILES = ["OUTPUT", "STATE", "STEP_SUMMARY", "ENV", "PATH"];

/** The folders of a hosted runner, with an empty home. `workspace` is where the checkout belongs. */
export function createRunner(repo = "widgets") {
  const home = join(tempDir(), "runner");
  const temp = join(home, "work/_temp");
  const workspace = join(home, "work", repo, repo);
  const toolCache = join(home, "../hostedtoolcache");
  for (const dir of [join(temp, "_runner_file_commands"), workspace, toolCache]) mkdirSync(dir, { recursive: true });
  const env = {
    PATH: process.env.PATH,
    // Set by .ci/run and the chaos run, to spare each of many runs the compiling of dist/.
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
    HOME: home,
    LANG: "C.UTF-8",
    CI: "true",
    GITHUB_JOB: "errand",
    GITHUB_WORKSPACE: workspace,
    RUNNER_WORKSPACE: join(workspace, ".."),
    RUNNER_TEMP: temp,
    RUNNER_TOOL_CACHE: toolCache,
    RUNNER_OS: "Linux",
    RUNNER_TRACKING_ID: `github_${randomUUID()}`,
  };
  return { home, temp, workspace, env };
}

/**
 * Starts the main step. `main` settles with its result, and `done` after the post step too, which is in its `post`.
 * `command` is what runs the entry file, such as `["/usr/bin/time", "node"]`. `post: false` leaves the post step out.
 */
export function startAction(runner, { inputs = {}, env = {}, command = [process.execPath], post = true } = {}) {
  const unknown = Object.keys(inputs).filter((name) => !MANIFEST.inputs[name]);
  if (unknown.length > 0) throw new Error(`action.yml has no input ${unknown.join(", ")}`);
  const given = Object.entries(MANIFEST.inputs).map(([name, { default: usual = "" }]) => [
    `INPUT_${name.toUpperCase()}`,
    String(inputs[name] ?? (usual.startsWith("${{") ? "" : usual)),
  ]);
  const variables = { ...runner.env, ...Object.fromEntries(given), ...env };
  const { child, result: main } = startStep(runner, [...command, join(ROOT, MANIFEST.runs.main)], variables);
  const runPost = async () => {
    const state = Object.entries((await main).state).map(([name, value]) => [`STATE_${name}`, value]);
    const argv = [...command, join(ROOT, MANIFEST.runs.post)];
    return startStep(runner, argv, { ...variables, ...Object.fromEntries(state) }).result;
  };
  return {
    pid: child.pid,
    main,
    runPost,
    done: main.then(async (result) => ({ ...result, post: post ? await runPost() : undefined })),
    /** Only the entry process gets the signal. */
    kill: (signal = "SIGKILL") => child.kill(signal),
    /** As a cancel or `timeout-minutes` does: SIGINT, SIGTERM after 7.5 s, and SIGKILL after 2.5 s more. */
    async cancel() {
      for (const [signal, patience] of [
        ["SIGINT", 7500],
        ["SIGTERM", 2500],
        ["SIGKILL", 0],
      ]) {
        child.kill(signal);
        if (await Promise.race([main, sleep(patience, false, { ref: false })])) return;
      }
    },
  };
}

function startStep(runner, [program, ...args], env) {
  const id = randomUUID();
  const fileOf = (name) => join(runner.temp, "_runner_file_commands", `${name.toLowerCase()}_${id}`);
  for (const name of COMMAND_FILES) writeFileSync(fileOf(name), "");
  const files = Object.fromEntries(COMMAND_FILES.map((name) => [`GITHUB_${name}`, fileOf(name)]));
  const startedAt = performance.timeOrigin + performance.now();
  const child = spawn(program, args, {
    cwd: runner.workspace,
    env: { ...env, ...files },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (log += text));
  const closed = once(child, "close");
  const result = once(child, "exit").then(async ([exitCode, signal]) => {
    const endedAt = performance.timeOrigin + performance.now();
    // The runner waits this long for a child that holds the step's output open.
    await Promise.race([closed, sleep(5000, undefined, { ref: false })]);
    const read = (name) => readFileSync(fileOf(name), "utf8");
    const commands = commandsIn(log);
    const messages = (name) => commands.filter((command) => command.name === name).map(({ message }) => message);
    return {
      exitCode,
      signal,
      startedAt,
      endedAt,
      ms: endedAt - startedAt,
      log,
      commands,
      errors: messages("error"),
      warnings: messages("warning"),
      outputs: parseCommandFile(read("OUTPUT")),
      state: parseCommandFile(read("STATE")),
      summary: read("STEP_SUMMARY"),
      /** What the step wrote to GITHUB_ENV and GITHUB_PATH, which would reach later steps. */
      exported: read("ENV") + read("PATH"),
    };
  });
  return { child, result };
}

/** The workflow commands that a runner would obey in this log, in both syntaxes. */
export function commandsIn(log) {
  const commands = [];
  let pausedBy;
  for (const line of log.split(/\r\n|\r|\n/)) {
    const [, name, data] = /^\s*::([^\s:]+).*?::(.*)$/s.exec(line) ?? /##\[([^\s\]]+)[^\]]*\](.*)$/s.exec(line) ?? [];
    if (name === undefined) continue;
    if (pausedBy !== undefined) pausedBy = name === pausedBy ? undefined : pausedBy;
    else if (name === "stop-commands") pausedBy = data;
    else commands.push({ name, message: data.replace(/%(0A|0D|25)/g, decodeURIComponent) });
  }
  return commands;
}

function parseCommandFile(text) {
  const entries = text.matchAll(/^([^\n=<]+)(?:=([^\n]*)|<<([^\n]+)\n([^]*?)\n\3)\n/gm);
  return Object.fromEntries([...entries].map(([, name, short, , long]) => [name, short ?? long]));
}
