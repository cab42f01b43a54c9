import { posix } from "node:path";
import type { TreeFiles } from "../git/types.ts";
import { FORGE_FOLDERS, isWorkflowFile } from "../paths.ts";
import { passesFilter } from "../policy/glob.ts";
import { once } from "./documents.ts";
import { detectProjects } from "./manifests.ts";
import type { Check, CheckJob, CheckKind, CheckPlan, PlanOptions, Project, SetupStep, Tool } from "./types.ts";
import { kindOfScript } from "./workflows/scripts.ts";

const TOOLCHAINS: Record<Tool, string[]> = {
  npm: ["node"],
  pnpm: ["node", "pnpm"],
  yarn: ["node", "yarn"],
  bun: ["bun"],
  pip: ["python"],
  uv: ["python", "uv"],
  poetry: ["python", "poetry"],
  hatch: ["python"],
  tox: ["python"],
  nox: ["python"],
  go: ["go"],
  cargo: ["rust"],
  maven: ["java"],
  gradle: ["java"],
  make: [],
};

/** The programs by which a script shows that it uses a toolchain. */
const PROGRAMS: Record<string, RegExp> = {
  node: /\b(npm|npx|pnpm|yarn|node)\b/,
  bun: /\bbunx?\b/,
  python: /\b(python3?|pytest|poetry|tox|nox|hatch)\b/,
  go: /\b(go|golangci-lint|staticcheck|gotestsum) /,
  rust: /\bcargo\b/,
};

/** Set-up that provides a tool, and none of the project's dependencies. */
const TOOL_INSTALL = /^(corepack|rustup|pipx|uv tool|(go|cargo) install|\S+ config|.* (-g|--global)\b).*$/;
const PLAIN_KINDS: CheckKind[] = ["test", "lint", "format", "types", "build"];

/** What proves a change to these files. It runs none of them. */
export async function planChecks(tree: TreeFiles, options: PlanOptions): Promise<CheckPlan> {
  // Every job asks for the same manifests, and each read starts git.
  const files = { paths: tree.paths, read: once((path) => tree.read(path)) };
  const plainProjects = once((folder) => detectProjects(files, folder));
  const cwd = posix.join(options.workingDirectory, ".").replace(/\/$/, "");
  const setsUp = options.setup === "auto" && options.sandbox;

  const plan: CheckPlan = { jobs: [], skipped: [], notices: [] };

  if (options.checks !== "auto") {
    const projects = setsUp ? await detectProjects(files, cwd, true) : [];
    const checks = await Promise.all(
      options.checks.map(async (run) => ({ run, kind: await kindOfScript(run, files, cwd) })),
    );
    if (projects.length + checks.length > 0) plan.jobs.push(jobOf("checks", options.policyFile, cwd, projects, checks));
    return plan;
  }

  const paths = workflowPaths(files, options.workflowFolder);
  if (paths.length > 0) {
    // GitHub's parser is large, and a repository with explicit checks has no use for it.
    const { readWorkflows } = await import("./workflows/jobs.ts");
    const found = await readWorkflows(files, paths, options);
    plan.notices = found.notices;
    plan.skipped = found.skipped;
    for (const job of found.jobs) {
      const steps = job.steps.filter((step) => {
        if (step.role === "setup") return setsUp;
        if (!covers(step, job, cwd, files)) return false;
        if (options.sandbox || PLAIN_KINDS.includes(step.kind)) return true;
        const reason = "Without the sandbox, only tests, lint, format, types and builds run.";
        plan.skipped.push({
          job: job.id,
          name: step.name,
          kind: step.kind,
          reason,
          source: step.source,
          filter: job.filter,
        });
        return false;
      });
      if (steps.some(({ role }) => role === "check"))
        plan.jobs.push(setsUp ? await withInstall({ ...job, steps }, plainProjects) : { ...job, steps });
    }
  }

  const found = checksOf(plan.jobs);
  if (found.some(({ kind }) => kind === "test")) return plan;
  for (const project of await detectProjects(files, cwd, setsUp)) {
    const checks = project.checks
      .map((run) => ({
        run,
        kind: /^(\S+ (run )?build|make all)\b/.test(run) ? ("build" as const) : ("test" as const),
      }))
      .filter(({ run, kind }) => kind === "build" || !found.some((check) => check.run === run));
    const id = plan.jobs.some((job) => job.id === project.tool) ? `${project.tool} (manifests)` : project.tool;
    const job = jobOf(id, "manifests", cwd, setsUp ? [project] : [], checks);
    if (found.length === 0 ? job.steps.length > 0 : checks.some(({ kind }) => kind === "test")) plan.jobs.push(job);
  }
  return plan;
}

