import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { unlessAborted } from "../abort.ts";
import { messageOf } from "../errors.ts";
import { ABSENT } from "../git/edits.ts";
import { commitTree, diffEntries, treeOf } from "../git/trees.ts";
import type { Repository } from "../git/types.ts";
import type { CommandResult, Workspace, Workspaces } from "../sandbox/types.ts";
import { fixTree } from "./fix.ts";
import { inCode, isOver, JobShell, type Limit, mainJob, notesOf } from "./job.ts";
import { checksOf } from "./plan.ts";
import { runWithReport } from "./reports/run.ts";
import type { SetupResult } from "./setup/automatic.ts";
import { INSTALLS, reusingEnvironments, without } from "./setup/commands.ts";
import { changedDependencies } from "./setup/dependencies.ts";
import { findStaleCopies } from "./setup/stale-copies.ts";
import type { Check, CheckJob, CheckKind, CheckPlan, CheckRun, TestReport } from "./types.ts";

export type { Limit };

export interface RunnerSettings {
  repo: Repository;
  workspaces: Workspaces;
  plan: CheckPlan;
  /** The policy's explicit `setup`. It runs when a tree's dependencies differ from those installed. */
  setup: string[];
  /** Automatic set-up, which may still be at work. */
  automatic?: Promise<SetupResult>;
  checkTimeoutMs: number;
  workingDirectory: string;
  /** The commit whose dependencies the job installed. The default is the checkout's HEAD. */
  installed?: string;
  /** Runs `setup` even when the dependencies are the installed ones. */
  alwaysSetUp?: boolean;
}

/** A tree to run checks on. */
export interface Target {
  tree: string;
  /** The commit that the tree would be committed on. */
  commit: string;
  /** What checks get as `$ERRAND_BASE`. */
  base: string;
}

export interface OpenOptions extends Limit {
  /** Uses the installed dependencies, even where the tree asks for others. */
  keepDependencies?: boolean;
}

export interface RunOptions extends OpenOptions {
  /** The default is all of the plan's. Builds that come before one of these in its job run too, unreported. */
  checks?: Check[];
  /** Test files, relative to the checkout. A runner that can leaves out the rest. */
  only?: string[];
  /** `scratch` while the model is at work. The default is `proof`. */
  purpose?: "proof" | "scratch";
  /** Whether to run a check once more, in the same workspace. */
  shouldRetry?(run: CheckRun): boolean;
  onStart?(check: Check): void;
  onResult?(run: CheckRun): void;
}

export interface TreeRun {
  /** One for each check that was asked for, in the plan's order. */
  runs: CheckRun[];
  /** The files by which the tree asks for other dependencies than the installed ones. */
  dependencies: string[];
  /** Why these runs may not show the tree at work: one sentence each, with the fix. */
  problems: string[];
  /** The deadline or a cancel cut it short. */
  stopped: boolean;
}

/** A fresh workspace that holds a tree, with one job's set-up and builds done. */
export interface JobWorkspace {
  workspace: Workspace;
  problems: string[];
  /** Any command can be run this way, as a copy of a check with another `run`. */
  run(check: Check, only?: string[]): Promise<CheckRun>;
  close(): Promise<void>;
}

export interface CheckRunner {
  readonly plan: CheckPlan;
  /** Runs every check, whatever fails. It never rejects, and on an abort it gives what it has. */
  run(target: Target, options: RunOptions): Promise<TreeRun>;
  /** Without a job's id, it takes the first job that runs tests. */
  open(target: Target, job: string | undefined, options: OpenOptions): Promise<JobWorkspace>;
  /** The tree after the formatters and generators among `failed` have run in their fixing mode. */
  fix(target: Target, failed: CheckRun[], limit: Limit): Promise<string>;
}

/** The kinds that usually end soonest come first. */
const BY_SPEED: CheckKind[] = ["format", "lint", "generated", "types", "docs", "build", "other", "test"];
/** Test runners and compilers use several cores themselves, and a starved test times out. */
const CORES_PER_JOB = 2;
/** How programs and package managers say that they would have needed the network. */
const NO_NETWORK =
  /could not resolve host|getaddrinfo (ENOTFOUND|EAI_AGAIN)|name or service not known|: no such host|UnknownHostException|ENOTCACHED|ERR_PNPM_NO_OFFLINE|No matching distribution found|network (connectivity is|was) disabled|(in|using) offline mode|--offline was specified|reading file:\/\/\S+\/cache\/download/i;
