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

/** With thousands separators, and without the cost of loading Intl. */
export function count(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** Keeps both ends of a long line, and never splits a surrogate pair. */
export function clip(text: string, width: number): string {
  if (text.length <= width) return text;
  const head = text.slice(0, Math.ceil(width * 0.7)).replace(/[\ud800-\udbff]$/, "");
  const tail = text.slice(text.length - Math.floor(width * 0.2)).replace(/^[\udc00-\udfff]/, "");
  return `${head}[… ${count(text.length - head.length - tail.length)} characters …]${tail}`;
}

export function clipRow(row: Row, width: number): Row {
  return row.text.length <= width ? row : { ...row, text: clip(row.text, width), cut: true };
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
