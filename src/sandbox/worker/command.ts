import { closeSync, mkdirSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../text.ts";
import { createCondenser } from "../output/condenser.ts";
import type { Calls, RunRequest } from "../protocol.ts";
import type { Output } from "../types.ts";
import type { Jobs } from "./jobs.ts";
import { exitCodeOf, type Shells, spawnBash } from "./shells.ts";

/** How long a background command is given to fail, or to print its first lines. */
const BACKGROUND_MS = 1000;
/** How long to read on after the shell has ended, when a child of it still holds the pipe. */
const LINGER_MS = 30;
const HELD_BYTES = 2 ** 16;
const MAX_SAVED_BYTES = 2 ** 30;

export async function runCommand(
  call: number,
  request: RunRequest,
  { outputDir, jobs, shells }: { outputDir: string; jobs: Jobs; shells: Shells },
): Promise<Calls["run"]["answer"]> {
  const capture = new Capture(outputDir, request.outputLimit, request.isReading);
  const { tag, prelude } = jobs.next(request.cwd);
  const { child, exit, drained, begin } = shells.take();
  const exports = Object.entries(request.env ?? {}).map(([name, value]) => `export ${shellQuote(`${name}=${value}`)}`);
  begin([prelude, ...exports].join("\n"), request.command, (chunk) => capture.write(chunk));
  const job = jobs.add(call, tag, child);

  try {
    const waitMs = request.background ? Math.min(BACKGROUND_MS, request.timeoutMs) : request.timeoutMs;
    const exitCode = await within(waitMs, exit);
    if (exitCode === undefined && !request.background) await jobs.end(job, "timeout");
    await job.ended?.gone;
    const isRunning = exitCode === undefined && !job.ended;
    const isDrained = drained.then(() => true);
    const isHeldOpen = isRunning || !(await within(LINGER_MS, isDrained));
    const captured = capture.finish(isHeldOpen && Boolean(request.background));
    if (job.ended) return { ending: job.ended.ending, note: job.ended.note, ...captured };
    return isRunning ? { ending: "running", ...captured } : { ending: "exited", exitCode, ...captured };
  } finally {
    job.awaited = false;
    shells.warm();
    void drained.then(() => capture.close());
  }
}

/** Undefined when the time is up. The event loop gets one more turn first, since it may only have been busy. */
async function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => setImmediate(resolve, undefined), Math.min(ms, 2 ** 31 - 1));
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

const KEPT_STDERR = 2000;

/** Runs a server that speaks over stdio. When it ends, so does all that it started. */
export async function runServer(
  call: number,
  { argv, env }: Calls["serve"]["ask"],
  jobs: Jobs,
  stream: (data: Buffer) => void,
): Promise<Calls["serve"]["answer"]> {
  const { tag, prelude } = jobs.next();
  const child = spawnBash(`${prelude}; exec -- "$@"`, argv, env, "pipe");
  const job = jobs.add(call, tag, child);
  const closed = new Promise((resolve) => child.on("close", resolve));
  let stderr = "";
  child.stdout?.on("data", stream);
  child.stderr?.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-KEPT_STDERR)));
  try {
    const exitCode = await exitCodeOf(child);
    await jobs.end(job, "aborted");
    await closed;
    return { exitCode, stderr: stderr + (job.ended?.note ?? "") };
  } finally {
    job.awaited = false;
  }
}

let lastNumber = 0;

/** A command's output: condensed for the model, and saved whole once it proves too long to show. */
class Capture {
  readonly #folder: string;
  #condenser: ReturnType<typeof createCondenser> | undefined;
  #held: Buffer[] | undefined = [];
  #bytes = 0;
  #file: { path: string; descriptor: number } | undefined;

  constructor(folder: string, limit?: number, isReading?: boolean) {
    this.#folder = folder;
    this.#condenser = createCondenser(limit, isReading);
  }

  write(chunk: Buffer): void {
    this.#condenser?.write(chunk);
    this.#bytes += chunk.length;
    if (this.#held) this.#held.push(Buffer.from(chunk));
    else if (this.#bytes <= MAX_SAVED_BYTES) this.#append(chunk);
    if (this.#bytes > HELD_BYTES) this.#save();
  }

  /** What has come so far. Whatever comes later only goes to the file. */
  finish(isGrowing: boolean): { output: Output; savedTo?: string } {
    const output = (this.#condenser ?? createCondenser()).finish();
    this.#condenser = undefined;
    if (output.cut || isGrowing) this.#save();
    this.#held = undefined;
    return { output, savedTo: output.cut || isGrowing ? this.#file?.path : undefined };
  }

  close(): void {
    if (this.#file) closeSync(this.#file.descriptor);
    this.#file = undefined;
  }

  #save(): void {
    const held = this.#held;
    if (!held) return;
    this.#held = undefined;
    this.#file = createLog(this.#folder);
    for (const chunk of held) this.#append(chunk);
  }

  #append(chunk: Buffer): void {
    try {
      if (this.#file) writeSync(this.#file.descriptor, chunk);
    } catch {
      // A full disk costs the saved copy, and nothing more.
      this.close();
    }
  }
}

function createLog(folder: string): { path: string; descriptor: number } | undefined {
  const path = join(folder, `output-${++lastNumber}.log`);
  try {
    mkdirSync(folder, { recursive: true });
    return { path, descriptor: openSync(path, "wx") };
  } catch (error) {
    // After a restart, the earlier logs are still there.
    const { code, syscall } = error as NodeJS.ErrnoException;
    return code === "EEXIST" && syscall === "open" ? createLog(folder) : undefined;
  }
}
