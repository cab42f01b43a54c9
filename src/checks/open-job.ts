// One job in a fresh workspace: its dependencies, its set-up steps, and what each check's exit means.
import { unlessAborted } from "../abort.ts";
import { ABSENT, commitTree, diffEntries, treeOf } from "../git/trees.ts";
import type { Repository } from "../git/types.ts";
import type { CommandResult } from "../sandbox/types.ts";
import { inCode, isOver, JobShell, type Limit, NO_NETWORK, notesOf } from "./job.ts";
import { runWithReport } from "./reports/run.ts";
import type { JobWorkspace, RunnerSettings, RunOptions, Target } from "./run.ts";
import type { SetupResult } from "./setup/automatic.ts";
import { INSTALLS, reusingEnvironments, without } from "./setup/commands.ts";
import { changedDependencies, droppedImports } from "./setup/dependencies.ts";
import { findStaleCopies } from "./setup/stale-copies.ts";
import type { Check, CheckJob, CheckRun, TestReport } from "./types.ts";

/** Cargo exits as it does for a compile error when a subcommand, a component or a target is missing. */
const NO_RUST_PART =
  /^error: (no such (sub)?command: |'[\w-]+' is not installed for the toolchain |toolchain '\S+' is not installed)|= note: the `\S+` target may not be installed/m;

export interface OpenJob extends JobWorkspace {
  dependencies: string[];
  /** Runs a step that nobody asked about, if later steps may need what it makes. */
  prepare(step: CheckJob["steps"][number]): Promise<void>;
  findStaleCopies(checks: Check[]): Promise<void>;
}

export async function openJob(
  settings: RunnerSettings,
  target: Target,
  job: CheckJob,
  limit: RunOptions,
): Promise<OpenJob> {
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
  const dropped = installed ? await droppedImports(repo, installed, tree, dependencies) : [];
  if (dropped.length > 0)
    problems.push(`The code imports ${listOf(dropped)}, which is still installed here, but no longer a dependency.`);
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
      if (obstacle) return emptyRun(check, "not_run", obstacle);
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
  if (ending === "exited" && exitCode === 0) return { ...emptyRun(check, "passed"), ms };
  if (ending === "aborted" || (ending === "timeout" && isOver(limit))) return { ...emptyRun(check, "not_run"), ms };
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

export function emptyRun(check: Check, status: CheckRun["status"], output = ""): CheckRun {
  return { check, status, ms: 0, output, rewrote: [] };
}

function listOf(paths: string[]): string {
  return paths.slice(0, 3).map(inCode).join(", ") + (paths.length > 3 ? " and more" : "");
}
