import { clipLine } from "../../text.ts";

const LINES = 400;
/** Asking for a few last lines would cost a step, so they come along. */
const SLACK = 100;
const MAX_CHARACTERS = 48_000;
const MAX_WIDTH = 2000;

export interface Window {
  /** Indexes of lines, the end excluded. */
  start: number;
  end: number;
  text: string;
  /** Where the window lies and how to go on. Empty when it holds the whole file. */
  note: string;
}

/** `total` is more than `lines` holds for a file too large to load whole. A negative offset counts from the end. */
export function chooseWindow(lines: string[], total: number, offset = 1, limit = 0): Window {
  const start = Math.max(0, Math.trunc(offset < 0 ? total + offset : offset - 1));
  if (start >= total) throw new Error(`offset ${offset} is past the end: the last line is ${total}.`);
  if (start >= lines.length)
    throw new Error(`Only the first ${lines.length} of its ${total} lines can be read here. Use sed.`);
  const wanted = limit >= 1 ? Math.trunc(limit) : lines.length - start <= LINES + SLACK ? LINES + SLACK : LINES;

  const shown: string[] = [];
  let characters = 0;
  let isClipped = false;
  for (const line of lines.slice(start, start + wanted)) {
    const text = clipLine(line, wanted === 1 ? MAX_CHARACTERS / 2 : MAX_WIDTH);
    characters += text.length + 1;
    if (characters > MAX_CHARACTERS) break;
    isClipped ||= text !== line;
    shown.push(text);
  }

  const end = start + shown.length;
  const notes = [
    (start > 0 || end < total) && `lines ${start + 1}-${end} of ${total}`,
    end < lines.length && `go on with offset ${end + 1}`,
    isClipped && `long lines are cut: ${wanted === 1 ? "use cut -c or grep -o" : "read one with limit 1"}`,
  ].filter(Boolean);
  return { start, end, text: withLineMarks(shown, start), note: notes.length > 0 ? `[${notes.join("; ")}]` : "" };
}

// A number on every line would add a fifth to what a read costs, so one line in ten is marked.
const EVERY = 10;
const MARK = /^\[line \d+0\](?:\r?\n|$)/gm;

/** `start` is the index of the first line. A few lines need no marks. */
function withLineMarks(lines: string[], start: number): string {
  if (lines.length <= 2 * EVERY) return lines.join("\n");
  return lines
    .map((text, at) => ((start + at + 1) % EVERY === 0 ? `[line ${start + at + 1}]\n${text}` : text))
    .join("\n");
}

/** Text that the model copied from a read, without the marks, unless the file really has such lines. */
export function withoutLineMarks(copied: string, file: string): string {
  return file === "" || file.search(MARK) >= 0 ? copied : copied.replace(MARK, "");
}
