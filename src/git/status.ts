import { lstatSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { tryOrUndefined } from "../errors.ts";
import { encodePath, joinNul, splitNul } from "../paths.ts";

const MAX_TEXT_BYTES = 100 * 2 ** 20;

/** Git's arguments for listing each file that differs from HEAD, by its own name. */
export function statusArgs(ignoreSubmodules: "all" | "dirty"): string[] {
  return [
    "status",
    "--porcelain",
    "-z",
    "--untracked-files=all",
    "--no-renames",
    `--ignore-submodules=${ignoreSubmodules}`,
  ];
}

/** Sorts the lines of that listing into tracked files that differ, untracked ones and ignored ones. */
export function parseStatus(output: Buffer): Record<"dirty" | "untracked" | "ignored", string[]> {
  const lines = splitNul(output);
  const paths = (state: RegExp): string[] => lines.filter((line) => state.test(line)).map((line) => line.slice(3));
  return { dirty: paths(/^[^?!]/), untracked: paths(/^\?/), ignored: paths(/^!/) };
}

/**
 * Git reports a file as modified when storing it again would give another blob, as with one that was committed with
 * CRLF before `.gitattributes` called it text. This returns the files with CRLF that still hold the bytes that the
 * index gives on checkout. `scratch` is a folder that does not exist yet.
 */
export async function uneditedCrlfFiles(
  git: (args: string[], input: Buffer) => Promise<unknown>,
  { root, scratch }: { root: string; scratch: string },
  paths: string[],
): Promise<Set<string>> {
  const read = (folder: string, path: string): Buffer | undefined =>
    tryOrUndefined(() => {
      const file = encodePath(join(folder, path));
      const stats = lstatSync(file);
      return stats.isFile() && stats.size <= MAX_TEXT_BYTES ? readFileSync(file) : undefined;
    });
  const withCrlf = paths.filter((path) => read(root, path)?.includes("\r\n"));
  if (withCrlf.length === 0) return new Set();
  // Git goes on past a file that it cannot check out, and that file then counts as edited.
  await git(["checkout-index", "-f", `--prefix=${scratch}/`, "-z", "--stdin"], joinNul(withCrlf)).catch(() => {});
  const unedited = withCrlf.filter((path) => read(scratch, path)?.equals(read(root, path) ?? Buffer.alloc(0)));
  rmSync(scratch, { recursive: true, force: true });
  return new Set(unedited);
}
