import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeGitDir } from "../git-dir.ts";
import type { Layout } from "../protocol.ts";
import { type Git, fields, joined } from "./git.ts";

/** Makes the tracked files those of the layout's tree, and gives the model its git directories. Gives warnings. */
export async function prepare(git: Git, root: string, layout: Layout): Promise<string[]> {
  writeGitDir(git.dir, layout.git);
  if (layout.inPlace) return checkOut(git, root, layout);

  // First, while every path is still the job's own: the tree may turn a folder into a link, or track a hidden name.
  for (const path of layout.hidden) remove(root, path);
  for (const { path, git: seed } of layout.nested) {
    if (seed) writeGitDir(join(root, path, ".git"), seed);
    else remove(root, `${path}/.git`);
  }
  await checkOut(git, root, layout);
  await markHidden(git, layout);
  for (const path of layout.hiddenTracked) remove(root, path);
  writeGitDir(join(root, ".git"), { ...layout.git, indexDir: git.dir });
  return [];
}

/** Builds the worker's git directory again, without touching a file, after a command has damaged it. */
export async function repair(git: Git, layout: Layout): Promise<void> {
  writeGitDir(git.dir, layout.git);
  await git(["read-tree", "--reset", layout.tree]);
  if (!layout.inPlace) await markHidden(git, layout);
}

async function checkOut(git: Git, root: string, layout: Layout): Promise<string[]> {
  const { adopted, commit, current, tree } = layout;
  if (current === tree) return [];
  // With these described as they are, git rewrites only files that differ, and builds stay up to date.
  if (adopted.length > 0) {
    const args = ["update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin"];
    // If one cannot be described, git takes them all to differ, which comes to the same files.
    await git(args, { input: joined(adopted) }).catch(() => {});
  }
  const warnings = layout.inPlace && adopted.length > 0 ? await rescue(git, root, layout) : [];
  // Given two trees, git looks only at the files that differ between them.
  await git(["read-tree", "--reset", "-u", ...(current ? [current] : []), tree]);
  if (layout.isSparse) {
    // What the change itself holds must be there, even outside the sparse patterns.
    const input = await git(["diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", commit, tree]);
    if (input.length > 0)
      await git(["checkout-index", "-f", "-u", "--ignore-skip-worktree-bits", "-z", "--stdin"], { input });
  }
  return warnings;
}

/** Keeps the uncommitted files that working in place is about to overwrite. */
async function rescue(git: Git, root: string, { adopted, tree, rescueDir }: Layout): Promise<string[]> {
  const differing = new Set(fields(await git(["diff-index", "-z", "--name-only", tree])));
  const paths = adopted.filter((path) => differing.has(path) && existsSync(join(root, path)));
  for (const path of paths)
    cpSync(join(root, path), join(rescueDir, path), { recursive: true, verbatimSymlinks: true });
  if (paths.length === 0) return [];
  return [
    `Uncommitted edits to ${paths.length} file(s) were not part of the starting tree. They are kept in ${rescueDir}.`,
  ];
}

/** So that git does not take a hidden file for a deleted one. */
async function markHidden(git: Git, { hiddenTracked }: Layout): Promise<void> {
  if (hiddenTracked.length === 0) return;
  await git(["update-index", "--skip-worktree", "-z", "--stdin"], { input: joined(hiddenTracked) });
}

function remove(root: string, path: string): void {
  rmSync(join(root, path), { recursive: true, force: true });
}
