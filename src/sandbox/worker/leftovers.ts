// A leftover is a file that the job's earlier steps left outside git. It may hold anything, so it is never delivered.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { parentsOf } from "../../paths.ts";
import { blobId, contentOf, isFolder, isGenerated, statOf, walk } from "../disk.ts";
import type { Layout } from "../protocol.ts";
import { wordsOf } from "./edits.ts";
import type { Context } from "./git.ts";

/** Anyone might write so little, such as `{}` or `true`, without having copied it. */
const MIN_LETTERS = 6;
/** Dependencies hold thousands of small files, such as `export {};`, that a tool may write again by chance. */
const MIN_GENERATED_BYTES = 24;
const MIN_QUOTED_BYTES = 16;
const MAX_TEXT_BYTES = 2 ** 20;
/** Bounds the search for edited copies. Exact copies are found without a limit. */
const MAX_SEARCHED_BYTES = 32 * 2 ** 20;
const MAX_SAMPLED_LINES = 40;

interface File {
  path: string;
  size: number;
  mtimeMs: number;
}

/** Listing 50,000 dependency files takes about a second, so a worker does it once. */
const fullListings = new WeakMap<Layout, File[]>();

/** Tests whether the job left a file at a path. A new file in an ignored folder is no leftover. */
export function leftoverTest({ root, layout }: Context): (path: string) => boolean {
  const known = new Set([...layout.untracked, ...layout.ignored]);
  const hasOriginal = existsSync(layout.original);
  const existed = (path: string): boolean =>
    hasOriginal ? statOf(layout.original, path) !== undefined : !isTouched({ root, layout }, path);
  return (path) => known.has(path) || (parentsOf(path).some((parent) => known.has(`${parent}/`)) && existed(path));
}

/** Whether the file was written after the job left it. */
export function isTouched({ root, layout }: Pick<Context, "root" | "layout">, path: string): boolean {
  const [now, before] = [statOf(root, path), statOf(layout.original, path)];
  if (!now || now.isDirectory()) return false;
  return before ? now.size !== before.size || !isSameTime(now, before) : now.mtimeMs > layout.scannedAt;
}

/** Those of the changed files that hold a leftover's content, whether it was moved, copied, pasted or then edited. */
export async function findCopies(context: Context, changed: string[]): Promise<string[]> {
  const { root, layout, edits } = context;
  const outsideGit = [...layout.untracked, ...layout.ignored, ...layout.locallyEdited];
  if (changed.length === 0 || outsideGit.length === 0) return [];
  const files = describe(root, changed);
  const isCommitted = committedTest(context);
  const idOf = (content?: Buffer): string | undefined => content && blobId(content, layout.tree);
  if (!existsSync(layout.original)) {
    // There was no room to copy the checkout. A file that is older than the run can only have been moved.
    const old = files.filter(({ mtimeMs }) => mtimeMs < layout.scannedAt);
    return keep(old, async ({ path }) => !(await isCommitted(contentOf(root, path))));
  }

  // A file that the model wrote itself is not a copy of a dependency, so those folders are listed only for other files.
  const needsAll = changed.some((path) => !edits.isIntact(path));
  const shouldEnter = (folder: string): boolean => basename(folder) !== ".git" && (needsAll || !isGenerated(folder));
  const leftovers =
    fullListings.get(layout) ?? describe(layout.original, walk(layout.original, outsideGit, shouldEnter));
  if (needsAll) fullListings.set(layout, leftovers);
  const sizes = new Set(files.map(({ size }) => size));
  const byContent = groupBy(
    leftovers.filter(({ size }) => sizes.has(size)),
    ({ path }) => idOf(contentOf(layout.original, path)),
  );
  const exact = await keep(byContent.size > 0 ? files : [], async (file) => {
    const content = contentOf(root, file.path);
    const sources = byContent.get(idOf(content));
    if (!content || !sources) return false;
    // A moved file keeps its time. It is the job's file, however little it holds.
    if (sources.some((source) => isSameTime(source, file) && !statOf(root, source.path))) return true;
    const isTrivial = sources.every(({ path }) => isGenerated(path))
      ? file.size < MIN_GENERATED_BYTES || edits.isIntact(file.path)
      : file.size < MIN_QUOTED_BYTES && lengthOf([...wordsOf(content)]) < MIN_LETTERS;
    return !isTrivial && !(await isCommitted(content));
  });

  const found = new Set(exact);
  const others = files.filter(({ path }) => !found.has(path));
  const sources = leftovers.filter(({ path }) => !isGenerated(path));
  return [...exact, ...(await findEditedCopies(context, others, sources, isCommitted))];
}

/**
 * A file is an edited copy when half of a leftover's text is in it, in lines that are not committed. It is one too when
 * a leftover of the same name is gone, and the file has half of its words.
 */
