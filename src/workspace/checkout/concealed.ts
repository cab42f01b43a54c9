import { type Dirent, readdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { hiddenBy } from "../../policy/paths.ts";
import { isCredentialFile, isPrivateKey, isSettingsFile, withoutCredentials } from "../credentials.ts";
import { ifThere, textOf } from "../disk.ts";
import type { WorkspaceSettings } from "../types.ts";

export interface Concealed {
  /** Files and folders of the checkout that commands must not see. */
  hidden: string[];
  /** What commands see instead of untracked settings files that hold credentials. */
  censored: Record<string, string>;
}

/** `strays` are the untracked and ignored paths. A relative entry in `expose` lifts the default for that path. */
export function findConcealed(root: string, strays: string[], { hide, expose }: WorkspaceSettings): Concealed {
  const isExposed = hiddenBy(expose.filter((path) => !isAbsolute(path) && !path.startsWith("~")));
  // One level into an ignored folder is cheap, and reading all of node_modules is not.
  const files = strays
    .flatMap((path) =>
      path.endsWith("/")
        ? entriesOf(root, path).flatMap((one) => (one.isFile() || one.isSymbolicLink() ? path + one.name : []))
        : path,
    )
    .filter((path) => !isExposed(path));
  const folders = strays.filter((path) => path.endsWith("/") && isCredentialFile(path) && !isExposed(path));
  const read = (path: string): string | undefined => textOf(join(root, path));
  const byDefault = [
    ...folders.map((path) => path.slice(0, -1)),
    ...files.filter((path) => isCredentialFile(path) || isPrivateKey(path, read)),
  ];
  const hidden = new Set([...byDefault, ...(hide.length > 0 ? matching(root, "", hiddenBy(hide)) : [])]);

  const censored: Record<string, string> = {};
  for (const path of files.filter((one) => isSettingsFile(one) && !hidden.has(one))) {
    const text = read(path) ?? "";
    if (withoutCredentials(text) !== text) censored[path] = withoutCredentials(text);
  }
  return { hidden: [...hidden], censored };
}

function matching(root: string, folder: string, isHidden: (path: string) => boolean): string[] {
  return entriesOf(root, folder).flatMap((entry) => {
    const path = folder + entry.name;
    if (entry.name === ".git") return [];
    if (entry.isDirectory()) return matching(root, `${path}/`, isHidden);
    return isHidden(path) ? [path] : [];
  });
}

function entriesOf(root: string, folder: string): Dirent[] {
  return ifThere(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? [];
}
