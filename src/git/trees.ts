import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { joinNul, splitNul } from "../paths.ts";
import { blobIds, readBlobs } from "./blobs.ts";
import type { ChangedFile, Repository, TreeEntry, TreeFiles } from "./types.ts";

/** The mode of a path that a tree does not have. */
export const ABSENT = "000000";

export const BOT = { name: "github-actions[bot]", email: "41898282+github-actions[bot]@users.noreply.github.com" };

export async function treeOf(repo: Repository, commit: string): Promise<string> {
  if (commit === repo.head && repo.headTree) return repo.headTree;
  return repo.git(["rev-parse", "--verify", `${commit}^{tree}`]);
}

/** A commit as a place to start from or to test, with no change on it. */
export async function startAt(repo: Repository, commit: string): Promise<Record<"commit" | "base" | "tree", string>> {
  return { commit, base: commit, tree: await treeOf(repo, commit) };
}

export async function filesOf(repo: Repository, treeish: string): Promise<TreeFiles> {
  const paths = splitNul(await repo.git(["ls-tree", "-r", "-z", "--name-only", treeish]));
  const known = new Set(paths);
  // A listed path with more after it is a link to a folder.
  const isListed = (path: string): boolean =>
    known.has(path) || (path.includes("/") && isListed(path.slice(0, path.lastIndexOf("/"))));
  return { paths, read: async (path) => (isListed(path) ? readText(repo, treeish, path) : undefined) };
}

/** As `TreeFiles.read`, without listing the tree first. */
export async function readText(repo: Repository, treeish: string, path: string): Promise<string | undefined> {
  const reply = await repo.gitBytes(["cat-file", "--batch", "--follow-symlinks"], { input: `${treeish}:${path}\n` });
  const end = reply.indexOf("\n");
  return /^[\da-f]+ blob \d+$/.test(reply.toString("utf8", 0, end))
    ? new TextDecoder().decode(reply.subarray(end + 1, -1))
    : undefined;
}

/** Every path that differs, with its entry on each side. A rename is a deletion and an addition. */
export async function diffEntries(
  repo: Repository,
  from: string,
  to: string,
): Promise<{ path: string; before: TreeEntry; after: TreeEntry }[]> {
  if (from === to) return [];
  const raw = await repo.git(["diff-tree", "-r", "-z", "--no-renames", from, to]);
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0/g)].map(
    ([, oldMode = "", newMode = "", oldId = "", newId = "", path = ""]) => ({
      path,
      before: { path, mode: oldMode, id: oldId },
      after: { path, mode: newMode, id: newId },
    }),
  );
}

/** The difference as a reviewer would list it: renames found, lines counted. */
export async function changedFiles(repo: Repository, from: string, to: string): Promise<ChangedFile[]> {
  if (from === to) return [];
  const parts = splitNul(await repo.git(["diff-tree", "-r", "-z", "-M", "--raw", "--numstat", from, to])).values();
  const next = (): string => parts.next().value ?? "";
  const files: ChangedFile[] = [];
  let counted = 0;
  for (const part of parts) {
    if (part.startsWith(":")) {
      const letter = part.charAt(part.lastIndexOf(" ") + 1);
      if (letter === "R") files.push({ status: "renamed", from: next(), path: next() });
      else files.push({ status: letter === "A" ? "added" : letter === "D" ? "deleted" : "modified", path: next() });
      continue;
    }
    // The counts follow in the same order; a rename's two names come after its counts.
    const file = files[counted++];
    const [added, removed] = part.split("\t");
    if (file?.from !== undefined) Array.from({ length: 2 }, next);
    if (file && added !== "-") Object.assign(file, { added: Number(added), removed: Number(removed) });
  }
  return files;
}

/** A patch that `git apply` takes, binaries and modes included. */
export async function patchBetween(
  repo: Repository,
  from: string,
  to: string,
  { binary = true } = {},
): Promise<Buffer> {
  const options = ["-r", "-p", "-M", ...(binary ? ["--binary"] : [])];
  const diff = (quote: boolean): Promise<Buffer> =>
    repo.gitBytes(["-c", `core.quotePath=${quote}`, "diff-tree", ...options, from, to]);
  const patch = await diff(false);
  // Names read best as they are, but one that is not UTF-8 can be shown only with escapes.
  return isUtf8(patch) ? patch : diff(true);
}

