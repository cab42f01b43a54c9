import { join } from "node:path";
import { messageOf } from "../../errors.ts";
import { filesOf } from "../../git/trees.ts";
import type { Repository } from "../../git/types.ts";
import { isListed } from "../../hosts.ts";
import type { Workspace, Workspaces } from "../../sandbox/types.ts";
import { loadState, saveState } from "../../state-file.ts";
import { CANNOT_DOWNLOAD, type Environment, firstLine, isOver, JobShell, type Limit, runsTests } from "../job.ts";
import type { CheckJob, CheckPlan, SetupStep } from "../types.ts";
import { installsIn } from "./commands.ts";
import { type Recipe, recipeFor, WHEELS } from "./recipe.ts";
import { TOOLS } from "./tools.ts";

/** What automatic set-up left for one CI job. */
export interface JobSetup extends Environment {
  /** The layer of files that the job's workspaces start from. Absent when it needed none. */
  layer?: string;
  /** The commit whose dependencies are installed. */
  installed: string;
  /** The steps that install them, to run again on a tree that asks for others. */
  installs: SetupStep[];
  /** The scripts of the steps that failed even with the network. They are not tried on each tree. */
  failed: string[];
}

/** Plain data. */
export interface SetupResult {
  /** By the job's id. */
  jobs: Record<string, JobSetup>;
  /** The hosts that set-up reached. */
  hosts: string[];
  /** One sentence for each step that failed. */
  failures: string[];
}

export interface SetupSettings extends Limit {
  repo: Repository;
  workspaces: Workspaces;
  /** A commit of the default branch, and the plan as that commit has it. Only its code runs with the network. */
  commit: string;
  plan: CheckPlan;
  /** The commit whose dependencies the job installed, if it installed any. */
  installed: string;
  /** The policy's `network.allow`. */
  allow: string[];
  stepTimeoutMs: number;
  onStep?(name: string): void;
}

/** Installs what the plan's jobs need, one job after another. A failure is noted, and the rest goes on. */
export async function setUp(settings: SetupSettings): Promise<SetupResult> {
  const { repo, commit, plan } = settings;
  const file = join(repo.stateDir, "setup.json");
  const saved = loadState<SetupResult>(file);
  if (saved) return saved;

  const context = { files: await filesOf(repo, commit), root: repo.root, env: process.env };
  const result: SetupResult = { jobs: {}, hosts: [], failures: [] };
  const built = new Map<string, Built>();
  const done: [CheckJob, Recipe, Built][] = [];
  // If time runs out, the tests matter most.
  for (const job of plan.jobs.toSorted((a, b) => Number(runsTests(b)) - Number(runsTests(a)))) {
    const recipe = await recipeFor(job, context);
    const key = JSON.stringify([recipe.steps.map((step) => ({ ...step, download: undefined })), recipe.path]);
    const layer = built.get(key) ?? (await build(settings, job, recipe, String(built.size), result));
    built.set(key, layer);
    done.push([job, recipe, layer]);
  }

  // Where the policy lets commands reach the registries, package managers may use them.
  const { allow } = settings;
  const isOnline = result.hosts.length > 0 ? result.hosts.some((host) => isListed(allow, host)) : allow.length > 0;
  for (const [job, recipe, { base, ...layer }] of done) {
    result.jobs[job.id] = {
      ...layer,
      env: { ...(base && !isOnline && offlineVariables(recipe, base)), ...layer.env },
      installed: recipe.isPreinstalled ? settings.installed : commit,
      installs: job.steps.flatMap((step) => reinstallsOf(step, layer.failed)),
    };
  }
  if (!settings.signal.aborted) saveState(file, result);
  return result;
}

/** `base` is what its workspace's commands started with. */
type Built = Omit<JobSetup, "installed" | "installs"> & { base?: Workspace["env"] };

