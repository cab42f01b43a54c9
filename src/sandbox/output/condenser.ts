import { formatCount } from "../../text.ts";
import type { Output } from "../types.ts";
import { summarizeFailures } from "./summary.ts";
import { beginning, excerpt, foldNoise, foldSimilar } from "./fold.ts";
import { findFailures, type FailureReport } from "./failures.ts";
import { compactTree, groupPaths, unpadNumbers } from "./listing.ts";
import { sizeOf, type Row, readRows } from "./rows.ts";
import { createSampler } from "./sampler.ts";
import { PASSED, TOTALS } from "./patterns.ts";

/** Code up to this size is shown whole. Of more, the model gets an unbroken start, about as long as read_file's. */
const WHOLE_CODE = 32_000;
const START_OF_CODE = 16_000;
const TIMESTAMP = /^\W{0,2}(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d/;

export interface Condenser {
  /** The chunk is copied, so its memory may be used again. */
  write(chunk: Buffer): void;
  /** What has been written so far. More may be written afterwards. */
  finish(): Output;
}

/** Turns a command's output, of any size, into about `limit` characters that are worth a model's reading. */
export function createCondenser(limit = 10_000, isReading = false): Condenser {
  const sampler = createSampler();
  let bytes = 0;
  let ending = "";
  return {
    write(chunk) {
      if (chunk.length === 0) return;
      bytes += chunk.length;
      ending = chunk.at(-1) === 0x0a ? "\n" : "";
      sampler.write(chunk);
    },
    finish() {
      const rows = readRows(sampler.pieces());
      const shown = condense(rows, limit, isReading);
      const cut = shown.some((row) => row.cut);
      const text = shown.map((row) => row.text).join("\n");
      return { text: cut ? `${text}\n[cut from ${formatCount(bytes)} bytes]` : text + ending, bytes, cut };
    },
  };
}

/** Each step loses more than the one before, so it is taken only when the text is still too long. */
function condense(printed: Row[], limit: number, isReading: boolean): Row[] {
  const tree = sizeOf(printed) > limit / 10 && compactTree(printed, limit / 2);
  if (tree) return tree;
  const report = findFailures(printed);
  const rows = unpadNumbers(printed);
  const isLong = sizeOf(rows) > limit;
  // A diff or a document may hold lines that look like test results.
  const isDiff = rows.slice(0, 50).some(({ text }) => text.startsWith("diff --git "));
  const hasTotals = rows.slice(-20).some(({ text }) => TOTALS.test(text.slice(0, 200)));
  if (isReading && (isDiff || !isLog(rows, report, hasTotals)))
    return sizeOf(rows) <= WHOLE_CODE ? rows : beginning(rows, START_OF_CODE);
  if (isLong && !isDiff && report.failures.length > 0) return summarizeFailures(rows, report, limit);
  const tidy = groupPaths(foldNoise(rows, !isDiff && (isLong || hasTotals)), limit);
  if (sizeOf(tidy) <= limit) return tidy;
  const folded = foldSimilar(tidy);
  return sizeOf(folded) <= limit ? folded : excerpt(folded, limit);
}

function isLog(rows: Row[], { failures }: FailureReport, hasTotals: boolean): boolean {
  if (hasTotals && (failures.length > 0 || rows.some(({ text }) => PASSED.test(text.slice(0, 500))))) return true;
  return rows.filter(({ text }) => TIMESTAMP.test(text)).length > rows.length / 2;
}
