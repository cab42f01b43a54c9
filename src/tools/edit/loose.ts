import { diffArrays } from "diff";
import { createReindenter, type Line, linesOf, wouldJoin } from "./lines.ts";

export interface Splice {
  start: number;
  end: number;
  text: string;
}

export interface LooseMatch {
  start: number;
  end: number;
  /** The file's line for each line of the search that is not blank. */
  lines: Line[];
}

const MAX_MATCHES = 50;

/** The places that equal `search` but for indentation, blank lines and spacing outside string literals. */
export function findLoosely(text: string, search: string): LooseMatch[] {
  const wanted = linesOf(search);
  const lines = linesOf(text);
  const matches: LooseMatch[] = [];
  const [opening, closing] = [wanted[0], wanted.at(-1)];
  if (!opening || !closing) return matches;
  // A search of several lines may begin or end in the middle of one.
  const head = wanted.length > 1 && opening.start === 0 && opening.indent === "" ? opening.text.trim() : undefined;
  const tail = wanted.length > 1 && search.endsWith(closing.text) ? closing.text.trim() : undefined;

  for (let at = 0; matches.length < MAX_MATCHES; at++) {
    const [first, last] = [lines[at], lines[at + wanted.length - 1]];
    if (!first || !last) break;
    const start = first.key === opening.key ? first.start : startOfSuffix(first, head);
    const end = last.key === closing.key ? last.start + last.text.length : endOfPrefix(last, tail);
    if (start === undefined || end === undefined) continue;
    const isInner = (index: number): boolean => index > 0 && index < wanted.length - 1;
    if (wanted.some(({ key }, index) => isInner(index) && lines[at + index]?.key !== key)) continue;
    matches.push({ start, end, lines: lines.slice(at, at + wanted.length) });
  }
  return matches;
}

/**
 * The edit in the file's own spacing: lines that it keeps stay as the file has them, and new ones are re-indented.
 * Gives nothing when that would be a guess, or when the edit is already there.
 */
export function rewriteLoosely(
  text: string,
  match: LooseMatch,
  search: string,
  replacement: string,
): Splice | undefined {
  const [before, after] = [linesOf(search), linesOf(replacement)];
  const { start, end, lines } = match;
  const startsMidLine = start !== lines[0]?.start;
  if (
    after.length > before.length &&
    findLoosely(text, replacement).some((made) => made.start <= start && made.end >= end)
  ) {
    return undefined;
  }
  const reindent = createReindenter(before, lines, after);
  if (!reindent) return undefined;
  if (after.length === 0) {
    return { start, end: !startsMidLine && search.endsWith("\n") && text[end] === "\n" ? end + 1 : end, text: "" };
  }

  const kept = keptLines(before, after);
  let written = "";
  for (const [index, line] of after.entries()) {
    const source = kept.get(index);
    const found = source === undefined ? undefined : lines[source];
    const gap = gapBefore(replacement, after, index);
    const keepsGap =
      source !== undefined && kept.get(index - 1) === source - 1 && gap === gapBefore(search, before, source);
    if (index > 0) written += keepsGap ? gapBefore(text, lines, source) : gap;
    const content = found
      ? text.slice(Math.max(start, found.start), Math.min(end, found.start + found.text.length))
      : index === 0 && startsMidLine
        ? line.text.trimStart()
        : reindent(line, index);
    if (content === undefined) return undefined;
    written += content;
  }

  const [opening, closing] = [/^\s*/, /(?<!\s)\s*$/].map(
    (edge) => newlinesAt(edge, replacement) - newlinesAt(edge, search),
  );
  written = "\n".repeat(Math.max(0, opening ?? 0)) + written + "\n".repeat(Math.max(0, closing ?? 0));
  return written === text.slice(start, end) ? undefined : { start, end, text: written };
}

/** For each line of the replacement that the search has too, its index there. */
function keptLines(before: Line[], after: Line[]): Map<number, number> {
  const kept = new Map<number, number>();
  let from = 0;
  let to = 0;
  const texts = (lines: Line[]): string[] => lines.map(({ text }) => text);
  for (const { added, removed, count } of diffArrays(texts(before), texts(after))) {
    if (!added && !removed) for (let step = 0; step < count; step++) kept.set(to + step, from + step);
    if (!added) from += count;
    if (!removed) to += count;
  }
  return kept;
}

/** The line break and the blank lines between a line and the one before it. */
function gapBefore(whole: string, lines: Line[], index: number): string {
  const previous = lines[index - 1];
  return previous ? whole.slice(previous.start + previous.text.length, lines[index]?.start) : "";
}

function newlinesAt(edge: RegExp, text: string): number {
  return (edge.exec(text)?.[0] ?? "").split("\n").length - 1;
}

function startOfSuffix({ text, start }: Line, suffix: string | undefined): number | undefined {
  if (suffix === undefined || !text.trimEnd().endsWith(suffix)) return undefined;
  const at = text.trimEnd().length - suffix.length;
  return wouldJoin(text[at - 1], text[at]) ? undefined : start + at;
}

function endOfPrefix({ text, start, indent }: Line, prefix: string | undefined): number | undefined {
  if (prefix === undefined || !text.startsWith(prefix, indent.length)) return undefined;
  const at = indent.length + prefix.length;
  return wouldJoin(text[at - 1], text[at]) ? undefined : start + at;
}
