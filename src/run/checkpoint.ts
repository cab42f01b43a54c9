import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { WorkspaceSettings } from "../workspace/types.ts";
import type { RunSetup } from "./types.ts";

/** What never changes during a run. With the transcript and the workspace's files, it is enough to deliver. */
export type Checkpoint = Pick<RunSetup, "start" | "policy" | "sandbox" | "workingDirectory"> & { checks: string[] };

export function saveCheckpoint({ repo, start, policy, sandbox, workingDirectory }: RunSetup, checks: string[]): void {
  const file = checkpointPath(repo.stateDir);
  const checkpoint: Checkpoint = { start, policy, sandbox, workingDirectory, checks };
  writeFileSync(`${file}.new`, JSON.stringify(checkpoint), { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

/** Only the same build of errand reads it, within the same job, so it carries no version. */
export function loadCheckpoint(stateDir: string): Checkpoint | undefined {
  const file = checkpointPath(stateDir);
  return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Checkpoint) : undefined;
}

export function workspaceSettings({
  policy,
  sandbox,
  workingDirectory,
}: Omit<Checkpoint, "checks" | "start">): WorkspaceSettings {
  const { files, env, network } = policy;
  return { sandbox, workingDirectory, hide: files.hide, expose: files.expose, env, network };
}

function checkpointPath(stateDir: string): string {
  return join(stateDir, "checkpoint.json");
}
