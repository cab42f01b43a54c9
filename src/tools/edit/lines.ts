/** A string literal, whose spaces are content, or a run of spaces outside one. */
const SPACING = /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`)|\s+/g;
const WORD = /[\p{L}\p{N}_$]/u;
const OPERATOR = /[-+*/<>=!&|]/;
/** Longer lines are data, and are compared as they are. */
const MAX_LINE = 1000;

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
