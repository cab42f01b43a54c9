/** A string literal, whose spaces are content, or a run of spaces outside one. */
const SPACING = /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`)|\s+/g;
const WORD = /[\p{L}\p{N}_$]/u;
const OPERATOR = /[-+*/<>=!&|]/;
/** Longer lines are data, and are compared as they are. */
const MAX_LINE = 1000;
const COMMENT = /^\s*(?:#\s|\/\/|\/?\*)/;

/** A line that is not blank. */
export interface Line {
  text: string;
  /** From 1. */
  number: number;
  /** Its offset in the whole text. */
  start: number;
  indent: string;
  /** The same for two lines that differ only in spacing that means nothing. */
  key: string;
}

export function linesOf(whole: string): Line[] {
  const lines: Line[] = [];
  let start = 0;
  for (const [index, text] of whole.split("\n").entries()) {
    const content = text.trim();
    const indent = text.slice(0, text.length - text.trimStart().length);
    if (content !== "") lines.push({ text, number: index + 1, start, indent, key: keyOf(content) });
    start += text.length + 1;
  }
  return lines;
}

/** Whether taking the space from between these two characters would make them one word or one operator. */
export function wouldJoin(before = "", after = ""): boolean {
  return [WORD, OPERATOR].some((kind) => kind.test(before) && kind.test(after));
}

function keyOf(content: string): string {
  if (content.length > MAX_LINE) return content;
  return content.replace(
    SPACING,
    (found, literal: string | undefined, at: number) =>
      literal ?? (wouldJoin(content[at - 1], content[at + found.length]) ? " " : ""),
  );
}

/**
 * Learns how the model's indentation relates to the file's from the lines that matched, and carries new lines over.
 * Gives nothing when the two nest their lines differently: the model then has the code's structure wrong.
 */
export function createReindenter(
  written: Line[],
  found: Line[],
  replacement: Line[],
): ((line: Line, index: number) => string | undefined) | undefined {
  const pairs = written.map(({ indent, text }, index) => ({ from: indent, to: found[index]?.indent ?? "", text }));
  const code = pairs.filter(({ text }) => !COMMENT.test(text));
  // Models often begin at the first word of a line, and indent the following lines in full.
  const [first, ...following] = pairs;
  const isBare =
    first?.from === "" && first.to !== "" && following.length > 0 && following.every(({ from, to }) => from === to);
  const known = levelsOf(isBare ? following : code.length > 0 ? code : pairs);
  if (!known) return undefined;

  const indents = (lines: Line[]): string[] => lines.map(({ indent }) => indent);
  const modelUnit = unitOf(indents([...written, ...replacement].filter(({ text }) => !COMMENT.test(text))));
  const fileUnit = known.some(({ to }) => to.includes("\t")) ? "\t" : unitOf(known.map(({ to }) => to));
  const keepsUnit = isShift(known) && !known.some(({ to }) => to !== "" && to[0] !== modelUnit[0]);

  return ({ indent, text }, index) => {
    const content = text.slice(indent.length);
    if (isBare && index === 0 && indent === "") return (found[0]?.indent ?? "") + content;
    const anchor = known.findLast(({ from }) => from.length <= indent.length) ?? known[0];
    if (!anchor) return undefined;
    const extra = indent.length - anchor.from.length;
    if (extra < 0) {
      const width = anchor.to.length + (keepsUnit ? extra : (extra / modelUnit.length) * fileUnit.length);
      return width >= 0 && Number.isInteger(width) ? anchor.to.slice(0, width) + content : undefined;
    }
    if (keepsUnit) return anchor.to + indent.slice(anchor.from.length) + content;
    const levels = fileUnit.repeat(Math.floor(extra / modelUnit.length));
    return anchor.to + levels + " ".repeat(extra % modelUnit.length) + content;
  };
}

interface Level {
  from: string;
  to: string;
}

/** The distinct indentations from shallow to deep, if the file agrees on that order. */
function levelsOf(pairs: Level[]): Level[] | undefined {
  const levels = [...new Map(pairs.map((pair) => [`${pair.from}|${pair.to}`, pair])).values()];
  levels.sort((one, other) => one.from.length - other.from.length);
  const isOrdered = levels.every(({ from, to }, index) => {
    const outer = levels[index - 1];
    return !outer || (outer.from.length < from.length && outer.to.length < to.length);
  });
  return isOrdered ? levels : undefined;
}

function isShift(pairs: Level[]): boolean {
  return new Set(pairs.map(({ from, to }) => to.length - from.length)).size === 1;
}

/** One level: a tab, or the smallest step between these indentations. */
function unitOf(indents: string[]): string {
  if (indents.some((indent) => indent.includes("\t"))) return "\t";
  const widths = [...new Set(indents.map(({ length }) => length))].sort((one, other) => one - other);
  const steps = widths.slice(1).map((width, index) => width - (widths[index] ?? 0));
  return " ".repeat(steps.length > 0 ? Math.min(...steps) : (widths[0] ?? 0) % 4 === 0 ? 4 : 2);
}
