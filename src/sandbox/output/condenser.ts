import { formatCount } from "../../text.ts";
import type { Output } from "../types.ts";
import { digest } from "./digest.ts";
import { excerpt } from "./excerpt.ts";
import { findFailures, type FailureReport } from "./failures.ts";
import { foldRoutine, foldSimilar } from "./fold.ts";
import { groupPaths } from "./group.ts";
import { sizeOf, type Row } from "./rows.ts";
import { createSampler } from "./sampler.ts";
import { TOTALS } from "./signs.ts";
import { readRows } from "./terminal.ts";

const MAX_FAILURE_NAMES = 2000;

export interface Condenser {
  /** The chunk is copied, so its memory may be used again. */
  write(chunk: Buffer): void;
  /** What has been written so far. More may be written afterwards. */
  finish(): Output;
}

/** Turns a command's output, of any size, into about `limit` characters that are worth a model's reading. */
export function createCondenser(limit = 10_000): Condenser {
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
      const report = findFailures(rows);
      const failures = report.failures.slice(0, MAX_FAILURE_NAMES).map(({ name }) => name);
      const shown = condense(rows, report, limit);
      const cut = shown.some((row) => row.cut);
      const text = shown.map((row) => row.text).join("\n");
      return { text: cut ? `${text}\n[cut from ${formatCount(bytes)} bytes]` : text + ending, bytes, cut, failures };
    },
  };
}

/** Each step loses more than the one before, so it is taken only when the text is still too long. */
function condense(rows: Row[], report: FailureReport, limit: number): Row[] {
  const isLong = sizeOf(rows) > limit;
  // A diff or a document may hold lines that look like test results.
  const isDiff = rows.slice(0, 50).some(({ text }) => text.startsWith("diff --git "));
  if (isLong && !isDiff && report.failures.length > 0) return digest(rows, report, limit);
  const hasTotals = rows.slice(-20).some(({ text }) => TOTALS.test(text.slice(0, 200)));
  const tidy = groupPaths(foldRoutine(rows, !isDiff && (isLong || hasTotals)), limit);
  if (sizeOf(tidy) <= limit) return tidy;
  const folded = foldSimilar(tidy);
  return sizeOf(folded) <= limit ? folded : excerpt(folded, limit);
}
