// Tells new secrets from text that the repository holds already. Files are read as Latin-1, which keeps every byte.
import { blobIds, hasBlob, linesWith, readBlobs, writeBlob } from "../git/blobs.ts";
import { ABSENT } from "../git/trees.ts";
import type { Repository, TreeEntry } from "../git/types.ts";
import { encodePath } from "../paths.ts";
import { MASK, type Redactor } from "../secrets/redactor.ts";

/** Enough lines for the longest private key. */
const KEY_LINES = 130;
/** Git searches for each text in turn. With more than this, it is given only their first letters, which they share. */
const MAX_SEARCHES = 100;

interface Scanner {
  repo: Repository;
  redactor: Redactor;
}

export interface Leak {
  /** The kind of secret, and the file. */
  finding: string;
  /** The file with its new secrets masked, or taken out when its name holds one. */
  masked: TreeEntry;
}

/** A variable such as `PARTITION_KEY=customerId` is only named like a secret, if its value is committed. */
export async function dismissCommitted(
  repo: Repository,
  commit: string | undefined,
  redactor: Redactor,
): Promise<void> {
  const values = redactor.suspected();
  if (values.length === 0 || commit === undefined) return;
  const lines = await linesAround(repo, commit, values.map(asLatin1));
  for (const value of values) if (lines.includes(asLatin1(value))) redactor.dismiss(value);
}

/** The secrets in these texts that no file of the tree holds, however it is indented or wrapped there. */
export async function newSecrets(
  { repo, redactor }: Scanner,
  tree: string | undefined,
  texts: string[],
): Promise<Set<string>> {
  const matchesIn = (text: string): string[] => redactor.find(text).map(({ match }) => match);
  const found = [...new Set(texts.flatMap(matchesIn))];
  if (found.length === 0 || tree === undefined) return new Set(found);
  const [lines, names] = await Promise.all([
    linesAround(repo, tree, found),
    repo.gitBytes(["ls-tree", "-r", "-z", "--name-only", tree]),
  ]);
  const known = new Set([lines, names.toString("latin1")].flatMap(matchesIn).map(withoutLayout));
  return new Set(found.filter((match) => !known.has(withoutLayout(match))));
}

/**
 * What may not be delivered: files with a secret that `tree` lacks, and files into which the model copied a mask.
 * Contents are read, since a patch hides a binary file's.
 */
export async function scanChange(
  scanner: Scanner,
  tree: string,
  differences: { before: TreeEntry; after: TreeEntry }[],
): Promise<{ leaks: Leak[]; withMasks: string[] }> {
  const { repo, redactor } = scanner;
  const oldIds = new Set(blobIds(differences.map(({ before }) => before)));
  const written = differences.map(({ after }) => after).filter(hasBlob);
  const contents = await readBlobs(repo, blobIds(written.filter(({ id }) => !oldIds.has(id))));
  const files = written.map((entry) => {
    const text = contents.get(entry.id)?.toString("latin1") ?? "";
    return { entry, text, found: redactor.find(`${asLatin1(entry.path)}\n${text}`) };
  });

  const suspects = files.filter(({ found }) => found.length > 0);
  const fresh = await newSecrets(
    scanner,
    tree,
    suspects.flatMap(({ entry, text }) => [asLatin1(entry.path), text]),
  );
  const leaks: Leak[] = [];
  for (const { entry, text, found } of suspects) {
    const secret = found.find(({ match }) => fresh.has(match));
    if (!secret) continue;
    const id = await writeBlob(repo, Buffer.from(redactor.redactOnly(text, fresh), "latin1"));
    const mode = isSecretName(entry.path, redactor, fresh) ? ABSENT : entry.mode;
    leaks.push({ finding: `${secret.kind} in ${redactor.redact(entry.path)}`, masked: { ...entry, id, mode } });
  }

  const masked = files.filter(({ text }) => text.includes(MASK));
  const oldTexts = [...(await readBlobs(repo, masked.length > 0 ? [...oldIds] : [])).values()];
  const isCopied = copiedMaskTest(oldTexts.map((bytes) => bytes.toString("latin1")).join("\n"), redactor);
  return { leaks, withMasks: masked.filter(({ text }) => isCopied(text)).map(({ entry }) => entry.path) };
}

export function isSecretName(path: string, redactor: Redactor, secrets: Set<string>): boolean {
  return redactor.find(asLatin1(path)).some(({ match }) => secrets.has(match));
}

/** Source may hold the mask's text for its own reasons, so a new line with it counts only if errand may be its origin. */
function copiedMaskTest(oldText: string, redactor: Redactor): (text: string) => boolean {
  const linesWithMask = (text: string): string[] =>
    text.split("\n").flatMap((line) => (line.includes(MASK) ? line.trim() : []));
  const old = new Set(linesWithMask(oldText));
  const shown = new Set(linesWithMask(redactor.redact(oldText)));
  return (text) => linesWithMask(text).some((line) => !old.has(line) && (redactor.hasShownMask || shown.has(line)));
}

/** The parts of the tree's files in which these texts could be. */
function linesAround(repo: Repository, tree: string, texts: string[]): Promise<string> {
  const length = texts.length > MAX_SEARCHES ? 4 : 16;
  const starts = new Set(texts.map((text) => text.slice(0, length).split(/[\r\n\0]/, 1)[0] ?? ""));
  const isLong = texts.some((text) => /[\s\\]/.test(text) || text.length > 60);
  return linesWith(repo, tree, [...starts], isLong ? KEY_LINES : 0);
}

function withoutLayout(secret: string): string {
  return secret.replace(/\s|\\[rn]/g, "");
}

function asLatin1(text: string): string {
  return encodePath(text).toString("latin1");
}
