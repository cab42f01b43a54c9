import { copyFileSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { joinNul, splitNul } from "../../paths.ts";
import { blobId, contentOf, onDisk, statOf } from "../disk.ts";
import { writeGitDir } from "../git-dir.ts";
import type { Layout } from "../protocol.ts";
import type { Git } from "./git.ts";

/** Makes the tracked files those of the layout's tree, and gives the model its git directories. Gives warnings. */
export function prepare(git: Git, root: string, layout: Layout): Promise<string[]> {
  writeGitDir(git.dir, layout.git);
  return { checkout: prepareOwnCheckout, copy: prepareCopy }[layout.kind](git, root, layout);
}

async function prepareOwnCheckout(git: Git, root: string, layout: Layout): Promise<string[]> {
  const warnings = await checkOut(git, layout, () => backUp(git, root, layout));
  await setSkipWorktree(git, layout.locallyEdited, false);
  return warnings;
}

async function prepareCopy(git: Git, root: string, layout: Layout): Promise<string[]> {
  // This comes before the checkout, which may turn a folder into a link or add a tracked file with a hidden name.
  for (const path of layout.hidden) remove(root, path);
  for (const { path, git: seed } of layout.nested) {
    if (seed) writeGitDir(join(root, path, ".git"), seed);
    else remove(root, `${path}/.git`);
  }
  await checkOut(git, layout);
  await fillSparseCheckout(git, layout);
  // Otherwise git would take the hidden files for deleted ones.
  await setSkipWorktree(git, layout.hiddenTracked, true);
  for (const path of layout.hiddenTracked) remove(root, path);
  const config = `${layout.git.files.config}[core]\n\tsparseCheckout = false\n`;
  writeGitDir(join(root, ".git"), { files: { ...layout.git.files, config }, indexDir: git.dir });
  await setSkipWorktree(git, layout.locallyEdited, false);
  return [];
}

/** Builds the worker's git directory again, without touching a file, after a command has damaged it. */
export async function repair(git: Git, layout: Layout): Promise<void> {
  writeGitDir(git.dir, layout.git);
  await git(["read-tree", "--reset", layout.tree]);
  await setSkipWorktree(git, layout.locallyEdited, false);
  await setSkipWorktree(git, layout.hiddenTracked, true);
}

/** `keepDirty` is called before dirty files are overwritten, and gives warnings. */
async function checkOut(git: Git, layout: Layout, keepDirty?: () => Promise<string[]>): Promise<string[]> {
  const { dirty, commit, current, tree } = layout;
  if (current === tree) return [];
  // Once the index matches these files, git rewrites only those that differ, so builds stay up to date.
  if (dirty.length > 0) {
    await setSkipWorktree(git, layout.replacedLocalEdits, false);
    const args = ["update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin"];
    // If this fails, git rewrites all of them, with the same result.
    await git(args, { input: joinNul(dirty) }).catch(() => {});
  }
  const warnings = keepDirty && dirty.length > 0 ? await keepDirty() : [];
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

/** Checks must see the whole tree, as they do in CI. Only the files that a partial clone never fetched stay absent. */
async function fillSparseCheckout(git: Git, { isSparse, locallyEdited }: Layout): Promise<void> {
  if (!isSparse) return;
  const skipped = splitNul(await git(["ls-files", "-t", "-s", "-z"])).flatMap((line) => {
    const [, id = "", path = ""] = /^S 1[02]\d+ (\w+) \d\t(.*)/s.exec(line) ?? [];
    return id && !locallyEdited.includes(path) ? [{ id, path }] : [];
  });
  const input = skipped.map(({ id }) => `${id}\n`).join("");
  const present = new Set((await git(["cat-file", "--batch-check=%(objectname)"], { input })).toString().split("\n"));
  const paths = skipped.filter(({ id }) => present.has(id)).map(({ path }) => path);
  await setSkipWorktree(git, paths, false);
  await git(["checkout-index", "-f", "-u", "-z", "--stdin"], { input: joinNul(paths) });
}

/** Keeps the uncommitted files that working in place is about to overwrite. */
async function backUp(git: Git, root: string, { dirty, tree, backupDir }: Layout): Promise<string[]> {
  const fields = splitNul(await git(["diff-index", "-z", tree]));
  const idInTree = new Map(fields.flatMap((field, at) => (at % 2 ? [[field, fields[at - 1]?.split(" ")[2]]] : [])));
  let count = 0;
  for (const path of dirty.filter((one) => idInTree.has(one))) {
    const content = contentOf(root, path);
    if (!content || blobId(content, tree) === idInTree.get(path)) continue;
    mkdirSync(onDisk(backupDir, dirname(path)), { recursive: true });
    remove(backupDir, path);
    if (statOf(root, path)?.isSymbolicLink()) symlinkSync(content, onDisk(backupDir, path));
    else copyFileSync(onDisk(root, path), onDisk(backupDir, path));
    count++;
  }
  if (count === 0) return [];
  return [`Uncommitted edits to ${count} file(s) were not part of the starting tree. They are kept in ${backupDir}.`];
}

async function setSkipWorktree(git: Git, paths: string[], isOn: boolean): Promise<void> {
  if (paths.length === 0) return;
  const flag = isOn ? "--skip-worktree" : "--no-skip-worktree";
  await git(["update-index", flag, "-z", "--stdin"], { input: joinNul(paths) });
}

function remove(root: string, path: string): void {
  rmSync(onDisk(root, path), { recursive: true, force: true });
}
