// One run of the built command line, with a scripted model that applies a given tree.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { patchBetween } from "../../src/git/trees.ts";
import { shellQuote } from "../../src/text.ts";
import { bash, call, startModelServer } from "../../test/support/model-server.ts";
import { DIST } from "../../test/support/needs.ts";
import { git, tempDir } from "../../test/support/repo.ts";
import { sum } from "../machine.ts";

/** A model's reply has a limit, so a patch travels in pieces. */
const PIECES = /.{1,12000}/g;
const QUIET_MS = 1000;

/** How long a verdict may take, in milliseconds. */
export const goalFor = (plainMs) => 1.3 * plainMs + 2000;

/**
 * `plain` has the model run the checks itself, just before it finishes. `control` is a tree on which it runs them again
 * if errand finds no evidence, to see whether errand is right.
 */
export async function trial(repo, { parent, finish }, tree, { plain, control } = {}) {
  const cwd = checkOut(repo.root, parent);
  const env = { ...process.env, TMPDIR: tempDir() };
  const errand = (...args) => promisify(execFile)(process.execPath, [join(DIST, "cli.js"), ...args], { cwd, env });
  const plan = JSON.parse((await errand("checks", "--json")).stdout);
  const seen = { feedback: [] };

  async function* apply(wanted) {
    const packed = gzipSync(await patchBetween(repo, parent, wanted)).toString("base64");
    yield bash("git reset -q --hard && git clean -qfd && : > /tmp/change");
    for (const piece of packed.match(PIECES)) yield bash(`echo ${piece} >> /tmp/change`);
    const { said } = yield bash("base64 -d /tmp/change | gunzip | git apply --index --allow-empty --whitespace=nowarn");
    if (hasFailed(said)) seen.error = `The change did not apply: ${said}`;
  }

  /** The prompt names the set-up steps that each tree needs, such as an install of the project itself. */
  async function* runChecks(prompt) {
    const steps = [...plan.setup.filter(({ run }) => prompt.includes(run.trim())), ...plan.checks];
    const jobs = [...new Set(plan.checks.map(({ job }) => job))];
    const runs = [];
    for (const step of jobs.flatMap((job) => steps.filter((one) => one.job === job))) {
      const variables = Object.entries(step.env ?? {}).map(([name, value]) => `${name}=${shellQuote(value)}`);
      const { said, ms } = yield bash(
        `cd ${shellQuote(join(cwd, step.cwd))} && env ${variables.join(" ")} bash -c ${shellQuote(step.run)}`,
      );
      runs.push({
        job: step.job,
        name: step.name,
        kind: step.kind,
        ms,
        failed: hasFailed(said),
        output: said.slice(-600),
      });
    }
    return runs;
  }

  async function* model(prompt) {
    yield* apply(tree);
    if (plain) {
      // A real model works for minutes, and the code before has finished by then.
      await untilQuiet(running.child.pid);
      seen.plain = yield* runChecks(prompt);
      yield* apply(tree);
    }
    for (;;) {
      seen.finishes ??= server.requests.length - 1;
      const { said } = yield call("finish", finish);
      seen.feedback.push(said);
      if (!control || seen.control) continue;
      yield* apply(control);
      seen.control = yield* runChecks(prompt);
      yield* apply(tree);
    }
  }

  let script;
  const server = await startModelServer(async ({ body: { messages }, at }) => {
    script ??= model(textOf(messages[0]));
    const said = messages
      .slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
      .map(textOf)
      .join("\n");
    return (await script.next({ said, ms: at - server.requests.at(-2)?.answeredAt })).value;
  });
  const running = errand(
    "run",
    finish.title.replace(/^-+/, ""),
    "--json",
    "--model",
    "compatible/scripted",
    "--base-url",
    server.url,
  );
  const { stdout, stderr } = await running.catch((error) => error);
  await server.close();
  if (!stdout || seen.error) throw new Error(seen.error ?? stderr);

  const transcript = readFileSync(JSON.parse(stdout).transcript_file, "utf8");
  const [header, ...entries] = transcript
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { outcome: result, at } = entries.findLast(({ type }) => type === "outcome");
  const [last, next] = server.requests.slice(seen.finishes);
  const ran = new Set([...(result.proof?.checks ?? []), ...(result.proof?.leftToCi ?? [])].map(({ name }) => name));
  const jobs = new Set(plan.checks.filter(({ name }) => ran.has(name)).map(({ job }) => job));
  return {
    ...seen,
    result,
    events: entries.filter(({ type }) => type === "check" || type === "check_start" || type === "phase"),
    verdictMs: last && (next?.at ?? Date.parse(header.startedAt) + at) - last.answeredAt,
    plainMs: seen.plain && sum(seen.plain.filter(({ job }) => jobs.has(job)).map(({ ms }) => ms)),
  };
}

const hasFailed = (said) => /^\[(exit code \d+|timed out|killed)/m.test(said);
const textOf = ({ content }) => (Array.isArray(content) ? content.map(({ text }) => text).join("") : (content ?? ""));

/** A clone whose default branch ends at this commit. */
function checkOut(source, commit) {
  const folder = join(tempDir(), "repo");
  git(source, "clone", "-q", "--shared", "--no-checkout", source, folder);
  const branch = git(folder, "branch", "--show-current") || "main";
  git(folder, "checkout", "-q", "-B", branch, commit);
  git(folder, "update-ref", `refs/remotes/origin/${branch}`, commit);
  git(folder, "remote", "set-head", "origin", branch);
  return folder;
}

/** Waits until none of a process's descendants has started, ended or wanted a core for a while. */
async function untilQuiet(pid) {
  let [last, since] = ["", Date.now()];
  while (Date.now() - since < QUIET_MS) {
    await sleep(200);
    const states = statesBelow(pid).join();
    if (states !== last || /[RD]/.test(states)) since = Date.now();
    last = states;
  }
}

function statesBelow(pid) {
  try {
    return readdirSync(`/proc/${pid}/task`).flatMap((task) => {
      const read = (file) => readFileSync(`/proc/${pid}/task/${task}/${file}`, "utf8");
      const children = read("children").split(" ").filter(Boolean);
      return [`${task} ${/.*\) (\S)/s.exec(read("stat"))[1]}`, ...children.flatMap(statesBelow)];
    });
  } catch {
    return [];
  }
}
