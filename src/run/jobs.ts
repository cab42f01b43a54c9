import type { Clock } from "../agent/types.ts";
import type { Tool } from "../tools/tool.ts";
import type { RunContext } from "./context.ts";
import type { Ending } from "./ending.ts";
import { fixJob } from "./fix.ts";
import type { JobName, Task } from "./types.ts";

/** What sets one job apart from the others. */
export interface JobDefinition {
  /** The start of the system prompt. `checks` are the repository's, as commands. */
  prompt(checks: string[]): string;
  /** The tool that ends the work. */
  finish: Tool;
  /** Tools beyond the usual ones, made once for each session. `context` is ready by the time that one is called. */
  tools?(context: () => RunContext): Tool[];
  run(context: RunContext, task: Task, clock: Clock): Promise<Ending>;
}

/** Most runs are fixes, so the other jobs are loaded only when they are needed. */
const JOBS: Record<JobName, () => Promise<JobDefinition>> = {
  fix: async () => fixJob,
  review: async () => (await import("./review/review.ts")).reviewJob,
  triage: async () => (await import("./triage.ts")).triageJob,
};

export function loadJob(name: JobName = "fix"): Promise<JobDefinition> {
  return JOBS[name]();
}

/** The other jobs only report, so whatever their model writes is thrown away. */
export function changesFiles(name: JobName = "fix"): boolean {
  return name === "fix";
}