/** Cargo exits as it does for a compile error when a subcommand, a component or a target is missing. */
const NO_RUST_PART =
  /^error: (no such (sub)?command: |'[\w-]+' is not installed for the toolchain |toolchain '\S+' is not installed)|= note: the `\S+` target may not be installed/m;
const NO_JOB: CheckJob = { id: "", steps: [], toolchains: {} };

export function createCheckRunner(settings: RunnerSettings): CheckRunner {
  const { plan, repo } = settings;
  return {
    plan,
    run: (target, options) => runTree(settings, target, options),
    async open(target, id, limit) {
      const job = plan.jobs.find((one) => one.id === id) ?? mainJob(plan) ?? NO_JOB;
      const opened = await openJob(settings, target, job, limit);
      const firstTest = job.steps.findIndex((step) => step.role === "check" && step.kind === "test");
      for (const step of firstTest < 0 ? job.steps : job.steps.slice(0, firstTest)) await opened.prepare(step);
      return opened;
    },
    fix: (target, failed, limit) =>
      fixTree(repo, plan, target, failed, (job) => openJob(settings, target, job, limit), limit),
  };
}

async function runTree(settings: RunnerSettings, target: Target, options: RunOptions): Promise<TreeRun> {
  const { plan, workspaces } = settings;
  const wanted = checksOf(plan.jobs).filter((check) => options.checks?.some((one) => isSame(one, check)) ?? true);
  const slowest = (job: CheckJob): number => Math.max(...checksOf([job]).map(({ kind }) => BY_SPEED.indexOf(kind)));
  const jobs = plan.jobs
    .filter((job) => checksOf([job]).some((check) => wanted.includes(check)))
    .sort((a, b) => slowest(a) - slowest(b));
  // Without a sandbox, jobs would share ports and temporary files.
  const atOnce = workspaces.sandboxed ? Math.max(1, Math.floor(availableParallelism() / CORES_PER_JOB)) : 1;
  const limited = pLimit(atOnce);
  const results = await Promise.all(jobs.map((job) => limited(() => runJob(settings, target, job, wanted, options))));
  const runs = results.flatMap((result) => result.runs);
  return {
    runs: wanted.map((check) => runs.find((run) => run.check === check) ?? unrun(check, "not_run")),
    dependencies: [...new Set(results.flatMap(({ dependencies }) => dependencies))],
    problems: [...new Set(results.flatMap(({ problems }) => problems))],
    stopped: results.some(({ stopped }) => stopped),
  };
}

async function runJob(
  settings: RunnerSettings,
  target: Target,
  job: CheckJob,
  wanted: Check[],
  options: RunOptions,
): Promise<TreeRun> {
  const checks = checksOf([job]).filter((check) => wanted.includes(check));
  const runs: CheckRun[] = [];
  const record = (run: CheckRun): void => {
    runs.push(run);
    options.onResult?.(run);
  };
  let opened: OpenJob | undefined;
  try {
    if (!isOver(options)) opened = await openJob(settings, target, job, options);
    for (const step of job.steps) {
      if (!opened || isOver(options) || runs.length === checks.length) break;
      if (step.role === "setup" || !checks.includes(step)) await opened.prepare(step);
      else {
        options.onStart?.(step);
        const run = await opened.run(step, options.only);
        const retry = options.shouldRetry?.(run) && (await opened.run(step, options.only).catch(() => undefined));
        record(retry ? { ...run, retry } : run);
      }
    }
    if (!isOver(options)) await opened?.findStaleCopies(checks);
  } catch (error) {
    if (!isOver(options))
      for (const check of checks.slice(runs.length)) record(unrun(check, "not_started", messageOf(error)));
  } finally {
    await opened?.close();
  }
  const isCutShort = runs.length < checks.length || runs.some(({ status }) => status === "not_run");
  return {
    runs,
    dependencies: opened?.dependencies ?? [],
    problems: opened?.problems ?? [],
    stopped: isOver(options) && isCutShort,
  };
}

