import { randomUUID } from "node:crypto";
import { cpSync, existsSync, lstatSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { GitError, runGit } from "./command.ts";
import { statusArgs } from "./status.ts";
import { commitTree, diffEntries, withEntries } from "./trees.ts";
import type { Repository } from "./types.ts";

type Git = (args: string[], input?: string) => Promise<string>;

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

/** Makes a change in the user's files. It skips any that no longer hold what `from` says, and never uses their index. */
export async function applyToWorkingTree(
  repo: Repository,
  from: string,
  to: string,
): Promise<{ applied: string[]; skipped: string[] }> {
  const changes = await diffEntries(repo, from, to);
  const paths = changes.map(({ path }) => path);
  if (paths.length === 0) return { applied: [], skipped: [] };
  return withPrivateIndex(repo, async (git) => {
    await git(["read-tree", from]);
    const now = await treeWithFiles(
      git,
      paths.filter((path) => canHoldFile(repo.root, path)),
    );
    const [edited, pending] = await Promise.all([differing(repo, from, now), differing(repo, now, to)]);
    const skipped = new Set(paths.filter((path) => edited.has(path) && pending.has(path)));
    const entries = changes.filter(({ path }) => !skipped.has(path)).map(({ after }) => after);
    try {
      await git([
        "-c",
        "core.sparseCheckout=false",
        "read-tree",
        "-m",
        "-u",
        now,
        await withEntries(repo, now, entries),
      ]);
    } catch (error) {
      // Git checks every path before it writes any, and refuses when a file of the user's is in the way.
      if (error instanceof GitError && /would be (overwritten|removed)|would lose|not uptodate/.test(error.message)) {
        return { applied: [], skipped: paths };
      }
      throw error;
    }
    return { applied: entries.map(({ path }) => path), skipped: [...skipped] };
  });
}

/** Git with the checkout's own line-ending, ignore and filter settings, but with errand's index and objects. */
async function withPrivateIndex<T>(repo: Repository, use: (git: Git, index: string) => Promise<T>): Promise<T> {
  const index = join(repo.gitDir, `index-${randomUUID()}`);
  const env = { GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: join(repo.gitDir, "objects") };
  const settings = ["safe.directory=*", "core.splitIndex=false", "core.safecrlf=false", "submodule.recurse=false"];
  const git: Git = async (args, input) =>
    (
      await runGit([...settings.flatMap((setting) => ["-c", setting]), ...args], { cwd: repo.root, env, input })
    ).toString();
  try {
    return await use(git, index);
  } finally {
    rmSync(index, { force: true });
  }
}

async function treeWithFiles(git: Git, paths: string[]): Promise<string> {
  const input = paths.map((path) => `${path}\0`).join("");
  await git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], input);
  return (await git(["write-tree", "--missing-ok"])).trim();
}

async function differing(repo: Repository, from: string, to: string): Promise<Set<string>> {
  return new Set((await diffEntries(repo, from, to)).map(({ path }) => path));
}

/** Git refuses to look at a folder, or at a path below a file or a link. */
function canHoldFile(root: string, path: string): boolean {
  const parents = [];
  for (let parent = dirname(path); parent !== "."; parent = dirname(parent)) parents.unshift(parent);
  const isFolder = (name: string): boolean | undefined =>
    lstatSync(join(root, name), { throwIfNoEntry: false })?.isDirectory();
  return parents.every((parent) => isFolder(parent) !== false) && !isFolder(path);
}
