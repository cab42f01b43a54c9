import { ESCAPES } from "./rows.ts";
import { ERROR_LINE } from "./patterns.ts";

const HEAD = 1024 * 1024;
/** Short lines cost more memory than their bytes do. */
const HEAD_LINES = 40_000;
const BLOCK = 32 * 1024;
/** The most that is kept from between the head and the tail. */
const MIDDLE = 2 * 1024 * 1024;
const LINES_BEFORE = 10;
const LINES_AFTER = 60;
/** Searching for bytes is many times faster than decoding them, and every error line holds one of these. */
const ERROR_WORDS = [
  "FAIL",
  "Fail",
  "rror",
  "ERROR",
  "FATAL",
  "fatal",
  "not ok",
  "panic",
  "Traceback",
  "Exception",
  "____",
  "✖",
  "●",
];

/** A stretch of the output. `skipped` says that something before it was dropped. */
export interface Piece {
  text: string;
  skipped: boolean;
}

/** Keeps the head, the tail and the surroundings of any errors between them, in bounded memory. */
export function createSampler(): { write(chunk: Buffer): void; pieces(): Piece[] } {
  const head: Buffer[] = [];
  const middle: Piece[] = [];
  let headRoom = HEAD;
  let headLines = 0;
  let middleSize = 0;
  let window: Buffer | undefined;
  let filled = 0;
  let headIsWhole = false;
  let linesToKeep = LINES_AFTER;

  function keepErrors(block: Buffer): void {
    if (middleSize > MIDDLE || (linesToKeep === 0 && !ERROR_WORDS.some((hint) => block.includes(hint)))) return;
    const lines = block.toString().replace(ESCAPES, "").split("\n");
    if (lines.at(-1) === "") lines.pop();
    let next = 0;
    for (const [index, line] of lines.entries()) {
      const followsError = linesToKeep > 0;
      if (ERROR_LINE.test(line.slice(0, 300))) linesToKeep = LINES_AFTER;
      else if (followsError) linesToKeep--;
      else continue;
      const from = Math.max(next, index - LINES_BEFORE);
      // The round trip copies the text: a slice would keep its whole block alive.
      const text = Buffer.from(
        `${lines
          .slice(from, index + 1)
          .join("\n")
          .slice(-2000)}\n`,
      ).toString();
      const last = middle.at(-1);
      if (last && followsError) last.text += text;
      else middle.push({ text, skipped: !followsError });
      middleSize += text.length + 32;
      next = index + 1;
    }
  }

  return {
    write(chunk) {
      let offset = Math.min(chunk.length, headRoom);
      if (offset > 0) head.push(Buffer.from(chunk.subarray(0, offset)));
      headRoom -= offset;
      for (let at = 0; headRoom > 0 && (at = chunk.indexOf(0x0a, at) + 1) > 0;) {
        if (++headLines > HEAD_LINES) headRoom = 0;
      }
      while (offset < chunk.length) {
        window ??= Buffer.allocUnsafe(2 * BLOCK);
        if (filled === window.length) {
          const end = window.lastIndexOf(0x0a, BLOCK) + 1 || boundary(window, BLOCK);
          // The first block joins the head, so that the head ends with a whole line.
          if (headIsWhole) keepErrors(window.subarray(0, end));
          else head.push(Buffer.from(window.subarray(0, end)));
          headIsWhole = true;
          filled = window.copy(window, 0, end);
        }
        const copied = chunk.copy(window, filled, offset);
        filled += copied;
        offset += copied;
      }
    },
    pieces() {
      const tail = window?.subarray(0, filled) ?? Buffer.alloc(0);
      if (middle.length === 0) return [{ text: Buffer.concat([...head, tail]).toString(), skipped: false }];
      return [
        { text: Buffer.concat(head).toString(), skipped: false },
        ...middle,
        { text: tail.toString(), skipped: linesToKeep === 0 || middleSize > MIDDLE },
      ];
    },
  };
}

/** Steps back over UTF-8 continuation bytes. */
function boundary(bytes: Buffer, at: number): number {
  let index = at;
  while (index > at - 3 && (bytes.readUInt8(index) & 0xc0) === 0x80) index--;
  return index;
}
