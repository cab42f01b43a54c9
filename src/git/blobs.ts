import { GitError } from "./command.ts";
import type { Repository, TreeEntry } from "./types.ts";

/** Whether the entry is a file or a link, as opposed to a submodule or nothing. */
export function hasBlob({ mode }: TreeEntry): boolean {
  return mode.startsWith("10") || mode.startsWith("12");
}

export function blobIds(entries: TreeEntry[]): string[] {
  return entries.filter(hasBlob).map(({ id }) => id);
}

/** The lines of a tree's files that hold any of these texts, each with some that follow it. All text is Latin-1. */
export async function linesWith(
  repo: Repository,
  treeish: string,
  texts: string[],
  following: number,
  ...pathspecs: string[]
): Promise<string> {
  const plain = ["--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules", "-h", "--text"];
  const args = [
    "grep",
    ...plain,
    `--after-context=${following}`,
    "--fixed-strings",
    "-f",
    "-",
    treeish,
    "--",
    ...pathspecs,
  ];
  const input = Buffer.from(`${texts.join("\n")}\n`, "latin1");
  const lines = await repo.gitBytes(args, { input }).catch((error: unknown) => {
    // Nothing matches, or a partial clone lacks some files.
    if (error instanceof GitError) return error.stdout;
    throw error;
  });
  return lines.toString("latin1");
}

/** The bytes that these blobs hold together. */
export async function sizeOfBlobs(repo: Repository, ids: string[]): Promise<number> {
  if (ids.length === 0) return 0;
  const sizes = await repo.git(["cat-file", "--batch-check=%(objectsize)"], { input: `${ids.join("\n")}\n` });
  return sizes.split("\n").reduce((sum, size) => sum + Number(size), 0);
}

export async function readBlobs(repo: Repository, ids: string[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (ids.length === 0) return blobs;
  const reply = await repo.gitBytes(["cat-file", "--batch"], { input: `${ids.join("\n")}\n` });
  for (let at = 0; at < reply.length;) {
    const end = reply.indexOf("\n", at);
    const [id = "", , size] = reply.toString("latin1", at, end).split(" ");
    at = end + 1;
    if (size === undefined) continue;
    blobs.set(id, reply.subarray(at, at + Number(size)));
    at += Number(size) + 1;
  }
  return blobs;
}

export function writeBlob(repo: Repository, bytes: Uint8Array): Promise<string> {
  return repo.git(["hash-object", "-w", "--no-filters", "--stdin"], { input: bytes });
}
