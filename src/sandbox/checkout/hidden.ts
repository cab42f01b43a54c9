import { basename, isAbsolute } from "node:path";
import { hiddenBy } from "../../policy/paths.ts";
import { isFolder, isGenerated, onDisk, textOf, walk } from "../disk.ts";
import { isCredentialFile, isSecretFile, isSettingsFile, withoutCredentials } from "../credentials.ts";
import type { WorkspaceSettings } from "../types.ts";

const MAX_FOLDERS = 1000;
/** Bounds the delay before the first request. Later files, the deepest, are read only if their names suggest secrets. */
const MAX_FILES_READ = 2000;

export interface HiddenFiles {
  /** Files and folders of the checkout that commands must not see. */
  hidden: string[];
  /** What commands see instead of untracked settings files that hold credentials. */
  censored: Record<string, string>;
}

/** `outsideGit` are the untracked and ignored paths. A relative entry in `expose` lifts the default for that path. */
export function findHiddenFiles(root: string, outsideGit: string[], { hide, expose }: WorkspaceSettings): HiddenFiles {
  const isExposed = hiddenBy(expose.filter((path) => !isAbsolute(path) && !path.startsWith("~")));
  const paths = withContents(root, outsideGit).filter((path) => !isExposed(path));
  const files = paths.filter((path) => !isFolder(path));
  const folders = paths.filter((path) => isFolder(path) && isCredentialFile(path)).map((path) => path.slice(0, -1));
  const secrets = files.filter((path, index) => isSecretFile(root, path, index < MAX_FILES_READ && !isGenerated(path)));
  const everything = hide.length > 0 ? walk(root, [""], (folder) => basename(folder) !== ".git") : [];
  const listed = everything
    .filter((path) => path && !isFolder(path) && basename(path) !== ".git")
    .filter(hiddenBy(hide));
  const hidden = new Set([...folders, ...secrets, ...listed]);

  const censored: Record<string, string> = {};
  for (const path of files.filter((one) => isSettingsFile(one) && !hidden.has(one))) {
    const text = textOf(onDisk(root, path)) ?? "";
    if (withoutCredentials(text) !== text) censored[path] = withoutCredentials(text);
  }
  return { hidden: [...hidden], censored };
}

/** Of a generated folder, only the top is searched. */
function withContents(root: string, outsideGit: string[]): string[] {
  const listed = new Set(outsideGit);
  let entered = 0;
  return walk(
    root,
    outsideGit,
    (folder) => listed.has(folder) || (!isGenerated(folder.slice(0, -1)) && ++entered <= MAX_FOLDERS),
  );
}
