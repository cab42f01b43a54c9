import type { ChildProcess } from "node:child_process";
import { closeSync } from "node:fs";
import { constants } from "node:os";
import type { Calls, RunRequest, WorkerSetup } from "../protocol.ts";
import { Capture } from "./capture.ts";
import type { Job, Jobs } from "./jobs.ts";
import type { Pipes } from "./pipes.ts";

/** How long a background command is given to fail, or to print its first lines. */
const BACKGROUND_MS = 1000;
/** How long to read on after the shell has ended, when a child of it still holds the pipe. */
const LINGER_MS = 30;
/** Linux takes no variable longer than 128 KB. */
const PIECE = 30_000;

export async function runCommand(
  call: number,
  request: RunRequest,
  { setup, jobs, pipes }: { setup: WorkerSetup; jobs: Jobs; pipes: Pipes },
): Promise<Calls["run"]["answer"]> {
  const capture = new Capture(setup.outputDir, request.outputLimit);
  const { descriptor, drained } = pipes.open((chunk) => capture.write(chunk));
  let job: Job;
  try {
    const { script, env } = carried(request.command);
    const stdio = ["ignore" as const, descriptor, descriptor];
    job = jobs.start(call, { script, args: [], stdio, cwd: request.cwd, env: { ...request.env, ...env } });
  } finally {
    closeSync(descriptor);
  }

  try {
    const exit = exitCodeOf(job.child);
    const waitMs = request.background ? Math.min(BACKGROUND_MS, request.timeoutMs) : request.timeoutMs;
    const exitCode = await within(waitMs, exit);
    if (exitCode === undefined && !request.background) await jobs.end(job, "timeout");
    await job.ended?.gone;
    const isRunning = exitCode === undefined && !job.ended;
    const isHeldOpen =
      isRunning ||
      !(await within(
        LINGER_MS,
        drained.then(() => true),
      ));
    const captured = capture.finish(isHeldOpen && Boolean(request.background));
    if (job.ended) return { ending: job.ended.ending, note: job.ended.note, ...captured };
    return isRunning ? { ending: "running", ...captured } : { ending: "exited", exitCode, ...captured };
  } finally {
    job.awaited = false;
    void drained.then(() => capture.close());
  }
}

/** As a shell gives it: 128 and the number of the signal, for a process that one ended. */
export function exitCodeOf(child: ChildProcess): Promise<number> {
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("exit", (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  });
}

/** The command travels in variables: as an argument, `pkill -f` of any word in it would kill its own shell. */
function carried(command: string): { script: string; env: Record<string, string> } {
  const pieces = command.replaceAll("\0", "").match(new RegExp(`.{1,${PIECE}}`, "gsu")) ?? [""];
  const env = Object.fromEntries(pieces.map((piece, index) => [`ERRAND_${index}`, piece]));
  const names = Object.keys(env);
  return { script: `export -n ${names.join(" ")}; eval "$${names.join("$")}"`, env };
}

/** Undefined when the time is up. The event loop gets one more turn first, since it may only have been busy. */
async function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => setImmediate(resolve, undefined), Math.min(ms, 2 ** 31 - 1));
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}
