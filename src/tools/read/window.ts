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

/** A negative offset counts from the end. */
export function chooseWindow(lines: string[], offset = 1, limit = 0): Window {
  const start = Math.max(0, Math.trunc(offset < 0 ? lines.length + offset : offset - 1));
  if (start >= lines.length) throw new Error(`offset ${offset} is past the end: the last line is ${lines.length}.`);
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
    (start > 0 || end < lines.length) && `lines ${start + 1}-${end} of ${lines.length}`,
    end < lines.length && `go on with offset ${end + 1}`,
    isClipped && `long lines are cut: ${wanted === 1 ? "use cut -c or grep -o" : "read one with limit 1"}`,
  ].filter(Boolean);
  return { start, end, text: shown.join("\n"), note: notes.length > 0 ? `[${notes.join("; ")}]` : "" };
}
