import { join } from "node:path";
import { loadState, saveState } from "../state-file.ts";
import type { RunSetup } from "./types.ts";

/** What never changes during a run. With the transcript and the workspace's files, it is enough to deliver. */
export type Checkpoint = Pick<RunSetup, "start" | "policy" | "sandbox" | "workingDirectory"> & { checks: string[] };

export function saveCheckpoint({ repo, start, policy, sandbox, workingDirectory }: RunSetup, checks: string[]): void {
  const checkpoint: Checkpoint = { start, policy, sandbox, workingDirectory, checks };
  saveState(checkpointPath(repo.stateDir), checkpoint);
}

export function loadCheckpoint(stateDir: string): Checkpoint | undefined {
  return loadState(checkpointPath(stateDir));
}

function checkpointPath(stateDir: string): string {
  return join(stateDir, "checkpoint.json");
}
