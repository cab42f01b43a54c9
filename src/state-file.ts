import { existsSync, mkdtempSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";

/** Where the command line keeps what outlasts a run. */
export function userStateFolder({ XDG_STATE_HOME: base = "" }: NodeJS.ProcessEnv = process.env): string {
  return join(isAbsolute(base) ? base : join(homedir(), ".local/state"), "errand");
}

/** Gives its real path, since on macOS the temporary folder is behind a link. */
export function makeTempFolder(parent = tmpdir(), prefix = "errand-"): string {
  return realpathSync(mkdtempSync(join(parent, prefix)));
}

/**
 * Saves data for a later process, such as the post step. A kill leaves the old file or the new one, never part of one.
 * Only the same version of errand reads it, so it names none.
 */
export function saveState(file: string, state: unknown): void {
  writeFileSync(`${file}.new`, JSON.stringify(state), { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

export function loadState<State>(file: string): State | undefined {
  return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as State) : undefined;
}
