import { unlessAborted } from "../abort.ts";
import { diffEntries, withEntries } from "../git/trees.ts";
import { createQueue } from "../queue.ts";
import type { Source } from "./checkout/source.ts";
import type { Answer } from "./connection.ts";
import { leftOut } from "./left-out.ts";
import type { Layout } from "./protocol.ts";
import type { Prepared } from "./supervisor.ts";
import type { Snapshot } from "./types.ts";

/** Takes snapshots, one at a time, into errand's own repository. Nothing but a checked pack of objects crosses over. */
export function snapshotter(
  source: Source,
  { layout, warnings }: Prepared,
  ask: (known: string) => Promise<Answer<"snapshot">>,
): (signal: AbortSignal) => Promise<Snapshot> {
  let known = layout.tree;
  const inOrder = createQueue();

  const take = async (signal: AbortSignal): Promise<Snapshot> => {
    signal.throwIfAborted();
    const { answer, bytes } = await ask(known);
    if (!/^[\da-f]{40,64}$/.test(answer.tree)) throw new Error("The workspace's snapshot is not a git tree.");
    // This refuses malformed objects, and a tree that holds a `.git`.
    if (bytes.length > 0) await source.repo.git(["index-pack", "--stdin", "--fsck-objects"], { input: bytes, signal });
    known = answer.tree;
    const kept = await withHiddenUnchanged(source, layout, known);
    return {
      tree: kept.tree,
      warnings: [...warnings, ...answer.warnings, ...kept.warnings],
      ...((answer.hasLostEdits || kept.warnings.length > 0) && { hasLostEdits: true }),
    };
  };

  return (signal) => {
    const taken = inOrder(() => take(signal));
    return unlessAborted(taken, signal);
  };
}

/** A command knows a hidden file's id, and by naming it at another path could have errand bring out its content. */
async function withHiddenUnchanged({ repo, hiding }: Source, layout: Layout, tree: string): Promise<Snapshot> {
  if (!hiding) return { tree, warnings: [] };
  const blobs = new Set(layout.hiddenBlobs);
  const changes = await diffEntries(repo, layout.tree, tree);
  const undone = changes
    .filter(({ path, after }) => hiding.isHidden(path) || blobs.has(after.id))
    .map(({ before }) => before);
  const paths = undone.map(({ path }) => path);
  return { tree: await withEntries(repo, tree, undone), warnings: leftOut(paths, "these files are hidden") };
}
