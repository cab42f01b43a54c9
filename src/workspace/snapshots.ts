import { diffEntries, withEntries } from "../git/trees.ts";
import type { Source } from "./checkout/source.ts";
import type { Answer } from "./connection.ts";
import { leftOut } from "./left-out.ts";
import type { Prepared } from "./tenancy.ts";
import type { Snapshot } from "./types.ts";

/** Takes snapshots, one at a time, into errand's own repository. Nothing but a checked pack of objects crosses over. */
export function snapshotter(
  { repo, hiding }: Source,
  { layout, warnings }: Prepared,
  ask: (known: string) => Promise<Answer<"snapshot">>,
): (signal: AbortSignal) => Promise<Snapshot> {
  let known = layout.tree;
  let queue: Promise<unknown> = Promise.resolve();

  const take = async (signal: AbortSignal): Promise<Snapshot> => {
    signal.throwIfAborted();
    const { answer, bytes } = await ask(known);
    if (!/^([\da-f]{40}|[\da-f]{64})$/.test(answer.tree))
      throw new Error("The workspace's snapshot is not a git tree.");
    // This refuses malformed objects, and a tree that holds a `.git`.
    if (bytes.length > 0) await repo.git(["index-pack", "--stdin", "--fsck-objects"], { input: bytes, signal });
    known = answer.tree;

    const hidden = hiding
      ? (await diffEntries(repo, layout.tree, known)).filter(({ path }) => hiding.isHidden(path))
      : [];
    const tree =
      hidden.length > 0
        ? await withEntries(
            repo,
            known,
            hidden.map(({ before }) => before),
          )
        : known;
    const unseen = leftOut(
      hidden.map(({ path }) => path),
      "these paths are hidden",
    );
    return { tree, warnings: [...warnings, ...answer.warnings, ...unseen] };
  };

  return (signal) => {
    const taken = queue.then(() => take(signal));
    queue = taken.catch(() => {});
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(signal.reason);
      signal.addEventListener("abort", abort);
      taken.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    });
  };
}