/** A forge reads its own folder if there is one, and GitHub's otherwise. */
function workflowPaths(files: TreeFiles, only?: string): string[] {
  const paths = files.paths.filter(isWorkflowFile);
  const folder = only ?? FORGE_FOLDERS.find((name) => paths.some((path) => path.startsWith(name)));
  return paths.filter((path) => folder && path.startsWith(folder));
}

function jobOf(
  id: string,
  source: string,
  cwd: string,
  installed: Project[],
  checks: { run: string; kind: CheckKind }[],
): CheckJob {
  const step = (run: string): Omit<Check, "role" | "kind"> => ({ job: id, name: run, run, cwd, source });
  return {
    id,
    steps: [
      ...installed
        .flatMap(({ install }) => install)
        .map((run): SetupStep => ({ ...step(run), role: "setup", perTree: false })),
      ...checks.map(({ run, kind }): Check => ({ ...step(run), role: "check", kind })),
    ],
    toolchains: Object.fromEntries(installed.flatMap(({ tool }) => TOOLCHAINS[tool]).map((name) => [name, ""])),
  };
}

/** A job that installs nothing, or leaves it to an action that errand does not know, gets the lock file's usual command. */
async function withInstall(job: CheckJob, projectsIn: (folder: string) => Promise<Project[]>): Promise<CheckJob> {
  const cwd = checksOf([job])[0]?.cwd ?? ".";
  const scripts = job.steps.map(({ run }) => run).join("\n");
  const installs = job.steps.some(
    (step) => step.role === "setup" && (!step.perTree || /\binstall\b/.test(step.run)) && !TOOL_INSTALL.test(step.run),
  );
  const used = (await projectsIn(cwd)).filter(({ tool, install }) => {
    const [toolchain = ""] = TOOLCHAINS[tool];
    // Go and Cargo would fetch as they build, when there is no network.
    if (tool === "go" || tool === "cargo" ? scripts.includes(install.join()) : installs) return false;
    if (toolchain === "python" && /\b(uvx?|pipx|tox|nox|hatch)\b/.test(scripts)) return false;
    return PROGRAMS[toolchain]?.test(scripts) || (toolchain in job.toolchains && /\bmake\b/.test(scripts));
  });
  const { steps, toolchains } = jobOf(job.id, "manifests", cwd, used, []);
  const at = job.steps.findIndex((step) => step.role === "check" || step.perTree);
  return { ...job, steps: job.steps.toSpliced(at, 0, ...steps), toolchains: { ...toolchains, ...job.toolchains } };
}

/** Whether a check runs in the working directory, beneath it or above it, and a change there would start it. */
function covers(check: Check, { filter }: CheckJob, folder: string, files: TreeFiles): boolean {
  if (folder === ".") return true;
  const moved =
    /(?:^cd|--prefix|--dir|--cwd|--directory|(?:make|pnpm|go) -C)[ =]["']?([\w./-]+)/m.exec(check.run)?.[1] ?? ".";
  const cwd = posix.join(check.cwd, moved, ".").replace(/\/$/, "");
  const isWithin = (inner: string, outer: string): boolean => outer === "." || `${inner}/`.startsWith(`${outer}/`);
  if (!isWithin(cwd, folder) && !isWithin(folder, cwd)) return false;
  return !filter || files.paths.some((path) => isWithin(path, folder) && passesFilter(path, filter));
}

/** The jobs that a change to these paths would start. Without a change, no path filter applies. */
export function jobsFor({ jobs }: CheckPlan, changedPaths: string[]): CheckJob[] {
  return jobs.filter((job) => isStarted(job, changedPaths));
}

/** Whether a change starts a job, or a check that is left to CI. */
export function isStarted({ filter }: Pick<CheckJob, "filter">, changedPaths: string[]): boolean {
  return !filter || changedPaths.length === 0 || changedPaths.some((path) => passesFilter(path, filter));
}

export function checksOf(jobs: CheckJob[]): Check[] {
  return jobs.flatMap(({ steps }) => steps.filter((step) => step.role === "check"));
}
