import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { realPathOf, textOf } from "../disk.ts";
import { copyIndexes } from "../git-dir.ts";

/** What a workspace gets from a real git directory. It never gets the settings, which hold credentials, or the hooks. */
export interface GitData {
  /** Its object folder, and its alternates. */
  objects: string[];
  /** Holds a copy of its index. */
  indexDir: string;
  /** A commit, when HEAD is detached, as a submodule's is. */
  head?: string;
  shallow?: string;
}

export function readGitData(gitDir: string, commonDir: string, indexDir: string): GitData {
  mkdirSync(indexDir, { recursive: true });
  copyIndexes(gitDir, indexDir);
  const objects = new Set([realPathOf(join(commonDir, "objects")) ?? ""]);
  for (const folder of objects) {
    for (const line of textOf(join(folder, "info/alternates"))?.split("\n") ?? []) {
      if (line && !line.startsWith("#")) objects.add(realPathOf(resolve(folder, line)) ?? "");
    }
  }
  objects.delete("");
  return {
    objects: [...objects],
    indexDir,
    head: headOf(gitDir, commonDir),
    shallow: textOf(join(commonDir, "shallow")),
  };
}

/** Submodules that are checked out, at any depth, and the repositories among the untracked and ignored folders. */
export function findNested(root: string, outsideGit: string[], indexes: string): { path: string; gitData?: GitData }[] {
  const folders = outsideGit.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
  const isRepository = (path: string): boolean => existsSync(join(root, path, ".git"));
  const paths = new Set(["", ...folders.filter(isRepository)]);
  for (const parent of paths) {
    for (const [, name = ""] of textOf(join(root, parent, ".gitmodules"))?.matchAll(
      /^\s*path\s*=\s*"?(.*?)"?\s*$/gim,
    ) ?? []) {
      const path = join(parent, name, ".");
      // The repository wrote this file, so it may name any place.
      const isInside = !/^\.\.?(\/|$)/.test(path) && realPathOf(join(root, path)) === join(root, path);
      if (isInside && isRepository(path)) paths.add(path);
    }
  }
  paths.delete("");
  return [...paths].map((path, number) => {
    const gitDir = resolve(root, path, /^gitdir: (.*)/.exec(textOf(join(root, path, ".git")) ?? "")?.[1] ?? ".git");
    const commonDir = resolve(gitDir, textOf(join(gitDir, "commondir"))?.trim() ?? ".");
    const isComplete = existsSync(join(commonDir, "objects")) && headOf(gitDir, commonDir);
    return { path, gitData: isComplete ? readGitData(gitDir, commonDir, join(indexes, String(number))) : undefined };
  });
}

function headOf(gitDir: string, commonDir: string): string | undefined {
  const head = textOf(join(gitDir, "HEAD"))?.trim();
  if (!head?.startsWith("ref: ")) return head;
  const ref = head.slice("ref: ".length);
  const packed = (): string | undefined =>
    textOf(join(commonDir, "packed-refs"))
      ?.split("\n")
      .find((line) => line.endsWith(` ${ref}`));
  return (textOf(join(commonDir, ref)) ?? packed())?.split(/\s/)[0];
}
