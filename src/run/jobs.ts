import type { Clock } from "../agent/types.ts";
import type { Tool } from "../tools/tool.ts";
import type { RunContext } from "./context.ts";
import type { Ending } from "./ending.ts";
import { fixJob } from "./fix.ts";
import { reviewJob } from "./review/review.ts";
import { triageJob } from "./triage.ts";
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

export const JOBS: Record<JobName, JobDefinition> = { fix: fixJob, review: reviewJob, triage: triageJob };

/** The other jobs only report, so whatever their model writes is thrown away. */
export function changesFiles(name: JobName = "fix"): boolean {
  return name === "fix";
}
