// Every change passes here before it is proved or delivered.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../errors.ts";
import { blobIds, readBlobs, sizeOfBlobs } from "../git/blobs.ts";
import { ABSENT, changedFiles, diffEntries, patchBetween, withEntries } from "../git/trees.ts";
import type { Repository, TreeEntry } from "../git/types.ts";
import { displayPath } from "../paths.ts";
import { protectedBy } from "../policy/paths.ts";
import type { Policy } from "../policy/types.ts";
import type { Workspace } from "../sandbox/types.ts";
import { MASK, type Redactor } from "../secrets/redactor.ts";
import { clip } from "../text.ts";
import { type Leak, scanChange } from "./leaks.ts";
import type { Change, Start } from "./types.ts";

/** GitHub's limit for one file, and so a fair one for a whole change. */
const MAX_MEGABYTES = 100;
const MAX_DIFF_CHARACTERS = 500_000;
const MAX_LIST_CHARACTERS = 2000;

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
  /** Why the change may not be delivered, in words for both the model and a person. */
  objection?: string;
  /** Files of a merge that still hold conflict markers. */
  unresolved: string[];
  diff: string;
  notices: string[];
  hasLostEdits?: boolean;
}

export const NOTHING_GATED: Gated = { leftOut: [], unresolved: [], diff: "", notices: [] };

/** Takes a workspace's files through the gate. */
export async function gatherFrom(workspace: Workspace, gate: Gate, signal: AbortSignal): Promise<Gated> {
  const { tree, warnings, hasLostEdits } = await workspace.snapshot(signal);
  const gated = await passGate(gate, tree);
  return { ...gated, notices: [...warnings, ...gated.notices], hasLostEdits };
}

/** Judges a final tree, however it was made: leaves out protected paths, looks for secrets, and saves the patch. */
export async function passGate(gate: Gate, finalTree: string): Promise<Gated> {
  const { repo, policy, start } = gate;
  const replace = async (tree: string, entries: TreeEntry[]): Promise<string> =>
    entries.length > 0 ? withEntries(repo, tree, entries) : tree;

  const isProtected = protectedBy(policy);
  const all = await diffEntries(repo, start.tree, finalTree);
  const barred = all.filter(({ path }) => isProtected(path)).map(({ before }) => before);
  const leftOut = barred.map(({ path }) => path);
  const allowed = await replace(finalTree, barred);
  const differences = barred.length > 0 ? await diffEntries(repo, start.tree, allowed) : all;
  const unresolved = await stillConflicted(gate, allowed);
  const isFinishedMerge = start.merging !== undefined && unresolved.length === 0;
  if (differences.length === 0 && !isFinishedMerge) return { leftOut, unresolved, diff: "", notices: [] };

  // A file that is only moved adds nothing to review or to push, so it counts against no limit.
  const deletedIds = new Set(
    blobIds(differences.filter(({ after }) => after.mode === ABSENT).map(({ before }) => before)),
  );
  const newIds = new Map(differences.map(({ path, after }) => [path, after.id]));
  const [bytes, { leaks, withMasks }] = await Promise.all([
    sizeOfBlobs(
      repo,
      blobIds(differences.map(({ after }) => after)).filter((id) => !deletedIds.has(id)),
    ),
    scanChange(gate, start.tree, differences),
  ]);
  const cleaned = leaks.map(({ masked }) => masked);
  const tree = await replace(allowed, cleaned);
  const [files, patch] = await Promise.all([
    changedFiles(repo, start.tree, tree),
    patchBetween(repo, start.commit, tree),
  ]);
  const edited = files.filter(({ status, path }) => status !== "renamed" || !deletedIds.has(newIds.get(path) ?? ""));

  let patchFile = join(repo.stateDir, "change.patch");
  const notices = [];
  try {
    writeFileSync(patchFile, patch);
  } catch (error) {
    // Part of a patch would apply, and pass for the whole change.
    rmSync(patchFile, { force: true });
    patchFile = "";
    notices.push(`The patch could not be saved: ${messageOf(error)}`);
  }
  return {
    change: { start, tree, files, leftOut, patchFile },
    leftOut,
    objection: objectionTo(policy, { leaks, withMasks, files: edited.length, bytes }),
    unresolved,
    diff: clip(gate.redactor.redact(patch.toString("utf8", 0, 4 * MAX_DIFF_CHARACTERS)), MAX_DIFF_CHARACTERS, 1),
    notices,
  };
}

function objectionTo(
  { limits, file }: Policy,
  { leaks, withMasks, files, bytes }: { leaks: Leak[]; withMasks: string[]; files: number; bytes: number },
): string | undefined {
  const list = (items: string[]): string => clip(displayPath(items.join(", ")), MAX_LIST_CHARACTERS, 1);
  const objections = [
    leaks.length > 0 &&
      `The change holds a secret (${list(leaks.map(({ finding }) => finding))}), so it cannot be delivered, and the patch has it masked. Take it out, or use a placeholder with a long run of "x".`,
    withMasks.length > 0 &&
      `The change writes "${MASK}" into ${list(withMasks)}. That is errand's mask for a secret, not the real text, so it cannot be delivered. Leave the masked text as it was. Code that needs this very word can join it from two parts.`,
    files > limits.files &&
      `The change touches ${files} files, and the limit is ${limits.files}. Make it smaller, or a maintainer can raise "limits.files" in ${file} or apply the patch.`,
    bytes > MAX_MEGABYTES * 2 ** 20 &&
      `The change holds ${Math.ceil(bytes / 2 ** 20)} MB, and the limit is ${MAX_MEGABYTES} MB. Delete generated files or ignore them in .gitignore, or a maintainer can apply the patch.`,
  ];
  return objections.filter(Boolean).join(" ") || undefined;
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
