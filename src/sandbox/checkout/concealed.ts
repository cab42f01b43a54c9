import { type Dirent, readdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { hiddenBy } from "../../policy/paths.ts";
import { isCredentialFile, isSecretFile, isSettingsFile, withoutCredentials } from "../credentials.ts";
import { ifThere, textOf } from "../disk.ts";
import type { WorkspaceSettings } from "../types.ts";

/** Installers and compilers fill these. They are vast, and the keys in them are fixtures that tests need. */
const GENERATED =
  /(^|\/)(\.git|node_modules|site-packages|\.?venv|\.tox|\.nox|vendor|deps|Pods|target|_?build|dist|\.gradle|\.yarn|\.pnpm-store)\/$/;
const MOST_SEARCHED = 1000;

export interface Concealed {
  /** Files and folders of the checkout that commands must not see. */
  hidden: string[];
  /** What commands see instead of untracked settings files that hold credentials. */
  censored: Record<string, string>;
}

/** `strays` are the untracked and ignored paths. A relative entry in `expose` lifts the default for that path. */
export function findConcealed(root: string, strays: string[], { hide, expose }: WorkspaceSettings): Concealed {
  const isExposed = hiddenBy(expose.filter((path) => !isAbsolute(path) && !path.startsWith("~")));
  const paths = withContents(root, strays).filter((path) => !isExposed(path));
  const files = paths.filter((path) => !path.endsWith("/"));
  const folders = paths.filter((path) => path.endsWith("/") && isCredentialFile(path));
  const byDefault = [...folders.map((path) => path.slice(0, -1)), ...files.filter((path) => isSecretFile(root, path))];
  const hidden = new Set([...byDefault, ...(hide.length > 0 ? matching(root, "", hiddenBy(hide)) : [])]);

  const censored: Record<string, string> = {};
  for (const path of files.filter((one) => isSettingsFile(one) && !hidden.has(one))) {
    const text = textOf(join(root, path)) ?? "";
    if (withoutCredentials(text) !== text) censored[path] = withoutCredentials(text);
  }
  return { hidden: [...hidden], censored };
}

/** The paths and what the folders among them hold, the shallowest first. A generated folder shows only its top. */
function withContents(root: string, strays: string[]): string[] {
  const paths = [...strays];
  let searched = 0;
  for (const [index, path] of paths.entries()) {
    if (!path.endsWith("/") || (index >= strays.length && ++searched > MOST_SEARCHED)) continue;
    const isGenerated = GENERATED.test(path);
    for (const entry of entriesOf(root, path)) {
      if (entry.isFile() || entry.isSymbolicLink()) paths.push(path + entry.name);
      else if (entry.isDirectory() && !isGenerated) paths.push(`${path}${entry.name}/`);
    }
  }
  return paths;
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
