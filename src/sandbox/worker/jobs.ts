import type { ChildProcess } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { totalmem } from "node:os";
import { resolve } from "node:path";
import { tryOrUndefined } from "../../errors.ts";
import { shellQuote } from "../../text.ts";
import { freeBytes } from "../disk.ts";
import { type TaggedProcess, taggedProcesses, tagging, terminate } from "../processes.ts";
import type { WorkerSetup } from "../protocol.ts";
import { isRunning } from "./shells.ts";

const GRACE_MS = { timeout: 2000, aborted: 500, killed: 0 };
const WATCH_MS = 100;
const MB = 2 ** 20;
const MAX_PROCESSES = 2048;
/** Counts threads, and all of the user's, so it only backs up the ceiling on processes. */
const MAX_TASKS = 16_384;
/** Left for errand, its git and the runner. */
const SPARE_MEMORY = 512 * MB;
const SPARE_DISK = 1024 * MB;

/** A command or a server, with every process that comes from it. */
export interface Job {
  tag: number;
  child: ChildProcess;
  /** Whether the host still waits to hear how it ends. */
  awaited: boolean;
  /** Why it is being ended. The first reason wins. */
  ended?: { ending: keyof typeof GRACE_MS; note?: string; gone: Promise<void> };
}

/** Tags jobs, ends them, and holds them under the ceilings. */
export class Jobs {
  readonly #setup: WorkerSetup;
  readonly #byCall = new Map<number, Job>();
  readonly #ceilings: CeilingWatch;
  readonly #notes: string[] = [];
  #lastTag: number;
  #isWatching = false;

  constructor(setup: WorkerSetup) {
    this.#setup = setup;
    this.#lastTag = setup.tagBase;
    this.#ceilings = watchCeilings(setup);
    // Commands inherit this, so that when memory runs out the kernel kills one of them and not errand. Only Linux has it.
    tryOrUndefined(() => writeFileSync("/proc/self/oom_score_adj", "900"));
  }

  /** A new tag, and a script that gives a job's shell that tag, its limits and its working directory. */
  next(cwd?: string): { tag: number; prelude: string } {
    const { root } = this.#setup;
    const tag = --this.#lastTag;
    const wanted = cwd === undefined ? this.#setup.cwd : resolve(root, cwd);
    // A command may have removed the working directory, and the next one must be able to make it again.
    const folder = cwd !== undefined || existsSync(wanted) ? wanted : root;
    if (!existsSync(folder)) throw new Error(`The folder ${folder} does not exist.`);
    const limits = `{ ${tagging(tag)}; ${this.#ceilings.limits}; } 2>&-`;
    return { tag, prelude: `${limits}; cd ${shellQuote(folder)} || exit` };
  }

  add(call: number, tag: number, child: ChildProcess): Job {
    const job = { tag, child, awaited: true };
    this.#byCall.set(call, job);
    if (!this.#isWatching) setTimeout(() => this.#enforce(), WATCH_MS);
    this.#isWatching = true;
    return job;
  }

  end(job: Job, ending: keyof typeof GRACE_MS, note?: string): Promise<void> {
    const find = (): number[] => {
      const pids = this.#processes().flatMap(({ pid, tag }) => (tag === job.tag || tag < this.#lastTag ? [pid] : []));
      // Its shell may not have taken the tag yet.
      return isRunning(job.child) && job.child.pid ? [...pids, job.child.pid] : pids;
    };
    job.ended ??= { ending, note, gone: terminate(find, GRACE_MS[ending]) };
    return job.ended.gone;
  }

  async abort(call: number): Promise<void> {
    const job = this.#byCall.get(call);
    if (job) await this.end(job, "aborted");
  }

  feed(call: number, bytes: Buffer, end?: boolean): void {
    this.#byCall.get(call)?.child.stdin?.[end ? "end" : "write"](bytes);
  }

  /** Notes on the background jobs that were killed since the last call. */
  takeNotes(): string[] {
    return this.#notes.splice(0);
  }

  isIdle(): boolean {
    return this.#processes().length === 0;
  }

  killAll(): Promise<void> {
    return terminate(() => this.#processes().map(({ pid }) => pid), 0);
  }

  #processes(): TaggedProcess[] {
    const shells = [...this.#byCall.values()].map(({ child, tag }) => ({ pid: child.pid, tag }));
    return taggedProcesses(this.#setup.tagBase, this.#setup.ownsAllProcesses, shells);
  }

  #enforce(): void {
    const began = performance.now();
    const processes = this.#processes();
    const tags = new Set(processes.map(({ tag }) => tag));
    for (const [call, job] of this.#byCall) if (!job.awaited && !tags.has(job.tag)) this.#byCall.delete(call);

    const jobs = [...this.#byCall.values()];
    const breach = this.#ceilings.check(processes);
    if (breach) {
      const blamed = jobs.filter((job) => job.tag === breach.tag);
      const commands = jobs.filter((job) => job.awaited && !job.child.stdout);
      for (const job of [blamed, commands, jobs].find((some) => some.length > 0) ?? []) {
        if (!job.awaited && !job.ended) this.#notes.push(`A background command was killed: ${breach.reason}`);
        void this.end(job, "killed", `The command was killed: ${breach.reason}`);
      }
    }
    // Listing processes takes longer when there are many, so the pause grows with it.
    const pause = Math.min(Math.max(WATCH_MS, 20 * (performance.now() - began)), 1000);
    this.#isWatching = jobs.length + processes.length > 0;
    if (this.#isWatching) setTimeout(() => this.#enforce(), pause);
  }
}

/** `tag` is the job that is most to blame, when that can be told. */
type Breach = { reason: string; tag?: number };

interface CeilingWatch {
  /** `ulimit` commands, which stop what grows too fast for polling. */
  limits: string;
  check(all: TaggedProcess[]): Breach | undefined;
}

function watchCeilings({ ceilings, privateDir }: WorkerSetup): CeilingWatch {
  const freeDisk = (): number => tryOrUndefined(() => freeBytes(privateDir)) ?? Infinity;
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
