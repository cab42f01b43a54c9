import { posix } from "node:path";
import { filesOf } from "../git/trees.ts";
import type { Repository, TreeFiles } from "../git/types.ts";
import { setupOf } from "../policy/defaults.ts";
import type { Policy } from "../policy/types.ts";
import { localHostNotices } from "../sandbox/network/hosts.ts";
import type { Workspaces } from "../sandbox/types.ts";
import { shellQuote } from "../text.ts";
import { mainJob, runsTests } from "./job.ts";
import { planChecks } from "./plan.ts";
import { type CheckRunner, createCheckRunner, type RunnerSettings } from "./run.ts";
import { setUp, type SetupResult } from "./setup/automatic.ts";
import { reusingEnvironments } from "./setup/commands.ts";
import { workspacesAfterSetup } from "./setup/workspaces.ts";
import type { CheckPlan, Origin, PlanOptions } from "./types.ts";

/** Set-up may take this share of `limits.timeout`, so that a slow registry leaves time for the work. */
const SETUP_SHARE = 0.5;
/** Steps that destroy files are not offered to the model, because the damage would become part of its change. */
const DESTRUCTIVE = /\b(rm +-\w*[rf]|sed +-i|git +(reset|checkout|clean|stash)|mv )/;

export interface ChecksSettings {
  repo: Repository;
  workspaces: Workspaces;
  policy: Policy;
  workingDirectory: string;
  /** The commit that the checks are read from, and its files. */
  trusted: string;
  files: TreeFiles;
  /** The commit of the default branch that automatic set-up runs on. */
  defaultCommit?: string;
  /** The commit whose dependencies the job installed. The default is the checkout's HEAD. */
  installed?: string;
  origin?: Origin;
  alwaysSetUp?: boolean;
  /** Leaves out the jobs that run no tests, if any job does, and so their set-up. */
  testsOnly?: boolean;
  signal: AbortSignal;
  onNotice(text: string): void;
  onSetupStep?(name: string): void;
}

export interface Checks {
  runner: CheckRunner;
  /** For a model: these workspaces hold the tools of every job, and their first command waits for set-up. */
  workspaces: Workspaces;
  /** The checks, as commands to run in the working directory of such a workspace. */
  commands: string[];
  /** Absent when there is no automatic set-up. It never rejects. */
  automatic?: Promise<SetupResult>;
}

/** Finds the checks, and starts their set-up without waiting for it. */
export async function startChecks(given: ChecksSettings): Promise<Checks> {
  const { repo, workspaces, policy, workingDirectory, onNotice } = given;
  const setup = setupOf(policy);
  const options: PlanOptions = {
    ...given.origin,
    checks: policy.checks,
    setup,
    policyFile: policy.file,
    workingDirectory,
    sandbox: workspaces.sandboxed,
  };
  const plan = await planChecks(given.files, options);
  if (given.testsOnly && plan.jobs.some(runsTests)) plan.jobs = plan.jobs.filter(runsTests);
  if (workspaces.sandboxed) localHostNotices(policy.network).forEach(onNotice);
  const isAutomatic = setup === "auto" && workspaces.sandboxed && plan.jobs.length > 0;
  const settings: RunnerSettings = {
    repo,
    workspaces,
    plan,
    setup: setup === "auto" ? [] : setup,
    automatic: isAutomatic ? setUpOnDefaultBranch(given, plan, options) : undefined,
    checkTimeoutMs: policy.limits.check_timeout,
    workingDirectory,
    installed: given.installed,
    alwaysSetUp: given.alwaysSetUp,
  };
  return {
    runner: createCheckRunner(settings),
    workspaces: workspacesAfterSetup(settings, given.signal, onNotice),
    commands: commandsOf(plan, workingDirectory, isAutomatic),
    automatic: settings.automatic,
  };
}

/** The trusted commit may be a branch that a model wrote to, so even the commands are read from the default branch. */
async function setUpOnDefaultBranch(
  given: ChecksSettings,
  wanted: CheckPlan,
  options: PlanOptions,
): Promise<SetupResult> {
  const { repo, policy, defaultCommit: commit, onNotice } = given;
  const run = async (): Promise<SetupResult> => {
    if (!commit) throw new Error("no commit of the default branch was found. Run `git remote set-head origin --auto`.");
    const plan = commit === given.trusted ? wanted : await planChecks(await filesOf(repo, commit), options);
    const result = await setUp({
      repo,
      workspaces: given.workspaces,
      commit,
      plan,
      installed: given.installed ?? repo.head ?? commit,
      allow: policy.network.allow,
      stepTimeoutMs: policy.limits.check_timeout,
      signal: given.signal,
      deadline: Date.now() + SETUP_SHARE * policy.limits.timeout,
      onStep: given.onSetupStep,
    });
    // A job that the default branch does not have yet gets the set-up of that branch's test job.
    const fallback = result.jobs[mainJob(plan)?.id ?? ""];
    if (fallback) for (const { id } of wanted.jobs) result.jobs[id] ??= fallback;
    return result;
  };
  const result = await run().catch((error: Error): SetupResult => ({
    jobs: {},
    hosts: [],
    failures: [`Set-up did not run: ${error.message}`],
  }));
  if (!given.signal.aborted) result.failures.forEach(onNotice);
  return result;
}

function commandsOf({ jobs }: CheckPlan, workingDirectory: string, isSetUp: boolean): string[] {
  const commands = jobs
    .flatMap(({ steps }) => {
      const checksEnd = steps.findLastIndex(({ role }) => role === "check") + 1;
      return steps.slice(0, checksEnd).filter((step) => step.role === "check" || step.perTree);
    })
    .filter(({ run, source }) => !DESTRUCTIVE.test(run) || !/:\d+$/.test(source))
    .map(({ run, cwd, env = {} }) => {
      const script = (isSetUp ? reusingEnvironments(run) : run).trim();
      const folder = posix.relative(`/${workingDirectory}`, `/${cwd}`);
      const variables = Object.entries(env).map(([name, value]) => `${name}=${shellQuote(value)}`);
      const isSimple = !/[\n;&|$]/.test(script);
      const prefix = [
        folder && `cd ${shellQuote(folder)} && `,
        variables.length > 0 && (isSimple ? `${variables.join(" ")} ` : `export ${variables.join(" ")} && `),
      ]
        .filter(Boolean)
        .join("");
      return script.includes("\n") ? `${prefix}bash -c ${shellQuote(script)}` : prefix + script;
    });
  return [...new Set(commands)];
}
