import { formatCount } from "../../text.ts";
import { runsOf, sizeOf, type Row, clipRow } from "./rows.ts";
import { PASSED, PROGRESS, TEST_NOISE, ERROR_LINE } from "./patterns.ts";

/** A shorter run costs less than the words that would stand for it and for the saved file. */
const WORTH_FOLDING = 400;

/** Folds what nobody reads: passing tests, install progress, and one line over and over. */
export function foldNoise(rows: Row[], isTestRun: boolean): Row[] {
  const kinds = noiseKindsOf(rows);
  const folded = runsOf(rows, (_, index) => kinds[index]).flatMap(({ key, rows: run }): Row[] => {
    if (key === undefined || run.length < 12 || sizeOf(run) < WORTH_FOLDING) return run;
    const passed = run.filter(({ text }) => PASSED.test(text)).length;
    if (key === "tests" && (passed === 0 || !isTestRun)) return run;
    const what = key === "tests" ? "of passing tests" : "of progress";
    return [{ text: `[${formatCount(run.length)} lines ${what}]`, line: run[0]?.line, cut: true }];
  });
  return runsOf(folded, (text) => text).flatMap(({ rows: run }) =>
    run.length < 4 || sizeOf(run) < 2 * WORTH_FOLDING
      ? run
      : [
          ...run.slice(0, 1),
          { text: `[the same line ${formatCount(run.length - 1)} more times]`, line: run[1]?.line, cut: true },
        ],
  );
}

/** Folds runs of lines that differ only in their numbers, unless they report errors. */
export function foldSimilar(rows: Row[]): Row[] {
  return runsOf(rows, shapeOf).flatMap(({ rows: run }) =>
    run.length < 8
      ? run
      : [
          ...run.slice(0, 2),
          { text: `[${formatCount(run.length - 3)} similar lines]`, line: run[2]?.line, cut: true },
          ...run.slice(-1),
        ],
  );
}

type NoiseKind = "tests" | "progress" | undefined;

/** Nested reporters print a suite's name one level above its tests, and a blank line between suites. */
function noiseKindsOf(rows: Row[]): NoiseKind[] {
  const kinds = rows.map(({ text }) => noiseKindOf(text));
  const indentOf = (index: number): number => rows[index]?.text.search(/\S/) ?? -1;
  for (let index = rows.length - 2; index > 0; index--) {
    if (kinds[index] || kinds[index + 1] !== "tests") continue;
    const text = rows[index]?.text ?? "";
    const isSuite =
      indentOf(index) > 0 && indentOf(index + 1) === indentOf(index) + 2 && !ERROR_LINE.test(text.slice(0, 500));
    if (isSuite || (text === "" && kinds[index - 1] === "tests")) kinds[index] = "tests";
  }
  return kinds;
}

function noiseKindOf(text: string): NoiseKind {
  if (text.length > 500) return undefined;
  if (PASSED.test(text) || TEST_NOISE.test(text)) return "tests";
  return PROGRESS.test(text) ? "progress" : undefined;
}

function shapeOf(text: string): string {
  return text.length > 500 || ERROR_LINE.test(text)
    ? text
    : text.replace(/\b[\da-f]{7,}\b|\d+/g, "0").replace(/\s+/g, " ");
}

/** Room for the note that stands for a gap. */
const GAP = 36;

/** The head, the tail, and the lines between them that report errors, in `limit` characters. */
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
    if (kept.has(index) || seen.has(text) || !ERROR_LINE.test(text)) continue;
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
