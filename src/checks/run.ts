import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { messageOf } from "../errors.ts";
import type { Repository } from "../git/types.ts";
import type { Workspace, Workspaces } from "../sandbox/types.ts";
import { fixTree } from "./fix.ts";
import { isOver, type Limit, mainJob } from "./job.ts";
import { emptyRun, type OpenJob, openJob } from "./open-job.ts";
import { checksOf } from "./plan.ts";
import type { SetupResult } from "./setup/automatic.ts";
import type { Check, CheckJob, CheckKind, CheckPlan, CheckRun } from "./types.ts";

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
    runs: wanted.map((check) => runs.find((run) => run.check === check) ?? emptyRun(check, "not_run")),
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
      for (const check of checks.slice(runs.length)) record(emptyRun(check, "not_started", messageOf(error)));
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

function isSame(one: Check, other: Check): boolean {
  return one.job === other.job && one.source === other.source && one.run === other.run && one.cwd === other.cwd;
}