interface OpenJob extends JobWorkspace {
  dependencies: string[];
  /** Runs a step that nobody asked about, if later steps may need what it makes. */
  prepare(step: CheckJob["steps"][number]): Promise<void>;
  findStaleCopies(checks: Check[]): Promise<void>;
}

async function openJob(settings: RunnerSettings, target: Target, job: CheckJob, limit: RunOptions): Promise<OpenJob> {
  const { repo, workspaces, automatic } = settings;
  const { tree } = target;
  const result = automatic && (await unlessAborted(automatic, limit.signal));
  const setup = result?.jobs[job.id];
  const installed = setup?.installed ?? settings.installed ?? repo.head;
  const [commit, dependencies] = await Promise.all([
    commitOf(repo, target),
    installed && !limit.keepDependencies ? changedDependencies(repo, installed, tree, settings.workingDirectory) : [],
  ]);
  const workspace = await workspaces.open({
    commit,
    tree,
    purpose: limit.purpose ?? "proof",
    layers: setup?.layer ? [setup.layer] : [],
  });
  const env = { ...setup?.env, GITHUB_SHA: commit, ERRAND_BASE: target.base };
  const shell = new JobShell(workspace, { env, path: setup?.path ?? [] }, settings.checkTimeoutMs);

  const problems: string[] = [];
  /** Why no further check can run. */
  let obstacle: string | undefined;
  if (dependencies.length > 0 || settings.alwaysSetUp) {
    const { problem, failure } = await installDependencies(settings, shell, job, dependencies, limit);
    if (problem && !isOver(limit)) problems.push(problem);
    obstacle = failure;
  }
  const rewritten = new Set<string>();
  const newlyRewritten = async (): Promise<string[]> => {
    const { tree: now, missingFiles } = await workspace.snapshot(limit.signal);
    const partial =
      missingFiles &&
      `The sparse checkout never fetched ${listOf(missingFiles)}, so the checks ran on part of the project. Check out the whole repository.`;
    if (partial && !problems.includes(partial)) problems.push(partial);
    const paths = (await diffEntries(repo, tree, now))
      .filter(({ path, before }) => before.mode !== ABSENT && !rewritten.has(path))
      .map(({ path }) => path);
    for (const path of paths) rewritten.add(path);
    return paths;
  };
  /** What set-up steps rewrite, such as a lock file, is not the next check's doing. */
  let hasPrepared = dependencies.length > 0;

  return {
    workspace,
    problems,
    dependencies,
    close: () => workspace.close(),
    async prepare(step) {
      const isNeeded = step.role === "setup" ? step.perTree : step.kind === "build";
      if (!isNeeded || obstacle || setup?.failed.includes(step.run)) return;
      hasPrepared = true;
      // Set-up has installed the dependencies, and `npm ci` would begin by removing them.
      const run = setup ? without(reusingEnvironments(step.run), [INSTALLS.node]) : step.run;
      const failure = run && (await shell.attempt({ ...step, run }, limit));
      if (!failure || step.role === "check" || isOver(limit)) return;
      // The checks would run on what set-up built from the default branch.
      obstacle = failure;
      problems.push(
        dependencies.length > 0
          ? cannotInstall(dependencies, failure, result)
          : `The checks of ${inCode(job.id)} did not run, because ${failure}.`,
      );
    },
    async run(check, only) {
      if (obstacle) return unrun(check, "not_run", obstacle);
      if (hasPrepared) await newlyRewritten();
      hasPrepared = false;
      const [command, options] = await shell.commandOf(
        setup ? { ...check, run: reusingEnvironments(check.run) } : check,
        limit,
      );
      const ran = await runWithReport(workspace, command, { ...options, only });
      const run = { ...judge(check, ran.result, ran.report, limit), report: ran.report };
      // tox, `uv run`, Go and Cargo install as they run.
      const lacksNetwork = run.status === "failed" && !run.report && NO_NETWORK.test(ran.result.output.text);
      if (lacksNetwork && result && dependencies.length > 0) {
        problems.push(cannotInstall(dependencies, `${inCode(check.run)} could not download them`, result));
        return { ...run, status: "not_run" };
      }
      if (lacksNetwork && workspaces.sandboxed) return { ...run, status: "not_started" };
      return run.status === "passed" || run.status === "failed" ? { ...run, rewrote: await newlyRewritten() } : run;
    },
    async findStaleCopies(checks) {
      const stale =
        installed && !obstacle ? await findStaleCopies({ repo, installed, tree }, shell, checks, limit) : [];
      if (stale.length === 0) return;
      problems.push(
        `Python finds an installed copy of the old ${listOf(stale)}, so the checks may not have run this change. Install the project with \`pip install -e .\`.`,
      );
    },
  };
}

