import { distance } from "fastest-levenshtein";
import { clipLine } from "../../text.ts";
import { type Line, linesOf } from "./lines.ts";
import { findLoosely } from "./loose.ts";

const MAX_PLACES = 10;
const MAX_SHOWN_LINES = 40;
/** Showing a file this short costs less than the step that reading it would take. */
const SHORT_FILE = 2000;
/** A shorter replacement, such as a closing brace, is in any file by chance. */
const DISTINCTIVE = 8;

export function describePlaces(text: string, starts: number[], advice: string): string {
  const lines = text.split("\n");
  const places = starts.slice(0, MAX_PLACES).map((start) => {
    const number = text.slice(0, start).split("\n").length;
    return `line ${number}: ${clipLine(lines[number - 1]?.trim() ?? "", 160)}`;
  });
  const more = starts.length > MAX_PLACES ? ["…"] : [];
  return [`Nothing changed: old_str matches ${starts.length} places. ${advice}`, ...places, ...more].join("\n");
}

/** Why there was no match, with the file's own text to copy from. */
export function describeMiss(text: string, search: string, replacement: string): string {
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
