import { distance } from "fastest-levenshtein";
import { clipLine } from "../../text.ts";
import { type Line, linesOf } from "./lines.ts";
import { findLoosely, rewriteLoosely, type Splice } from "./loose.ts";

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

const MAX_PLACES = 10;
const MAX_SHOWN_LINES = 40;
/** Showing a file this short costs less than the step that reading it would take. */
const SHORT_FILE = 2000;
/** A shorter replacement, such as a closing brace, is in any file by chance. */
const DISTINCTIVE = 8;

function describePlaces(text: string, starts: number[], advice: string): string {
  const lines = text.split("\n");
  const places = starts.slice(0, MAX_PLACES).map((start) => {
    const number = text.slice(0, start).split("\n").length;
    return `line ${number}: ${clipLine(lines[number - 1]?.trim() ?? "", 160)}`;
  });
  const more = starts.length > MAX_PLACES ? ["…"] : [];
  return [`Nothing changed: old_str matches ${starts.length} places. ${advice}`, ...places, ...more].join("\n");
}

/** Why there was no match, with the file's own text to copy from. */
function describeMiss(text: string, search: string, replacement: string): string {
  const opening = "Nothing changed: old_str is not in the file.";
  const made = replacement.trim().length >= DISTINCTIVE ? lineOf(text, replacement) : undefined;
  // A replacement that is part of the search is in the file before the edit too.
  if (made !== undefined && !search.includes(replacement.trim()) && text.includes(replacement.trim())) {
    return `${opening} new_str is, at line ${made}, so this edit seems already made.`;
  }
  const hint = made === undefined ? "" : ` Text like new_str is at line ${made}, so this edit may be already made.`;
  const wanted = linesOf(search);
  const nearest = nearestLines(linesOf(text), wanted);
  const [first, last] = [nearest[0], nearest.at(-1)];
  if (!first && text.length <= SHORT_FILE) return `${opening}${hint} The file holds:\n${text.trimEnd() || "[nothing]"}`;
  if (!first || !last) return `${opening}${hint} Nothing like it is there: check the path, and read the file again.`;

  const differing = nearest.find((line, index) => line.text !== wanted[index]?.text) ?? first;
  const from = Math.max(first.number, Math.min(differing.number - 5, last.number - MAX_SHOWN_LINES + 1));
  const to = Math.min(last.number, from + MAX_SHOWN_LINES - 1);
  const shown = text.split("\n").slice(from - 1, to);
  const heading = `${opening}${hint} The nearest text first differs at line ${differing.number}. Lines ${from}-${to}:`;
  return [heading, ...shown.map((line) => clipLine(line, 400))].join("\n");
}

function lineOf(text: string, part: string): number | undefined {
  const at = text.indexOf(part.trim());
  return at < 0 ? findLoosely(text, part)[0]?.lines[0]?.number : text.slice(0, at).split("\n").length;
}

/** The lines most like the search. Each shared line scores a starting position, and rare lines score more. */
function nearestLines(lines: Line[], wanted: Line[]): Line[] {
  const places = new Map<string, number[]>(wanted.map(({ key }) => [key, []]));
  for (const [index, { key }] of lines.entries()) places.get(key)?.push(index);
  const votes = new Map<number, number>();
  for (const [offset, { key }] of wanted.entries()) {
    const found = key.length > 3 ? (places.get(key) ?? []) : [];
    for (const index of found.slice(0, 200)) {
      votes.set(index - offset, (votes.get(index - offset) ?? 0) + key.length / found.length);
    }
  }
  const start = [...votes].sort(([, one], [, other]) => other - one)[0]?.[0] ?? mostAlike(lines, wanted);
  return start === undefined ? [] : lines.slice(Math.max(0, start), start + wanted.length);
}

/** With no line in common: where the search would begin, going by the line most like its longest. */
function mostAlike(lines: Line[], wanted: Line[]): number | undefined {
  const longest = wanted.toSorted((one, other) => other.key.length - one.key.length)[0];
  if (!longest) return undefined;
  const target = longest.key.slice(0, 120);
  let best: { index?: number; likeness: number } = { likeness: 0.5 };
  for (const [index, line] of lines.entries()) {
    const key = line.key.slice(0, 120);
    // The search may be only part of a line, so a line's extra length costs little.
    const extra = Math.max(0, key.length - target.length);
    const likeness = 1 - (distance(key, target) - extra * 0.7) / target.length;
    if (likeness > best.likeness) best = { index, likeness };
  }
  return best.index === undefined ? undefined : best.index - wanted.indexOf(longest);
}
