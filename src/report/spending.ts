import type { TranscriptEntry } from "../run/types.ts";

/** What some steps in a row cost, with their retries, subagents and compactions. */
export interface Bar {
  first: number;
  last: number;
  /** Input that was not read from the cache. */
  fresh: number;
  cached: number;
  output: number;
  /** US dollars. Absent when a price is unknown. */
  cost?: number;
}

/** One bar a step, or several steps a bar where that would give more than `limit`. Steps count through a whole chat. */
export function spendingByStep(entries: TranscriptEntry[], limit: number): Bar[] {
  const steps = entries.filter(startsStep).length;
  const width = Math.max(1, Math.ceil(steps / limit));
  const bars: Bar[] = [];
  let step = 0;
  for (const entry of entries) {
    if (startsStep(entry) && step++ % width === 0) {
      bars.push({ first: step, last: Math.min(step + width - 1, steps), fresh: 0, cached: 0, output: 0, cost: 0 });
    }
    const bar = bars.at(-1);
    if (entry.type !== "usage" || !bar) continue;
    bar.fresh += entry.usage.input - entry.usage.cached;
    bar.cached += entry.usage.cached;
    bar.output += entry.usage.output;
    bar.cost = bar.cost === undefined || entry.cost === undefined ? undefined : bar.cost + entry.cost;
  }
  return bars;
}

function startsStep(entry: TranscriptEntry): boolean {
  return entry.type === "step" && !entry.subagent;
}

export function tokensOf({ fresh, cached, output }: Bar): number {
  return fresh + cached + output;
}

/** Whether there is a cost to draw. An unknown price would be drawn as free, so one is enough to say no. */
export function isPriced(bars: Bar[]): boolean {
  return bars.every(({ cost }) => cost !== undefined) && bars.some(({ cost }) => cost !== 0);
}
