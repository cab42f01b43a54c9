import { blobIds, readBlobs, sizeOfBlobs, writeBlob } from "../../git/blobs.ts";
import { reapply } from "../../git/merge.ts";
import { diffEntries, patchBetween, withEntries } from "../../git/trees.ts";
import type { Repository, TreeEntry } from "../../git/types.ts";
import { isWithin } from "../../paths.ts";
import { isSecretName, newSecrets } from "../../run/leaks.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import type { PendingFiles } from "./types.ts";

const MAX_MEGABYTES = 200;

export const NO_FILES: PendingFiles = { entries: [], blobs: new Map() };

/**
 * Copies the difference between two trees out of the repository, with every secret masked that is not committed.
 * Contents that `earlier` holds are not read again.
 */
export async function capture(
  scanner: { repo: Repository; redactor: Redactor },
  from: string,
  to: string,
  earlier = NO_FILES,
): Promise<PendingFiles> {
  const { repo, redactor } = scanner;
  const differences = await diffEntries(repo, from, to);
  const inNames = await newSecrets(
    scanner,
    repo.headTree,
    differences.map(({ path }) => path),
  );
  const entries = differences
    .filter(({ path }) => !isSecretName(path, redactor, inNames))
    .map(({ before, after }) => ({ before, after }));
  const ids = new Set(blobIds(entries.flatMap(({ before, after }) => [before, after])));
  const blobs = new Map([...earlier.blobs].filter(([id]) => ids.has(id)));
  const fresh = [...ids].filter((id) => !blobs.has(id));
  if (fresh.length === 0) return { entries, blobs };
  const held = [...blobs.values()].reduce((sum, bytes) => sum + bytes.length, 0);
  if (held + (await sizeOfBlobs(repo, fresh)) > MAX_MEGABYTES * 2 ** 20) {
    throw new Error(`the changed files hold over ${MAX_MEGABYTES} MB. Ignore generated files in .gitignore`);
  }
  const texts = new Map([...(await readBlobs(repo, fresh))].map(([id, bytes]) => [id, bytes.toString("latin1")]));
  const secrets = await newSecrets(scanner, repo.headTree, [...texts.values()]);
  for (const [id, text] of texts) {
    blobs.set(id, Buffer.from(secrets.size > 0 ? redactor.redactOnly(text, secrets) : text, "latin1"));
  }
  return { entries, blobs };
}

export interface Restored {
  tree: string;
  /** Files that stay as they are in `onto`, and the part of the change that they lack. */
  unmerged?: { paths: string[]; patch: Buffer };
}

/**
 * Merges the change into a tree, which may have moved on. A secret that the file held before is masked on both saved
 * sides, so the merge takes it from `onto`. The gate stops any mask that remains.
 */
export async function restore(
  { repo, redactor }: { repo: Repository; redactor: Redactor },
  { entries, blobs }: PendingFiles,
  onto: string,
): Promise<Restored> {
  if (entries.length === 0) return { tree: onto };
  const written = new Map<string, string>();
  for (const [id, bytes] of blobs) written.set(id, await writeBlob(repo, Buffer.from(bytes)));
  redactor.hasShownMask ||= [...written].some(([saved, actual]) => saved !== actual);
  const local = (entry: TreeEntry): TreeEntry => ({ ...entry, id: written.get(entry.id) ?? entry.id });
  const sidesOf = (chosen: PendingFiles["entries"]): Promise<[string, string]> => {
    const side = (name: "before" | "after"): Promise<string> =>
      withEntries(
        repo,
        onto,
        chosen.map((entry) => local(entry[name])),
      );
    return Promise.all([side("before"), side("after")]);
  };

  let chosen = entries;
  for (;;) {
    const [from, to] = await sidesOf(chosen);
    const merge = from === onto || to === onto ? { tree: to, conflicts: [] } : await reapply(repo, { from, to, onto });
    // A saved file displaces a folder of its name, or a file on its way, without any conflict.
    const own = new Set(chosen.map(({ after }) => after.path));
    const overlays = await Promise.all([diffEntries(repo, onto, from), diffEntries(repo, onto, to)]);
    const displaced = overlays.flat().flatMap(({ path }) => (own.has(path) ? [] : path));
    // Where a file and a folder want one name, git reports the file as `name~side`.
    const clashes = [...displaced, ...merge.conflicts.map((path) => path.replace(/~[\da-f]{40,}$/, ""))];
    if (clashes.length === 0) {
      const left = entries.filter(({ after }) => !own.has(after.path));
      if (left.length === 0) return { tree: merge.tree };
      const patch = await patchBetween(repo, ...(await sidesOf(left)));
      return { tree: merge.tree, unmerged: { paths: left.map(({ after }) => after.path), patch } };
    }
    const rest = chosen.filter(
      ({ after }) => !clashes.some((path) => isWithin(path, after.path) || isWithin(after.path, path)),
    );
    chosen = rest.length < chosen.length ? rest : [];
  }
}