/** The tree with these entries put in, or taken out where the mode is `000000`. */
export async function withEntries(repo: Repository, treeish: string, entries: TreeEntry[]): Promise<string> {
  if (entries.length === 0) return treeOf(repo, treeish);
  return withIndex(repo, treeish, async (env) => {
    const input = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`).join("");
    await repo.git(["update-index", "-z", "--index-info"], { env, input });
    // A partial clone lacks the blobs outside its sparse checkout.
    return repo.git(["write-tree", "--missing-ok"], { env });
  });
}

/** Reads the tree into a temporary index, which git uses when it is given `env`. */
export async function withIndex<T>(
  repo: Repository,
  treeish: string,
  use: (env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const env = { GIT_INDEX_FILE: join(repo.gitDir, `index-${randomUUID()}`) };
  try {
    await repo.git(["read-tree", treeish], { env });
    return await use(env);
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}

/** An attribute's value for each of these paths, by the tree's own `.gitattributes` files. */
export async function attributeOf(repo: Repository, treeish: string, name: string, paths: string[]): Promise<string[]> {
  const args = ["check-attr", "--cached", "--stdin", "-z", name];
  const answers = await withIndex(repo, treeish, (env) => repo.git(args, { env, input: joinNul(paths) }));
  return splitNul(answers).filter((_, index) => index % 3 === 2);
}

/** Commits as the bot, whatever the job's settings say. */
export function commitTree(repo: Repository, tree: string, parents: string[], message: string): Promise<string> {
  const env = {
    GIT_AUTHOR_NAME: BOT.name,
    GIT_AUTHOR_EMAIL: BOT.email,
    GIT_COMMITTER_NAME: BOT.name,
    GIT_COMMITTER_EMAIL: BOT.email,
  };
  const args = ["commit-tree", "--no-gpg-sign", tree, ...parents.flatMap((parent) => ["-p", parent])];
  return repo.git(args, { env, input: message });
}

/** The files of the tree that a partial clone never fetched. `folder` is relative to the root, or ".". */
export async function missingFiles(repo: Repository, tree: string, folder: string): Promise<TreeEntry[]> {
  const objects = await repo.git(["rev-list", "--objects", "--no-object-names", "--missing=print", tree]);
  const missing = new Set(objects.match(/(?<=^\?)\w+/gm));
  if (missing.size === 0) return [];
  const isInFolder = (path: string): boolean => folder === "." || path.startsWith(`${folder}/`);
  return (await blobsOf(repo, tree)).filter(({ id, path }) => missing.has(id) && isInFolder(path));
}

/** Every file and link of the tree. */
export async function blobsOf(repo: Repository, tree: string): Promise<TreeEntry[]> {
  const entries = (await repo.git(["ls-tree", "-r", "-z", tree])).matchAll(/(\d+) blob (\w+)\t([^\0]*)\0/g);
  return [...entries].map(([, mode = "", id = "", path = ""]) => ({ mode, id, path }));
}

/** A path that differs between two trees. The texts are there for regular files that were asked for. */
export interface Edit {
  path: string;
  before: TreeEntry;
  after: TreeEntry;
  oldText?: string;
  newText?: string;
}

export async function editsBetween(
  repo: Repository,
  from: string,
  to: string,
  wantsText: (path: string) => boolean,
): Promise<Edit[]> {
  const edits = await diffEntries(repo, from, to);
  const wanted = edits.filter(({ path }) => wantsText(path)).flatMap(({ before, after }) => [before, after]);
  const blobs = await readBlobs(repo, blobIds(wanted.filter(isRegular)));
  const textOf = (entry: TreeEntry): string | undefined =>
    isRegular(entry) && blobs.has(entry.id) ? new TextDecoder().decode(blobs.get(entry.id)) : undefined;
  return edits.map((edit) => ({ ...edit, oldText: textOf(edit.before), newText: textOf(edit.after) }));
}

function isRegular(entry: TreeEntry): boolean {
  return entry.mode.startsWith("100");
}

/** The path from the working directory, when it lies in there. */
export function inProject(path: string, workingDirectory: string): string {
  return path.startsWith(`${workingDirectory}/`) ? path.slice(workingDirectory.length + 1) : path;
}
