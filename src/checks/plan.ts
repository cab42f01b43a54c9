import { posix } from "node:path";
import picomatch from "picomatch";
import type { TreeFiles } from "../git/types.ts";
import { detectProjects } from "./manifests.ts";
import type { Check, CheckJob, CheckPlan, PlanOptions, Project, SetupStep, Tool } from "./types.ts";

/** What proves a change to these files. It runs nothing. */
export async function planChecks(files: TreeFiles, options: PlanOptions): Promise<CheckPlan> {
  const cwd = posix.join(options.workingDirectory, ".").replace(/\/$/, "");
  const setsUp = options.setup === "auto" && options.sandbox;
  const projects = options.checks === "auto" || setsUp ? await detectProjects(files, cwd, setsUp) : [];
  const jobOf = (id: string, source: string, used: Project[], checks: string[]): CheckJob => {
    const step = (run: string): Omit<Check, "role" | "kind"> => ({ job: id, name: run, run, cwd, source });
    const install = setsUp ? used.flatMap((project) => project.install) : [];
    return {
      id,
      steps: [
        ...install.map((run): SetupStep => ({ ...step(run), role: "setup", perTree: false })),
        ...checks.map((run): Check => ({
          ...step(run),
          role: "check",
          kind: /\b(build|all)\b/.test(run) && !/test/.test(run) ? "build" : "test",
        })),
      ],
      toolchains: Object.fromEntries(used.flatMap(({ tool }) => TOOLCHAINS[tool]).map((name) => [name, ""])),
    };
  };
  const jobs =
    options.checks === "auto"
      ? projects.map((project) => jobOf(project.tool, "manifests", [project], project.checks))
      : [jobOf("checks", options.policyFile, projects, options.checks)];
  return { jobs: jobs.filter(({ steps }) => steps.length > 0), skipped: [], notices: [] };
}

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

/** The jobs that a change to these paths would start. Without a change, no path filter applies. */
export function jobsFor({ jobs }: CheckPlan, changedPaths: string[]): CheckJob[] {
  return jobs.filter(({ filter }) => {
    if (!filter || changedPaths.length === 0) return true;
    const { paths, ignore = [] } = filter;
    return changedPaths.some(
      (path) =>
        (!paths || picomatch.isMatch(path, paths, { dot: true })) && !picomatch.isMatch(path, ignore, { dot: true }),
    );
  });
}

export function checksOf(jobs: CheckJob[]): Check[] {
  return jobs.flatMap(({ steps }) => steps.filter((step) => step.role === "check"));
}
