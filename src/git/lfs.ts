import { createHash } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { messageOf } from "../errors.ts";
import { parentsOf } from "../paths.ts";
import { writeBlob } from "./blobs.ts";
import { PushError } from "./push.ts";
import type { Remote } from "./remote.ts";
import { attributeOf, diffEntries, readText, withEntries } from "./trees.ts";
import type { Repository, TreeEntry } from "./types.ts";

const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([\da-f]{64})\nsize \d+\n$/;
const MAX_POINTER_BYTES = 1024;
/** Git LFS leaves an empty file as it is. */
const EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

/**
 * Uploads the content of the tree's new Git LFS files, and gives the tree with pointers in their place. A pointer is
 * never pushed without its content: every later checkout would fail.
 */
export async function uploadLargeFiles(
  remote: Remote,
  { tree, parents }: { tree: string; parents: string[] },
  signal: AbortSignal,
): Promise<string> {
  const { repo } = remote;
  const files = await trackedByLfs(repo, tree, await newFiles(repo, tree, parents));
  if (files.length === 0) return tree;
  const refusal = (why: string): PushError =>
    new PushError(`Git LFS keeps ${files.map((file) => file.path).join(", ")}, and ${why}`, false);
  if (/^\s*(lfs)?(push)?url\s*=/im.test((await readText(repo, tree, ".lfsconfig")) ?? ""))
    throw refusal(".lfsconfig names a server for which errand has no credential.");

  const pointers = [];
  for (const file of files) pointers.push(await store(repo, file));
  const oids = pointers.map((pointer) => pointer.oid);
  if (!oids.every((oid) => existsSync(objectFile(repo, oid))))
    throw refusal("the change holds a pointer with no content.");
  try {
    await remote.git(["-c", "lfs.locksverify=false", "lfs", "push", "--object-id", remote.url, ...oids], { signal });
  } catch (error) {
    signal.throwIfAborted();
    const absent = messageOf(error).includes("is not a git command");
    throw refusal(absent ? "git-lfs is not installed on the runner." : `the upload failed: ${messageOf(error)}`);
  }
  return withEntries(repo, tree, pointers);
}

/** Regular files whose content no parent has: what a rename or a merge brings is on the server already. */
async function newFiles(repo: Repository, tree: string, parents: string[]): Promise<TreeEntry[]> {
  const [own = [], merged] = await Promise.all(parents.map((parent) => diffEntries(repo, parent, tree)));
  const old = new Set([EMPTY_BLOB, ...[...own, ...(merged ?? [])].map(({ before }) => before.id)]);
  const unlikeMerged = merged && new Set(merged.map(({ path }) => path));
  return own
    .map(({ after }) => after)
    .filter(({ mode, id, path }) => mode.startsWith("100") && !old.has(id) && (unlikeMerged?.has(path) ?? true));
}

async function trackedByLfs(repo: Repository, tree: string, files: TreeEntry[]): Promise<TreeEntry[]> {
  // Most repositories have no LFS rule, so the whole tree is read only when there is one.
  const folders = new Set([".", ...files.flatMap(({ path }) => parentsOf(path))]);
  const input = [...folders].map((folder) => `${tree}:${posix.join(folder, ".gitattributes")}\n`).join("");
  if (!(await repo.git(["cat-file", "--batch"], { input })).includes("filter=lfs")) return [];

  const filters = await attributeOf(
    repo,
    tree,
    "filter",
    files.map(({ path }) => path),
  );
  return files.filter((_, index) => filters[index] === "lfs");
}

/** Puts the file's content where git-lfs looks for it, unless the file is a pointer already. */
async function store(repo: Repository, file: TreeEntry): Promise<TreeEntry & { oid: string }> {
  const content = await repo.gitBytes(["cat-file", "blob", file.id]);
  const pointed = POINTER.exec(content.toString("utf8", 0, MAX_POINTER_BYTES))?.[1];
  if (pointed) return { ...file, oid: pointed };
  const oid = createHash("sha256").update(content).digest("hex");
  mkdirSync(dirname(objectFile(repo, oid)), { recursive: true });
  writeFileSync(objectFile(repo, oid), content);
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${content.length}\n`;
  return { ...file, oid, id: await writeBlob(repo, Buffer.from(pointer)) };
}

function objectFile(repo: Repository, oid: string): string {
  return join(repo.gitDir, "lfs/objects", oid.slice(0, 2), oid.slice(2, 4), oid);
}
