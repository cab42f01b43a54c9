import { clipLine } from "../../text.ts";
import type { Piece } from "./sampler.ts";

/** One line of condensed output. */
export interface Row {
  text: string;
  /** Its line in the whole output, from 1. Unknown after a stretch that was skipped unread. */
  line?: number;
  /** It stands for something that is not shown. */
  cut?: boolean;
}

export function sizeOf(rows: Row[]): number {
  return rows.reduce((size, row) => size + row.text.length + 1, 0);
}

export function clipRow(row: Row, width: number): Row {
  return row.text.length <= width ? row : { ...row, text: clipLine(row.text, width), cut: true };
}

/** Splits rows into runs of neighbours with the same key. */
export function runsOf<Key>(rows: Row[], keyOf: (text: string, index: number) => Key): { key: Key; rows: Row[] }[] {
  const runs: { key: Key; rows: Row[] }[] = [];
  for (const [index, row] of rows.entries()) {
    const key = keyOf(row.text, index);
    const last = runs.at(-1);
    if (last && last.key === key) last.rows.push(row);
    else runs.push({ key, rows: [row] });
  }
  return runs;
}

/** Colours and cursor moves, titles and links, and the two-character escapes. */
export const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
const CONTROL = /[\x00-\x08\x0b\x0d-\x1f\x7f]/;

/** The lines that a terminal would be left showing: no colours, and only the last drawing of a progress bar. */
export function readRows(pieces: Piece[]): Row[] {
  const rows: Row[] = [];
  let line: number | undefined = 0;
  for (const piece of pieces) {
    if (piece.skipped) {
      rows.push({ text: "[…]", cut: true });
      line = undefined;
    }
    const lines = piece.text.split("\n");
    if (lines.at(-1) === "") lines.pop();
    for (const text of lines) {
      if (line !== undefined) line++;
      if (!CONTROL.test(text)) {
        rows.push({ text, line });
        continue;
      }
      for (const [, up] of text.matchAll(/\x1b\[(\d*)[AF]/g)) rows.length = Math.max(0, rows.length - Number(up || 1));
      rows.push({ text: lastDrawing(text), line });
    }
  }
  return rows;
}

function lastDrawing(line: string): string {
  const drawings = line
    .replace(/\x1b\[[01]?G/g, "\r")
    .replace(ESCAPES, "")
    .split("\r");
  const last = drawings.findLast((drawing) => drawing !== "") ?? "";
  return (last.includes("\b") ? backspaced(last) : last).replace(/\0+/g, "␀").replace(new RegExp(CONTROL, "g"), "");
}

function backspaced(text: string): string {
  const kept: string[] = [];
  for (const character of text) {
    if (character === "\b") kept.pop();
    else kept.push(character);
  }
  return kept.join("");
}
