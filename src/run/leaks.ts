import { hasBlob, readBlobs, writeBlob } from "../git/blobs.ts";
import type { Repository, TreeEntry } from "../git/types.ts";
import type { Redactor } from "../secrets/types.ts";
import { maskedBytes } from "./mask.ts";

export interface Leak {
  /** The kind of secret, and the file. */
  finding: string;
  /** The file with its secrets masked, or taken out when its name holds one. */
  masked: TreeEntry;
}

/** Files with a secret that they did not hold before. Contents are read, since a patch hides a binary file's. */
export async function findLeaks(
  { repo, redactor }: { repo: Repository; redactor: Redactor },
  differences: { before: TreeEntry; after: TreeEntry }[],
): Promise<Leak[]> {
  const written = differences.map(({ after }) => after).filter(hasBlob);
  const contents = await readBlobs(repo, blobIds(written));
  const suspects = written
    .map((entry) => ({ entry, bytes: contents.get(entry.id) ?? Buffer.alloc(0) }))
    .map((file) => ({ ...file, found: redactor.find(`${file.entry.path}\n${file.bytes.toString("latin1")}`) }))
    .filter(({ found }) => found.length > 0);
  if (suspects.length === 0) return [];

  // A fixture's token that the change only keeps or moves is in the repository already.
  const earlier = [...(await readBlobs(repo, blobIds(differences.map(({ before }) => before)))).values()];
  const known = new Set(earlier.flatMap((blob) => redactor.find(blob.toString("latin1"))).map(({ match }) => match));
  const leaks: Leak[] = [];
  for (const { entry, bytes, found } of suspects) {
    const fresh = found.find(({ match }) => !known.has(match));
    if (!fresh) continue;
    const name = redactor.redact(entry.path);
    const id = await writeBlob(repo, maskedBytes(bytes, redactor));
    const mode = name === entry.path ? entry.mode : "000000";
    leaks.push({ finding: `${fresh.kind} in ${name}`, masked: { ...entry, id, mode } });
  }
  return leaks;
}

export function blobIds(entries: TreeEntry[]): string[] {
  return entries.filter(hasBlob).map(({ id }) => id);
}