async function findEditedCopies(
  context: Context,
  files: File[],
  leftovers: File[],
  isCommitted: (content: Buffer | undefined) => Promise<boolean>,
): Promise<string[]> {
  const { root, layout } = context;
  const holders = new Map<string, string[]>();
  for (const { path } of withinBudget(files)) {
    const content = contentOf(root, path);
    for (const line of new Set([...linesOf(content), ...decodedLines(content)]))
      if (!holders.get(line)?.push(path)) holders.set(line, [path]);
  }
  const byName = groupBy(files, ({ path }) => basename(path));
  const copies = new Set<string>();
  for (const { path: source } of holders.size > 0 ? withinBudget(leftovers) : []) {
    const content = contentOf(layout.original, source);
    if (!content) continue;
    const lines = linesOf(content);
    const needed = Math.max(MIN_QUOTED_BYTES, lengthOf(lines) / 2);
    const pairs = lines.flatMap((line) => (holders.get(line) ?? []).map((path) => ({ path, line })));
    for (const [path, matches] of groupBy(pairs, (pair) => pair.path)) {
      const shared = matches.map(({ line }) => line);
      if (copies.has(path) || lengthOf(shared) < needed) continue;
      if (await isCommitted(contentOf(root, path))) continue;
      if (lengthOf(shared) * (await uncommittedShare(context, shared)) >= needed) copies.add(path);
    }

    const sameName = byName.get(basename(source)) ?? [];
    if (sameName.length === 0 || statOf(root, source) || (await isCommitted(content))) continue;
    const words = [...wordsOf(content)];
    for (const { path } of sameName.filter((file) => !statOf(layout.original, file.path))) {
      const present = wordsOf(contentOf(root, path, MAX_TEXT_BYTES));
      const shared = words.filter((word) => present.has(word));
      const isSimilar = lengthOf(shared) >= Math.max(MIN_LETTERS, lengthOf(words) / 2);
      if (isSimilar && (await uncommittedShare(context, shared)) > 0) copies.add(path);
    }
  }
  return [...copies];
}

/** Whether the file has a line that the job put there, and that its committed version lacks. */
export function holdsLocalEdit({ root, layout }: Context, path: string, committed: Buffer): boolean {
  const [known, present] = [new Set(linesOf(committed)), new Set(linesOf(contentOf(root, path)))];
  if (!existsSync(layout.original)) return true;
  return linesOf(contentOf(layout.original, path)).some((line) => !known.has(line) && present.has(line));
}

/** The share of these texts, by length, that no committed file has. It is estimated from a sample. */
async function uncommittedShare({ git, layout }: Context, texts: string[]): Promise<number> {
  const step = Math.ceil(texts.length / MAX_SAMPLED_LINES);
  const sample = texts.filter((_, index) => index % step === 0);
  const input = Buffer.from(sample.map((text) => `${text.slice(0, 1000)}\n`).join(""), "latin1");
  // Git fails when nothing matches.
  const output = await git(["grep", "-ahoF", "-f", "-", layout.tree], { input }).catch(() => Buffer.alloc(0));
  const found = new Set(output.toString("latin1").split("\n"));
  return lengthOf(sample.filter((text) => !found.has(text.slice(0, 1000)))) / lengthOf(sample);
}

/** Tests whether a visible file of the starting tree has exactly this content. */
function committedTest({ git, layout }: Context): (content: Buffer | undefined) => Promise<boolean> {
  let ids: Promise<Set<string>> | undefined;
  return async (content) => {
    ids ??= git(["ls-tree", "-r", layout.tree]).then((listing) => idsIn(listing, layout));
    if (!content) return false;
    const withLf = Buffer.from(content.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
    const known = await ids;
    return [content, withLf].some((form) => known.has(blobId(form, layout.tree)));
  };
}

function idsIn(listing: Buffer, { hiddenBlobs }: Layout): Set<string> {
  const ids = new Set(listing.toString("latin1").match(/(?<=^\d+ blob )\w+/gm));
  for (const id of hiddenBlobs) ids.delete(id);
  return ids;
}

function describe(root: string, paths: string[]): File[] {
  return paths.flatMap((path) => {
    const stats = isFolder(path) ? undefined : statOf(root, path);
    return stats ? [{ path, size: stats.size, mtimeMs: stats.mtimeMs }] : [];
  });
}

/** The smallest first, since settings and keys are small. */
function withinBudget(files: File[]): File[] {
  let total = 0;
  return files
    .toSorted((a, b) => a.size - b.size)
    .filter(({ size }) => size <= MAX_TEXT_BYTES && (total += size) <= MAX_SEARCHED_BYTES);
}

function linesOf(content: Buffer | undefined): string[] {
  const lines = content?.toString("latin1").split(/[\n\0]/) ?? [];
  return [...new Set(lines.map((line) => line.trim()))].filter((line) => /[\w\x80-\xff]/.test(line));
}

/** The lines that a file holds in base64 or hex, wrapped or not. */
function decodedLines(content: Buffer | undefined): string[] {
  const text = content?.toString("latin1").replace(/(?<=[\w+/-]{60})\r?\n/g, "") ?? "";
  return (text.match(/[\w+/-]{20,}/g) ?? []).flatMap((run) =>
    linesOf(Buffer.from(run, /^[\da-f]+$/i.test(run) ? "hex" : "base64")),
  );
}

function lengthOf(texts: string[]): number {
  return texts.reduce((sum, text) => sum + text.length, 0);
}

/** Copies keep a file's time, but not always to the nanosecond. */
function isSameTime(a: { mtimeMs: number }, b: { mtimeMs: number }): boolean {
  return Math.abs(a.mtimeMs - b.mtimeMs) < 0.01;
}

function groupBy<Key, Item>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  }
  return groups;
}

async function keep(files: File[], test: (file: File) => Promise<boolean>): Promise<string[]> {
  const kept = [];
  for (const file of files) if (await test(file)) kept.push(file.path);
  return kept;
}