async function build(
  settings: SetupSettings,
  job: CheckJob,
  recipe: Recipe,
  name: string,
  result: SetupResult,
): Promise<Built> {
  const { workspaces, commit } = settings;
  const bare: Built = { env: {}, path: recipe.path, failed: [] };
  const report = (failure: string): void => {
    if (!result.failures.includes(failure)) result.failures.push(failure);
  };
  if (recipe.steps.length === 0 || !workspaces.buildLayer || settings.signal.aborted) return bare;
  const outOfTime = "Set-up ran out of time, so some checks may lack their tools. Raise `limits.timeout`.";
  if (isOver(settings)) {
    report(outOfTime);
    return bare;
  }

  const ofJob = settings.plan.jobs.length > 1 ? `, for ${job.id}` : "";
  let built = bare;
  const install = async (workspace: Workspace): Promise<void> => {
    const env = setupVariables(recipe, workspace);
    const shell = new JobShell(
      workspace,
      { env, path: [join(workspace.temp, TOOLS), ...recipe.path] },
      settings.stepTimeoutMs,
    );
    const failed: string[] = [];
    for (const step of recipe.steps) {
      const label = step.name ?? step.download?.name;
      if (label && !isOver(settings)) settings.onStep?.(firstLine(label) + ofJob);
      const failure = isOver(settings) ? outOfTime : await shell.attempt(step, settings, step.name);
      if (!failure || settings.signal.aborted) continue;
      if (step.name) failed.push(step.perTree ?? step.run);
      if (isOver(settings)) report(outOfTime);
      else if (step.name) report(`In set-up, ${failure}. The run went on without it.`);
      else if (CANNOT_DOWNLOAD.test(failure))
        report(`Set-up could not download all that a check needs: ${failure}. If it cannot start, it is left to CI.`);
    }
    built = { ...(await shell.environment()), layer: name, failed, base: workspace.env };
  };
  try {
    const { hosts } = await workspaces.buildLayer(name, commit, install);
    result.hosts = [...new Set([...result.hosts, ...hosts])].sort();
    return built;
  } catch (error) {
    if (!settings.signal.aborted) report(`Set-up failed, and the run went on without it: ${messageOf(error)}`);
    return bare;
  }
}

/** What package managers need in a sandbox, where the checkout and the home folder are different file systems. */
function setupVariables({ text, steps }: Recipe, { env, temp }: Workspace): Record<string, string> {
  const store = env.npm_config_store_dir ?? `${env.HOME}/.local/share/pnpm/store`;
  const all = [text, ...steps.map(({ run }) => run)].join("\n");
  return {
    ...(/\bpnpm\b/.test(text) && { npm_config_store_dir: store, pnpm_config_store_dir: store }),
    ...(/\bnpm .*(-g|--global)\b/.test(all) && { npm_config_prefix: join(temp, TOOLS, "..") }),
    ...(/\buvx?\b/.test(all) && { UV_LINK_MODE: "copy", UV_TOOL_BIN_DIR: join(temp, TOOLS) }),
    ...(/\bpip3?\b/i.test(all) && { PIP_BREAK_SYSTEM_PACKAGES: "1", PIP_ROOT_USER_ACTION: "ignore" }),
    ...(/\bpipx\b/.test(all) && { PIPX_HOME: join(temp, "pipx"), PIPX_BIN_DIR: join(temp, TOOLS) }),
    ...(/\bgo install\b/.test(all) && !/GOPATH|go\/bin/.test(all) && { GOBIN: join(temp, TOOLS) }),
  };
}

/** These have package managers use what set-up downloaded, where they would ask the registry and fail. */
function offlineVariables({ text }: Recipe, env: Workspace["env"]): Record<string, string> {
  const modules = env.GOMODCACHE ?? `${env.GOPATH?.split(":")[0] ?? `${env.HOME}/go`}/pkg/mod`;
  return {
    ...(/\b(p?npm|p?npx)\b/.test(text) && { npm_config_offline: "true", pnpm_config_offline: "true" }),
    ...(/\b(uvx?|tox|nox|hatch)\b/.test(text) && { UV_OFFLINE: "1" }),
    ...(/\b(pip[3x]?|tox|nox|hatch)\b/.test(text) && { PIP_NO_INDEX: "1", PIP_FIND_LINKS: `${env.HOME}/${WHEELS}` }),
    ...(/\bcargo\b/.test(text) && { CARGO_NET_OFFLINE: "true" }),
    ...(/\bgo \w/.test(text) && { GOPROXY: `file://${modules}/cache/download`, GONOSUMDB: "*" }),
    ...(/\bmvnw?\b/.test(text) && { MAVEN_ARGS: "--offline" }),
  };
}

/** What a step contributes to installing other dependencies. One that runs on each tree anyway does so by itself. */
function reinstallsOf(step: CheckJob["steps"][number], failed: string[]): SetupStep[] {
  if (step.role === "check" || step.perTree || failed.includes(step.run)) return [];
  const isTask = /^(make |just |\S*\/)(install|bootstrap|deps)\b/.test(step.run);
  return isTask || installsIn(step.run).some((command) => !/ (-g|--global)\b/.test(command)) ? [step] : [];
}
