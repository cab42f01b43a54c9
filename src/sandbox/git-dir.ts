import { copyFileSync, mkdirSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { encodePath } from "../paths.ts";

/** A git directory to be written: its text files by name, and a folder with the index that it starts from. */
export interface GitSeed {
  files: Record<string, string>;
  indexDir: string;
}

/** Replaces whatever is at `dir`. */
export function writeGitDir(dir: string, { files, indexDir }: GitSeed): void {
  rmSync(dir, { recursive: true, force: true });
  for (const folder of ["refs/heads", "objects/pack", "hooks"]) mkdirSync(join(dir, folder), { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), encodePath(text));
  }
  copyIndexes(indexDir, dir);
}

/** The index, and the shared part of a split one. */
export function copyIndexes(fromDir: string, toDir: string): void {
  for (const name of readdirSync(fromDir)) {
    if (/^(index|sharedindex\.[\da-f]+)$/.test(name)) copyIndex(join(fromDir, name), join(toDir, name));
  }
}

/** Keeps the index's time, from which git tells the entries that are too recent to trust. */
export function copyIndex(from: string, to: string): void {
  const { atime, mtime } = statSync(from);
  copyFileSync(from, to);
  utimesSync(to, atime, mtime);
}
