import { realpathSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { SetupError } from "../errors.ts";

/** Gives the folder as a plain path from the checkout's top. `name` is what the user called the setting. */
export function folderInside(root: string, folder: string, name: string): string {
  const absolute = resolve(root, folder);
  const isFolder = statSync(absolute, { throwIfNoEntry: false })?.isDirectory();
  const path = isFolder ? relative(root, realpathSync(absolute)) : undefined;
  if (path === undefined || path.split("/")[0] === "..") {
    throw new SetupError(`${name} must be a folder inside ${root}, and ${folder} is not.`);
  }
  return path || ".";
}
