import { clipLine } from "../../text.ts";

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
export function runsOf<Key>(rows: Row[], keyOf: (text: string) => Key): { key: Key; rows: Row[] }[] {
  const runs: { key: Key; rows: Row[] }[] = [];
  for (const row of rows) {
    const key = keyOf(row.text);
    const last = runs.at(-1);
    if (last && last.key === key) last.rows.push(row);
    else runs.push({ key, rows: [row] });
  }
  return runs;
}
