import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { tryOrUndefined } from "../../errors.ts";
import type { Repository } from "../../git/types.ts";
import { decodePath } from "../../paths.ts";
import { realPathOf, textOf } from "../disk.ts";
import { copyIndexes } from "../git-dir.ts";

/** Without these, files that were merely touched would count as changed. */
const COPIED_SETTINGS =
  /^(core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|sparsecheckout(cone)?)|filter\..+\.(clean|smudge|process))$/;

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

/** How the job's git turns files into blobs and back. */
export interface GitSettings {
  /** Lines of a git config file. */
  config: string;
  /** Files of `.git/info`, with the user's own ignore rules joined in. */
  info: { exclude: string; attributes: string; "sparse-checkout": string };
  isSparse: boolean;
  /** Required filters but LFS. One that encrypts has its key in the real git directory. */
  unavailableFilters: string[];
}

/** `listing` is the output of `git config --list -z`. */
export function gitSettingsOf(listing: string, repo: Repository): GitSettings {
  const all = new Map(
    [...listing.matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g)].map(([, key = "", value = "true"]) => [key, value]),
  );
  const isOn = (key: string): boolean => /^(true|yes|on|1)$/i.test(all.get(key) ?? "");
  const unavailableFilters = [...all.keys()]
    .flatMap((key) => (isOn(key) && /^filter\.(.+)\.required$/.exec(key)?.[1]) || [])
    .filter((name) => name !== "lfs");
  const config = [...all]
    .filter(
      ([key]) => COPIED_SETTINGS.test(key) && !unavailableFilters.some((name) => key.startsWith(`filter.${name}.`)),
    )
    .map(([key, value]) => configLine(key, value))
    .join("");

  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git/ignore");
  const usersRules = patternsIn(
    resolve(repo.root, all.get("core.excludesfile")?.replace(/^~(?=\/)/, homedir()) ?? usual),
  );
  const ownFile = (gitDir: string, name: string): string => patternsIn(join(gitDir, "info", name)) ?? "";
  const info = {
    exclude: `${usersRules ?? ""}\n${ownFile(repo.checkoutCommonDir, "exclude")}\n`,
    attributes: ownFile(repo.checkoutCommonDir, "attributes"),
    "sparse-checkout": ownFile(repo.checkoutGitDir, "sparse-checkout"),
  };
  return { config, info, isSparse: isOn("core.sparsecheckout"), unavailableFilters };
}

/** These files hold paths, which need not be UTF-8. */
function patternsIn(file: string): string | undefined {
  return tryOrUndefined(() => decodePath(readFileSync(file)));
}

function configLine(key: string, value: string): string {
  const [, section, subsection, name] = /^([^.]+)\.(?:(.+)\.)?([^.]+)$/.exec(key) ?? [];
  return `[${section}${subsection ? ` ${JSON.stringify(subsection)}` : ""}]\n\t${name} = ${JSON.stringify(value)}\n`;
}
