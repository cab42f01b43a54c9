import { stripVTControlCharacters } from "node:util";
import { formatCount, shellQuote } from "../text.ts";

const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]|\p{Surrogate}/gu;
const BLANK = /[\xad\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2060-\u2064\u3164\uffa0\u{e0000}-\u{e01ef}]/u;
/** Emoji and some scripts are written with joiners, but ASCII never is. */
const STRAY_JOINER = /(?<![^\0-\x7f])[\u200c\u200d]/u;
const UNSEEN = new RegExp([UNPRINTABLE, BLANK, STRAY_JOINER].map(({ source }) => source).join("|"), "gu");

/** Drops colours, control characters and the marks that reorder text, and ends every line with LF. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(UNPRINTABLE, "");
}

/** Spells out what a screen would act on or hide, for names, commands and code, where a reviewer must miss nothing. */
export function visible(text: string): string {
  return text.replace(UNSEEN, (character) => {
    // In a path, U+DC80 to U+DCFF stand for bytes that are not UTF-8.
    const code = (character.codePointAt(0) ?? 0)
      .toString(16)
      .replace(/^dc(?=[89a-f].$)/, "")
      .padStart(2, "0");
    return code.length === 2 ? `\\x${code}` : code.length <= 4 ? `\\u${code.padStart(4, "0")}` : `\\u{${code}}`;
  });
}

/** One printable line of at most `limit` characters. */
export function oneLine(text: string, limit: number): string {
  const line = printable(text.slice(0, limit * 8))
    .replace(/\s+/g, " ")
    .trim();
  return line.length <= limit ? line : `${printable(line.slice(0, limit - 1)).trimEnd()}…`;
}

/** The printable start of a text, ending with a whole line where that loses little. */
export function head(text: string, limit: number): string {
  if (text.length <= limit) return printable(text);
  const lineEnd = text.lastIndexOf("\n", limit);
  return printable(text.slice(0, lineEnd > limit / 2 ? lineEnd : limit));
}

/** The printable start and end of a command's output, since failures are reported at either. */
export function headAndTail(text: string, limit: number): string {
  if (text.length <= limit) return printable(text);
  const start = head(text, Math.floor(limit / 3));
  const rest = text.slice(text.length - Math.floor((limit * 2) / 3));
  const lineStart = rest.indexOf("\n") + 1;
  const end = printable(lineStart < rest.length / 2 ? rest.slice(lineStart) : rest);
  return `${start}\n[${formatCounted(text.length - start.length - end.length, "character")} left out]\n${end}`;
}

/** Breaks a line between words, or inside one that fills a row. Unlike wrap-ansi, it takes linear time. */
export function wrap(line: string, columns: number): string[] {
  const rows: string[] = [];
  let row = "";
  let width = 0;
  for (const character of line) {
    width += widthOf(character);
    if (width > columns) {
      const space = character === " " ? row.length : row.lastIndexOf(" ");
      rows.push(space > 0 ? row.slice(0, space) : row);
      row = space > 0 ? row.slice(space + 1) : "";
      width = Array.from(row + character).reduce((sum, each) => sum + widthOf(each), 0);
      if (character === " ") continue;
    }
    row += character;
  }
  return [...rows, row];
}

/** Errs on the wide side, which at worst ends a row early. */
function widthOf(character: string): number {
  return character === "\t" ? 8 : character < "\u1100" ? 1 : 2;
}

export function escapeHtml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;");
}

/** For a command that a person is to copy. */
export function shellWord(text: string): string {
  return shellQuote(oneLine(text, 500));
}

/** `1 file`, `1,200 files`. */
export function formatCounted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** US dollars, with more digits for small sums: neither an unknown price nor a tiny one may read as free. */
export function formatCost(cost: number | undefined): string {
  if (cost === undefined) return "unknown";
  if (cost > 0 && cost < 0.0001) return "under $0.0001";
  const [dollars, fraction] = cost.toFixed(cost < 0.1 ? 4 : 2).split(".");
  return `$${formatCount(Number(dollars))}.${fraction?.replace(/(?<=\d\d)0+$/, "")}`;
}

/** `40ms`, `1.2s`, `45s`, `3m 05s`, `1h 02m`. */
export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 9950) return `${(Math.round(ms / 100) / 10).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m ${twoDigits(seconds % 60)}s`;
  return `${Math.floor(minutes / 60)}h ${twoDigits(minutes % 60)}m`;
}

function twoDigits(count: number): string {
  return String(count).padStart(2, "0");
}
