import { clipLine } from "../../text.ts";
import { findLoosely, rewriteLoosely, type Splice } from "./loose.ts";
import { describeMiss, describePlaces } from "./miss.ts";

const PLACES_SHOWN = 5;

/**
 * The text with `search` replaced, a line for the model that says where, and the lines that it made. It throws, with a
 * message that helps the next attempt, unless there is exactly one match or `all` is set.
 */
export function replaceText(
  original: string,
  search: string,
  replacement: string,
  all: boolean,
): { text: string; report: string; excerpt: string } {
  const [text = "", from = "", to = ""] = [original, search, replacement].map((part) => part.replaceAll("\r\n", "\n"));
  if (from === "" && text !== "")
    throw new Error("Nothing changed: old_str is empty. To replace a whole file, use write_file.");
  if (from === to) throw new Error("Nothing changed: old_str and new_str are the same.");

  const starts = occurrences(text, from, all);
  if (starts.length > 1 && !all)
    throw new Error(describePlaces(text, starts, "Add surrounding lines, or set replace_all."));
  const exact = starts.map((start) => ({ start, end: start + from.length, text: to }));
  const splices = exact.length > 0 ? exact : [looseSplice(text, from, to)];

  const line = text.slice(0, splices[0]?.start).split("\n").length;
  const where = splices.length > 1 ? `${splices.length} places, from line ${line}` : `line ${line}`;
  const report = exact.length > 0 ? `Edited ${where}.` : `Edited ${where}, where old_str matched but for whitespace.`;
  const edited = applySplices(original, text, splices);
  return { text: edited, report, excerpt: excerptOf(edited.replaceAll("\r\n", "\n"), text, splices) };
}

/** The changed lines, numbered, with a neighbour on each side. The model wrote the middle of a long change itself. */
function excerptOf(edited: string, plain: string, splices: Splice[]): string {
  const lines = edited.replace(/\n$/, "").split("\n");
  const lineAt = (offset: number): number => edited.slice(0, offset).split("\n").length - 1;
  const shown = new Set<number>();
  let shift = 0;
  for (const splice of splices.slice(0, PLACES_SHOWN)) {
    const { start, end, text } = narrow(plain, splice);
    const [first, last] = [lineAt(start + shift), lineAt(start + shift + text.replace(/\n$/, "").length)];
    const near =
      splices.length > 1
        ? [first]
        : [first - 1, first, Math.min(first + 1, last), Math.max(first, last - 1), last, last + 1];
    for (const at of near) if (at >= 0 && at < lines.length) shown.add(at);
    shift += text.length - (end - start);
  }
  return [...shown]
    .sort((one, other) => one - other)
    .map((at) => `${at + 1}:${clipLine(lines[at] ?? "", 200)}`)
    .join("\n");
}

/** Overlapping matches make an edit ambiguous, but cannot all be replaced. */
function occurrences(text: string, search: string, skipOverlaps: boolean): number[] {
  if (search === "") return [0];
  const starts: number[] = [];
  const step = skipOverlaps ? search.length : 1;
  for (let at = text.indexOf(search); at >= 0; at = text.indexOf(search, at + step)) starts.push(at);
  return starts;
}

function looseSplice(text: string, from: string, to: string): Splice {
  const matches = findLoosely(text, from);
  const [match] = matches;
  if (matches.length > 1) {
    const starts = matches.map(({ start }) => start);
    throw new Error(
      describePlaces(text, starts, "Each differs from it in whitespace. Copy one exactly, with surrounding lines."),
    );
  }
  const splice = match && rewriteLoosely(text, match, from, to);
  if (!splice) throw new Error(describeMiss(text, from, to));
  return splice;
}

/** Splices count in `plain`, whose lines all end in LF. Whatever they leave as it was keeps its own line endings. */
function applySplices(original: string, plain: string, splices: Splice[]): string {
  const parts: string[] = [];
  let position = 0;
  let plainPosition = 0;
  const advanceTo = (target: number): string => {
    const start = position;
    if (original.length === plain.length) position = plainPosition = target;
    for (; plainPosition < target; plainPosition++) position += original.startsWith("\r\n", position) ? 2 : 1;
    return original.slice(start, position);
  };

  const lastNewline = original.lastIndexOf("\n");
  let lineEnd = -1;
  for (const splice of splices) {
    const { start, end, text } = narrow(plain, splice);
    parts.push(advanceTo(start));
    if (lineEnd < position) lineEnd = (original.indexOf("\n", position) + 1 || original.length + 1) - 1;
    const newline = Math.min(lineEnd, lastNewline);
    const endings = advanceTo(end).match(/\r?\n/g) ?? [];
    const usual = original[newline - 1] === "\r" ? "\r\n" : "\n";
    let index = 0;
    parts.push(text.replaceAll("\n", () => endings[index++] ?? usual));
  }
  return parts.join("") + original.slice(position);
}

/** Leaves out the start and the end that the old and the new text share. */
function narrow(plain: string, { start, end, text }: Splice): Splice {
  const max = Math.min(end - start, text.length);
  let head = 0;
  while (head < max && plain[start + head] === text[head]) head++;
  let tail = 0;
  while (head + tail < max && plain[end - tail - 1] === text[text.length - tail - 1]) tail++;
  return { start: start + head, end: end - tail, text: text.slice(head, text.length - tail) };
}
