import { statfsSync } from "node:fs";
import { totalmem } from "node:os";
import type { TaggedProcess } from "../processes.ts";
import type { WorkerSetup } from "../protocol.ts";

const MB = 2 ** 20;
const MAX_PROCESSES = 2048;
/** Counts threads, and all of the user's, so it only backs up the ceiling on processes. */
const MAX_TASKS = 16_384;
/** Left for errand, its git and the runner. */
const SPARE_MEMORY = 512 * MB;
const SPARE_DISK = 1024 * MB;

/** `tag` is the job that is most to blame, when that can be told. */
type Breach = { reason: string; tag?: number };

export interface CeilingWatch {
  /** A shell's own limits, for what is quicker than any look. */
  limits: string;
  check(all: TaggedProcess[]): Breach | undefined;
}

export function watchCeilings({ ceilings, privateDir }: WorkerSetup): CeilingWatch {
  const freeDisk = (): number => {
    try {
      const { bavail, bsize } = statfsSync(privateDir);
      return bavail * bsize;
    } catch {
      return Infinity;
    }
  };
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  let lastFree = freeDisk();
  const {
    processes = MAX_PROCESSES,
    memoryBytes = Math.max(memory * 0.9 - SPARE_MEMORY, memory / 2),
    diskBytes = Math.max(lastFree - SPARE_DISK, lastFree / 2),
  } = ceilings ?? {};
  const floor = lastFree - diskBytes;

  const check: CeilingWatch["check"] = (all) => {
    const free = freeDisk();
    // Only while it grows, so that a command that frees space may still run.
    const isFilling = free < floor && free < lastFree - MB;
    if (isFilling || free > lastFree || free >= floor) lastFree = free;
    if (all.length > processes) {
      return { reason: `more than ${processes} processes were running.`, tag: heaviest(all, () => 1) };
    }
    if (all.reduce((sum, { bytes }) => sum + bytes, 0) > memoryBytes) {
      const reason = `commands used more than ${Math.round(memoryBytes / MB)} MB of memory.`;
      return { reason, tag: heaviest(all, ({ bytes }) => bytes) };
    }
    if (!isFilling) return undefined;
    return { reason: `commands used more than ${Math.round(diskBytes / MB)} MB of disk. Remove what they wrote.` };
  };
  return { check, limits: `ulimit -c 0; ulimit -u ${MAX_TASKS}; ulimit -f ${Math.ceil(diskBytes / 1024)}` };
}

function heaviest(all: TaggedProcess[], weigh: (one: TaggedProcess) => number): number | undefined {
  const weights = new Map<number, number>();
  for (const one of all) weights.set(one.tag, (weights.get(one.tag) ?? 0) + weigh(one));
  return [...weights].sort((a, b) => b[1] - a[1])[0]?.[0];
}
