import type { Output } from "../types.ts";
import { digest } from "./digest.ts";
import { excerpt } from "./excerpt.ts";
import { findFailures } from "./failures.ts";
import { foldRoutine, foldSimilar } from "./fold.ts";
import { groupPaths } from "./group.ts";
import { count, sizeOf, type Row } from "./rows.ts";
import { createSampler } from "./sampler.ts";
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
      const failures = [...new Set(report.failures.map(({ name }) => name))].slice(0, MAX_FAILURE_NAMES);
      const isLong = sizeOf(rows) > limit;
      const shown =
        isLong && failures.length > 0 ? digest(rows, report, limit) : fit(groupPaths(foldRoutine(rows), limit), limit);
      const cut = shown.some((row) => row.cut);
      const text = shown.map((row) => row.text).join("\n");
      return { text: cut ? `${text}\n[cut from ${count(bytes)} bytes]` : text + ending, bytes, cut, failures };
    },
  };
}

/** Each step loses more than the one before, so it is taken only when the text is still too long. */
function fit(rows: Row[], limit: number): Row[] {
  if (sizeOf(rows) <= limit) return rows;
  const folded = foldSimilar(rows);
  return sizeOf(folded) <= limit ? folded : excerpt(folded, limit);
}
