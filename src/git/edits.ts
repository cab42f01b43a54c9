import { readBlobs } from "./blobs.ts";
import { diffEntries } from "./trees.ts";
import type { Repository, TreeEntry } from "./types.ts";

export const ABSENT = "000000";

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
  const blobs = await readBlobs(
    repo,
    wanted.filter(isRegular).map(({ id }) => id),
  );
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
