import { openRepository } from "../../src/git/repository.ts";
import { git, makeRepo, tempDir, writeFiles } from "../support/repo.ts";

/** A checkout of `files`, and a way to make further trees that leaves it as it is. */
export async function sampleRepository(files, ignoredFiles = {}) {
  const root = makeRepo(files);
  writeFiles(root, ignoredFiles);
  const base = git(root, "rev-parse", "HEAD");
  const side = tempDir();
  git(root, "worktree", "add", "-q", "--detach", side);
  const repo = await openRepository(root, tempDir());

  function treeWith(edits, from = base) {
    git(side, "read-tree", "--reset", "-u", from);
    writeFiles(side, edits);
    git(side, "add", "-A", "--force");
    return git(side, "write-tree");
  }
  return { repo, root, base, treeWith };
}

/** `TreeFiles` for `{path: content}`. */
export function treeFiles(files) {
  return { paths: Object.keys(files), read: async (path) => files[path] };
}

export const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
