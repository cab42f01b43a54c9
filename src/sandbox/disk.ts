// Reads the job's files, whose paths need not be UTF-8. What cannot be read counts as absent.
import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync, statfsSync, type Stats } from "node:fs";
import { join } from "node:path";
import { tryOrUndefined } from "../errors.ts";
import { decodePath, encodePath } from "../paths.ts";

/** Folders that installers and compilers fill. They are huge, and the keys in them are test fixtures. */
const GENERATED =
  /(^|\/)(\.git|node_modules|site-packages|\.?venv|\.tox|\.nox|vendor|deps|Pods|target|_?build|dist|\.gradle|\.yarn|\.pnpm-store)\//;

export function isGenerated(path: string): boolean {
  return GENERATED.test(path);
}

export function onDisk(root: string, path: string): Buffer {
  return encodePath(join(root, path));
}

export function statOf(root: string, path: string): Stats | undefined {
  return tryOrUndefined(() => lstatSync(onDisk(root, path), { throwIfNoEntry: false }));
}

/** What git would store with no filter: a file's bytes, or a link's target. */
export function contentOf(root: string, path: string, maxBytes = Infinity): Buffer | undefined {
  const stats = statOf(root, path);
  if (stats?.isSymbolicLink()) return tryOrUndefined(() => readlinkSync(onDisk(root, path), "buffer"));
  return stats?.isFile() && stats.size <= maxBytes ? tryOrUndefined(() => readFileSync(onDisk(root, path))) : undefined;
}

/** `like` is any id of the same repository, whose length tells the hash function. */
export function blobId(content: Buffer, like: string): string {
  const hash = createHash(like.length === 64 ? "sha256" : "sha1");
  return hash.update(`blob ${content.length}\0`).update(content).digest("hex");
}

/**
 * The paths, and all that is in the folders among them that `shouldEnter` accepts, shallowest first. The path of a
 * folder ends in a slash, or is empty for the root.
 */
export function walk(root: string, start: string[], shouldEnter: (folder: string) => boolean): string[] {
  const paths = [...start];
  for (const folder of paths) {
    if (!/(^|\/)$/.test(folder) || !shouldEnter(folder)) continue;
    for (const name of tryOrUndefined(() => namesIn(onDisk(root, folder))) ?? []) paths.push(folder + name);
  }
  return paths;
}

/** The names of folders end in a slash. */
export function namesIn(folder: Buffer): string[] {
  const entries = readdirSync(folder, { withFileTypes: true, encoding: "buffer" });
  return entries.map((entry) => decodePath(entry.name) + (entry.isDirectory() ? "/" : ""));
}

export function isFolder(path: string): boolean {
  return path.endsWith("/");
}

/** Undefined when the file is missing or unreadable. */
export function textOf(path: string | Buffer): string | undefined {
  return tryOrUndefined(() => readFileSync(path, "utf8"));
}

export function realPathOf(path: string): string | undefined {
  return tryOrUndefined(() => realpathSync.native(path));
}

export function freeBytes(path: string): number {
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}
