import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../errors.ts";
import { hasBlob, readBlobs, sizeOfBlobs, writeBlob } from "../git/blobs.ts";
import { changedFiles, diffEntries, patchBetween, withEntries } from "../git/trees.ts";
import type { Repository, TreeEntry } from "../git/types.ts";
import { protectedBy } from "../policy/paths.ts";
import type { Policy } from "../policy/types.ts";
import type { Redactor } from "../secrets/types.ts";
import { clip } from "../text.ts";
import type { Change, Start } from "./types.ts";

/** GitHub's limit for one file, and so a fair one for a whole change. */
const MOST_MEGABYTES = 100;
const MOST_DIFF_CHARACTERS = 500_000;

export interface Gate {
  repo: Repository;
  policy: Policy;
  redactor: Redactor;
  start: Start;
}

export interface Gated {
  /** Absent when nothing is changed, protected files aside. */
  change?: Change;
  leftOut: string[];
  /** Why the change may not be pushed. */
  objection?: string;
  /** Files of a merge that still hold conflict markers. */
  unresolved: string[];
  diff: string;
  notices: string[];
}

type Difference = Awaited<ReturnType<typeof diffEntries>>[number];

/** Judges a final tree, however it was made: leaves out protected paths, looks for secrets, and saves the patch. */
export async function passGate(gate: Gate, finalTree: string): Promise<Gated> {
  const { repo, policy, start } = gate;
  const isProtected = protectedBy(policy);
  const all = await diffEntries(repo, start.tree, finalTree);
  const barred = all.filter(({ path }) => isProtected(path));
  const leftOut = barred.map(({ path }) => path);
  const allowed =
    barred.length > 0
      ? await withEntries(
          repo,
          finalTree,
          barred.map(({ before }) => before),
        )
      : finalTree;
  const differences = barred.length > 0 ? await diffEntries(repo, start.tree, allowed) : all;
  const unresolved = await stillConflicted(gate, allowed);
  const isFinishedMerge = start.merging !== undefined && unresolved.length === 0;
  if (differences.length === 0 && !isFinishedMerge) return { leftOut, unresolved, diff: "", notices: [] };

  const [bytes, leaks] = await Promise.all([
    sizeOfBlobs(repo, blobIds(differences.map(({ after }) => after))),
    findLeaks(gate, differences),
  ]);
  const tree =
    leaks.length > 0
      ? await withEntries(
          repo,
          allowed,
          leaks.map(({ masked }) => masked),
        )
      : allowed;
  const [files, patch] = await Promise.all([
    changedFiles(repo, start.tree, tree),
    patchBetween(repo, start.commit, tree),
  ]);

  const patchFile = join(repo.stateDir, "change.patch");
  const notices = [];
  try {
    writeFileSync(patchFile, patch);
  } catch (error) {
    notices.push(`The patch could not be saved: ${messageOf(error)}`);
  }
  const objections = [
    leaks.length > 0 &&
      `The change holds a secret (${leaks.map(({ finding }) => finding).join(", ")}), so it was not delivered. The patch has it masked.`,
    files.length > policy.limits.files &&
      `The change touches ${files.length} files, and the limit is ${policy.limits.files}. Raise "limits.files" in ${policy.file}, or apply the patch.`,
    bytes > MOST_MEGABYTES * 2 ** 20 &&
      `The change holds ${Math.ceil(bytes / 2 ** 20)} MB, and the limit is ${MOST_MEGABYTES} MB. Ignore generated files in .gitignore, or apply the patch.`,
  ];
  return {
    change: { start, tree, files, leftOut, patchFile },
    leftOut,
    objection: objections.filter(Boolean).join(" ") || undefined,
    unresolved,
    diff: clip(gate.redactor.redact(patch.toString("utf8", 0, 4 * MOST_DIFF_CHARACTERS)), MOST_DIFF_CHARACTERS, 1),
    notices,
  };
}

/** Files with a secret that they did not hold before. Contents are read, since a patch hides a binary file's. */
async function findLeaks(
  { repo, redactor }: Gate,
  differences: Difference[],
): Promise<{ finding: string; masked: TreeEntry }[]> {
  const read = async (entries: TreeEntry[]): Promise<Map<string, Buffer>> => readBlobs(repo, blobIds(entries));
  const written = differences.filter(({ after }) => hasBlob(after));
  const contents = await read(written.map(({ after }) => after));
  // Latin-1 keeps every byte as it is, and secrets are ASCII.
  const textOf = (entry: TreeEntry): string => contents.get(entry.id)?.toString("latin1") ?? "";
  const suspects = written
    .map(({ after }) => ({ after, found: redactor.find(`${after.path}\n${textOf(after)}`) }))
    .filter(({ found }) => found.length > 0);
  if (suspects.length === 0) return [];

  // A fixture's token that the change only keeps or moves is in the repository already.
  const earlier = [...(await read(differences.map(({ before }) => before))).values()];
  const known = new Set(earlier.flatMap((blob) => redactor.find(blob.toString("latin1"))).map(({ match }) => match));
  const leaks = [];
  for (const { after, found } of suspects) {
    const fresh = found.find(({ match }) => !known.has(match));
    if (!fresh) continue;
    const name = redactor.redact(after.path);
    const id = await writeBlob(repo, Buffer.from(redactor.redact(textOf(after)), "latin1"));
    leaks.push({
      finding: `${fresh.kind} in ${name}`,
      masked: { ...after, id, ...(name !== after.path && { mode: "000000" }) },
    });
  }
  return leaks;
}

async function stillConflicted({ repo, start }: Gate, tree: string): Promise<string[]> {
  const conflicts = new Set(start.merging?.conflicts);
  if (conflicts.size === 0) return [];
  const entries = (await diffEntries(repo, start.commit, tree))
    .map(({ after }) => after)
    .filter(({ path }) => conflicts.has(path));
  const contents = await readBlobs(repo, blobIds(entries));
  return entries
    .filter(({ id }) => /^(<{7}|>{7}) /m.test(contents.get(id)?.toString("latin1") ?? ""))
    .map(({ path }) => path);
}

function blobIds(entries: TreeEntry[]): string[] {
  return entries.filter(hasBlob).map(({ id }) => id);
}
