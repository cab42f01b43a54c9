import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";

/**
 * Saves data for the post step. A kill leaves the old file or the new one, never part of one. Only the same build of
 * errand reads it, within the same job, so it carries no version.
 */
export function saveState(file: string, state: unknown): void {
  writeFileSync(`${file}.new`, JSON.stringify(state), { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

export function loadState<State>(file: string): State | undefined {
  return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as State) : undefined;
}