/** Installs what a tree asks for, with no more network than the policy grants. `failure` says what broke. */
export async function installDependencies(
  { setup, automatic, workingDirectory }: RunnerSettings,
  shell: JobShell,
  job: CheckJob | undefined,
  changed: string[],
  limit: Limit,
): Promise<{ problem?: string; failure?: string }> {
  const result = await automatic;
  const steps = result?.jobs[job?.id ?? ""]?.installs ?? setup.map((run) => ({ run, cwd: workingDirectory }));
  if (!result && steps.length === 0 && changed.length > 0) {
    return {
      problem: `Dependencies differ from those that the job installed (${listOf(changed)}), so the checks ran with the old ones. Add the install command under \`setup\` in the policy.`,
    };
  }
  for (const step of steps) {
    const failure = await shell.attempt(step, limit);
    if (failure)
      return { failure, problem: changed.length > 0 ? cannotInstall(changed, failure, result) : `${failure}.` };
  }
  return {};
}

function cannotInstall(changed: string[], failure: string, automatic?: SetupResult): string {
  const hosts = automatic?.hosts.map((host) => JSON.stringify(host)).join(", ");
  const allow = hosts
    ? `add this to the policy: \`network: { allow: [${hosts}] }\``
    : "add the registry's hosts to `network.allow` in the policy.";
  const fix = automatic ? `To let errand install them, ${allow}` : "Fix `setup` in the policy.";
  return `Dependencies differ from those that ${automatic ? "set-up" : "the job"} installed (${listOf(changed)}), and ${failure}. ${fix}`;
}

function judge(check: Check, result: CommandResult, report: TestReport | undefined, limit: Limit): CheckRun {
  const { ending, exitCode, output, ms } = result;
  if (ending === "exited" && exitCode === 0) return { ...unrun(check, "passed"), ms };
  if (ending === "aborted" || (ending === "timeout" && isOver(limit))) return { ...unrun(check, "not_run"), ms };
  const isMissing =
    exitCode === 126 ||
    exitCode === 127 ||
    /^\S*python[\d.]*: No module named \w+$|^error: Failed to spawn: |^Command not found: |^make.*Error 127$/m.test(
      output.text,
    );
  const hasFailures = report?.tests.some(({ status }) => status === "failed" || status === "not_loaded");
  const cannotStart = (isMissing && !hasFailures) || NO_RUST_PART.test(output.text);
  const status = ending === "timeout" ? "timeout" : cannotStart ? "not_started" : "failed";
  return { check, status, ms, output: [output.text.trimEnd(), ...notesOf(result)].join("\n").trim(), rewrote: [] };
}

/** Checks see the tree committed, as they will in CI: `git diff --exit-code` must not trip over the change itself. */
async function commitOf(repo: Repository, { commit, base, tree }: Target): Promise<string> {
  return (await treeOf(repo, base)) === tree ? base : commitTree(repo, tree, [commit], "Change under proof\n");
}

function isSame(one: Check, other: Check): boolean {
  return one.job === other.job && one.source === other.source && one.run === other.run && one.cwd === other.cwd;
}

function unrun(check: Check, status: CheckRun["status"], output = ""): CheckRun {
  return { check, status, ms: 0, output, rewrote: [] };
}

function listOf(paths: string[]): string {
  return paths.slice(0, 3).map(inCode).join(", ") + (paths.length > 3 ? " and more" : "");
}
