import { formatCount } from "../../text.ts";
import { clipRow, type Row } from "./rows.ts";
import { TROUBLE } from "./signs.ts";

/** Room for the note that stands for a gap. */
const GAP = 36;

/** The head, the tail, and the lines between them that report trouble, in `limit` characters. */
export function excerpt(all: Row[], limit: number): Row[] {
  const width = Math.floor(Math.max(Math.min(400, limit / 4), (limit * 0.9) / all.length));
  const rows = all.map((row) => clipRow(row, width));
  const kept = new Set<number>();
  let room = limit - 2 * GAP;

  function keep(index: number, floor: number): boolean {
    const row = rows[index];
    if (!row) return false;
    if (kept.has(index)) return true;
    if (room - row.text.length - 1 < floor) return false;
    room -= row.text.length + 1;
    kept.add(index);
    return true;
  }

  for (let index = rows.length - 1; keep(index, limit * 0.7);) index--;
  const seen = new Set<string>();
  for (const [index, { text }] of rows.entries()) {
    if (room < limit * 0.35) break;
    if (kept.has(index) || seen.has(text) || !TROUBLE.test(text)) continue;
    seen.add(text);
    if (!kept.has(index - 2)) room -= GAP;
    for (const near of [index, index - 1, index + 1, index + 2]) keep(near, limit * 0.3);
  }
  for (let index = 0; keep(index, 0);) index++;
  return withGaps(rows, kept);
}

/** The first lines, unbroken, in `limit` characters, and where the rest starts. */
export function beginning(all: Row[], limit: number): Row[] {
  const rows = all.map((row) => clipRow(row, 2000));
  let room = limit;
  const end = rows.findIndex(({ text }) => (room -= text.length + 1) < 0);
  if (end < 0) return rows;
  return [...rows.slice(0, end), { text: `[the rest starts at line ${rows[end]?.line ?? end + 1}]`, cut: true }];
}

/** The kept rows, with a note for each stretch between them that names its lines in the whole output. */
function withGaps(rows: Row[], kept: Set<number>): Row[] {
  const shown: Row[] = [];
  let gap: Row | undefined;
  for (const [index, row] of rows.entries()) {
    if (!kept.has(index)) {
      gap ??= row;
      continue;
    }
    if (gap) shown.push({ text: describeGap(gap.line, row.line), cut: true });
    gap = undefined;
    shown.push(row);
  }
  return gap ? [...shown, { text: "[…]", cut: true }] : shown;
}

function describeGap(from: number | undefined, next: number | undefined): string {
  if (from === undefined || next === undefined || next <= from) return "[…]";
  return `[… ${formatCount(next - from)} lines: ${from}-${next - 1}]`;
}
