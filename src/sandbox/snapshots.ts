import pLimit from "p-limit";
import { unlessAborted } from "../abort.ts";
import { displayPath } from "../bytes.ts";
import { diffEntries, missingFiles, withEntries } from "../git/trees.ts";
import type { Source } from "./checkout/source.ts";
import type { Answer } from "./connection.ts";
import type { Layout, Omission } from "./protocol.ts";
import type { Prepared } from "./supervisor.ts";
import type { Snapshot } from "./types.ts";

const MAX_NAMED = 20;

/** Takes snapshots, one at a time, into errand's own repository. Nothing but a checked pack of objects crosses over. */
export function snapshotter(
  source: Source,
  { layout, warnings }: Prepared,
  ask: (known: string) => Promise<Answer<"snapshot">>,
): (signal: AbortSignal) => Promise<Snapshot> {
  let known = layout.tree;
  let missing: Promise<string[]> | undefined;
  const inOrder = pLimit(1);

  const take = async (signal: AbortSignal): Promise<Snapshot> => {
    signal.throwIfAborted();
    const { answer, bytes } = await ask(known);
    if (!/^[\da-f]{40,64}$/.test(answer.tree)) throw new Error("The workspace's snapshot is not a git tree.");
    // This refuses malformed objects, and a tree that holds a `.git`.
    if (bytes.length > 0) await source.repo.git(["index-pack", "--stdin", "--fsck-objects"], { input: bytes, signal });
    known = answer.tree;
    const kept = await withHiddenUnchanged(source, layout, known);
    const omissions = [...answer.omissions, kept.omission].filter(({ paths }) => paths.length > 0);
    const absent = await (missing ??= findMissingFiles(source, layout));
    return {
      tree: kept.tree,
      warnings: [...warnings, ...omissions.map(describeOmission)],
      ...(omissions.some(({ isLoss }) => isLoss) && { hasLostEdits: true }),
      ...(absent.length > 0 && { missingFiles: absent }),
    };
  };

  return (signal) => unlessAborted(inOrder(take, signal), signal);
}

function describeOmission({ reason, paths }: Omission): string {
  const more = paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : "";
  return `Left out, because ${reason}: ${displayPath(paths.slice(0, MAX_NAMED).join(", "))}${more}.`;
}

/** A command knows a hidden file's id, and by naming it at another path could have errand bring out its content. */
async function withHiddenUnchanged(
  { repo, hiding }: Source,
  layout: Layout,
  tree: string,
): Promise<{ tree: string; omission: Omission }> {
  const blobs = new Set(layout.hiddenBlobs);
  const undone = (hiding ? await diffEntries(repo, layout.tree, tree) : [])
    .filter(({ path, after }) => hiding?.isHidden(path) || blobs.has(after.id))
    .map(({ before }) => before);
  const omission = { reason: "these files are hidden", paths: undone.map(({ path }) => path), isLoss: true };
  return { tree: undone.length > 0 ? await withEntries(repo, tree, undone) : tree, omission };
}

async function findMissingFiles({ repo, workingDirectory }: Source, { isSparse, tree }: Layout): Promise<string[]> {
  return isSparse ? (await missingFiles(repo, tree, workingDirectory)).map(({ path }) => displayPath(path)) : [];
}
