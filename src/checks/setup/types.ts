import type { Environment } from "../job.ts";
import type { SetupStep } from "../types.ts";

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
