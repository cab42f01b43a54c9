import { formatCount } from "../../text.ts";
import { runsOf, sizeOf, type Row } from "./rows.ts";
import { PASSED, PROGRESS, TEST_CHATTER, TROUBLE } from "./signs.ts";

/** A shorter run costs less than the words that would stand for it and for the saved file. */
const WORTH_FOLDING = 400;

/** Folds what nobody reads: passing tests, install progress, and one line over and over. */
export function foldRoutine(rows: Row[], isTestRun: boolean): Row[] {
  const folded = runsOf(rows, routineOf).flatMap(({ key, rows: run }): Row[] => {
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

/** Folds runs of lines that differ only in their numbers, unless they report trouble. */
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

function routineOf(text: string): "tests" | "progress" | undefined {
  if (text.length > 500) return undefined;
  if (PASSED.test(text) || TEST_CHATTER.test(text)) return "tests";
  return PROGRESS.test(text) ? "progress" : undefined;
}

function shapeOf(text: string): string {
  return text.length > 500 || TROUBLE.test(text)
    ? text
    : text.replace(/\b[\da-f]{7,}\b|\d+/g, "0").replace(/\s+/g, " ");
}
