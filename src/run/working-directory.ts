import { realpathSync, statSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import { SetupError } from "../errors.ts";

/** The folder's path from `root`, which it must be inside. `name` is the flag or input that gave it. */
export function folderInside(root: string, given: string, name: string): string {
  const folder = resolve(root, given);
  const path = statSync(folder, { throwIfNoEntry: false })?.isDirectory()
    ? relative(root, realpathSync(folder))
    : undefined;
  if (path === undefined || path.split("/")[0] === ".." || isAbsolute(path)) {
    throw new SetupError(`${name} must be a folder inside ${root}, and ${folder} is not.`);
  }
  return path || ".";
}
