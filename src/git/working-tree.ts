import { randomUUID } from "node:crypto";
import { cpSync, existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { decodePath, joinNul } from "../paths.ts";
import { hasBlob } from "./blobs.ts";
import { runGit } from "./command.ts";
import { fileAbove, filesBelow, replaceFiles, statOf } from "./replace-files.ts";
import { statusArgs, uneditedCrlfFiles } from "./status.ts";
import { commitTree, diffEntries, withEntries } from "./trees.ts";
import type { Repository } from "./types.ts";

type Git = (args: string[], input?: Buffer) => Promise<string>;

/** The working tree as it stands, uncommitted and untracked files included, as a commit in errand's own repository. */
export function snapshotWorkingTree(
  repo: Repository,
  keepOut: (untrackedPath: string) => boolean = () => false,
): Promise<{ commit: string; tree: string }> {
  return withPrivateIndex(repo, async (git, index) => {
    const own = join(repo.checkoutGitDir, "index");
    // The time matters: git distrusts entries that are as new as their index.
    if (existsSync(own)) cpSync(own, index, { preserveTimestamps: true });
    const status = await git(statusArgs("dirty"));
    const paths = [...status.matchAll(/(..) ([^\0]*)\0/g)]
      // An untracked name that ends in a slash is another repository.
      .filter(([, state, path = ""]) => state !== "??" || !(path.endsWith("/") || keepOut(path)))
      .map(([, , path = ""]) => path);
    if (repo.head && repo.headTree && paths.length === 0) return { commit: repo.head, tree: repo.headTree };
    const tree = await treeWithFiles(git, paths);
    return { commit: await commitTree(repo, tree, repo.head ? [repo.head] : [], "Uncommitted work"), tree };
  });
}

/**
 * Makes a change in the user's files, without using their index. A path is skipped when it no longer holds what `from`
 * says, or when a file outside the change is in its way. If this throws, no file has changed.
 */
export async function applyToWorkingTree(
  repo: Repository,
  from: string,
  to: string,
): Promise<{ applied: string[]; skipped: string[] }> {
  const changes = await diffEntries(repo, from, to);
  const paths = changes.map(({ path }) => path);
  if (paths.length === 0) return { applied: [], skipped: [] };
  const { root } = repo;
  return withPrivateIndex(repo, async (git, index) => {
    await git(["read-tree", from]);
    // Git refuses to look at a folder, or below a file or a link.
    const readable = paths.filter((path) => !fileAbove(root, path) && !statOf(root, path)?.isDirectory());
    const unedited = await uneditedCrlfFiles(git, { root, scratch: `${index}-files` }, readable);
    const now = await treeWithFiles(
      git,
      readable.filter((path) => !unedited.has(path)),
    );
    const [edited, pending] = await Promise.all([differing(repo, from, now), differing(repo, now, to)]);
    if (pending.size === 0) return { applied: paths, skipped: [] };

    const skipped = new Set(paths.filter((path) => edited.has(path) && pending.has(path)));
    const rest = changes.map(({ after }) => after).filter(({ path }) => !skipped.has(path));
    const removed = new Set(rest.filter((entry) => !hasBlob(entry)).map(({ path }) => path));
    for (const { path } of rest.filter(hasBlob)) {
      const above = fileAbove(root, path);
      const inTheWay = above ? [above] : filesBelow(root, path);
      if (inTheWay.every((other) => removed.has(other))) continue;
      // The files that would have made room stay too.
      for (const other of [path, ...inTheWay]) skipped.add(other);
    }

    const entries = rest.filter(({ path }) => !skipped.has(path));
    const written = entries.filter(hasBlob).map(({ path }) => path);
    const deleted = readable.filter((path) => removed.has(path) && !skipped.has(path));
    await git(["read-tree", await withEntries(repo, now, entries)]);
    await replaceFiles(root, { written, deleted }, async (folder) => {
      // Git prefers the working tree's attributes to the index's, so changed ones need an empty working tree.
      const command = entries.some(({ path }) => basename(path) === ".gitattributes")
        ? [`--git-dir=${repo.checkoutGitDir}`, `--work-tree=${folder}`, "checkout-index"]
        : ["checkout-index", `--prefix=${folder}/`];
      await git([...command, "-z", "--stdin"], joinNul(written));
    });
    return { applied: entries.map(({ path }) => path), skipped: paths.filter((path) => skipped.has(path)) };
  });
}

/** Git with the checkout's own line-ending, ignore and filter settings, but with errand's index and objects. */
async function withPrivateIndex<T>(repo: Repository, use: (git: Git, index: string) => Promise<T>): Promise<T> {
  const index = join(repo.gitDir, `index-${randomUUID()}`);
  const env = { GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: join(repo.gitDir, "objects") };
  const settings = ["safe.directory=*", "core.splitIndex=false", "core.safecrlf=false", "submodule.recurse=false"];
  const git: Git = async (args, input) =>
    decodePath(
      await runGit([...settings.flatMap((setting) => ["-c", setting]), ...args], { cwd: repo.root, env, input }),
    );
  try {
    return await use(git, index);
  } finally {
    rmSync(index, { force: true });
  }
}

async function treeWithFiles(git: Git, paths: string[]): Promise<string> {
  await git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], joinNul(paths));
  return (await git(["write-tree", "--missing-ok"])).trim();
}

async function differing(repo: Repository, from: string, to: string): Promise<Set<string>> {
  return new Set((await diffEntries(repo, from, to)).map(({ path }) => path));
}
