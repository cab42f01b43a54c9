import { createRequire } from "node:module";
import { execa } from "execa";
import { type Calls, receiveFrames, type Reply, sendFrame } from "./protocol.ts";

/** How long a worker is given to end by itself once its pipes are closed. */
const EXIT_MS = 2000;

/** The worker is mostly idle, so these trade speed for less memory. */
export const WORKER_FLAGS = ["--max-semi-space-size=1", "--v8-pool-size=1", "--no-opt", "--no-warnings"];

export class WorkerDied extends Error {
  override name = "WorkerDied";
}

export interface Answer<Name extends keyof Calls> {
  answer: Calls[Name]["answer"];
  bytes: Buffer;
}

export interface Connection {
  /** The id that the next call will have. */
  readonly nextId: number;
  readonly isAlive: boolean;
  /** Whether a call awaits its answer. */
  readonly isBusy: boolean;
  /** Rejects with WorkerDied when the worker ends first. */
  call<Name extends keyof Calls>(
    name: Name,
    ask: Calls[Name]["ask"],
    extras?: { bytes?: Buffer; onData?(data: Buffer): void },
  ): Promise<Answer<Name>>;
  /** Settles when the worker, and all that it started, is gone. */
  close(): Promise<void>;
}

export function workerFile(): string {
  return createRequire(import.meta.url).resolve("#worker");
}

/** Starts a worker and talks to it over stdio. `cleanUp` runs after it has ended, for whatever reason. */
export function connectWorker(argv: string[], cwd: string, cleanUp: () => unknown = () => {}): Connection {
  const [program = "", ...args] = argv;
  // A session of its own keeps the terminal out of reach, and keeps a Ctrl-C from ending it before the work is saved.
  const child = execa(program, args, {
    cwd,
    env: { PATH: process.env.PATH, LC_ALL: "C" },
    extendEnv: false,
    detached: true,
    buffer: false,
    reject: false,
  });
  const waiting = new Map<
    number,
    { settle(reply: Reply | Error, bytes?: Buffer): void; onData?(data: Buffer): void }
  >();
  let nextId = 1;
  let stderr = "";
  let failure: WorkerDied | undefined;

  const disconnect = (): void => {
    failure ??= new WorkerDied(stderr.trim() || "it was killed");
    for (const stream of child.stdio) stream?.destroy();
    setTimeout(() => child.kill("SIGKILL"), EXIT_MS).unref();
  };
  child.stderr.on("data", (chunk: Buffer) => (stderr = (stderr + chunk).slice(-2000))).on("error", () => {});
  child.stdin.on("error", () => {});
  child.stdout.on("error", disconnect);
  child.on("error", (error) => (stderr ||= error.message));
  const closed = new Promise((resolve) => child.on("close", resolve)).then(async () => {
    failure ??= new WorkerDied(stderr.trim() || "it was killed");
    await cleanUp();
    for (const { settle } of waiting.values()) settle(failure);
  });
  receiveFrames<Reply>(child.stdout, (reply, bytes) => {
    const call = waiting.get(reply.id);
    if (reply.data) call?.onData?.(bytes);
    else call?.settle(reply, bytes);
  });

  return {
    get nextId() {
      return nextId;
    },
    get isBusy() {
      return waiting.size > 0;
    },
    get isAlive() {
      return !failure;
    },
    call: (name, ask, { bytes, onData } = {}) =>
      new Promise((resolve, reject) => {
        if (failure) throw failure;
        const id = nextId++;
        const settle = (reply: Reply | Error, data: Buffer = Buffer.alloc(0)): void => {
          waiting.delete(id);
          if (reply instanceof Error) reject(reply);
          else if (reply.error !== undefined) reject(new Error(reply.error));
          else resolve({ answer: reply.answer as Calls[typeof name]["answer"], bytes: data });
        };
        waiting.set(id, { settle, onData });
        sendFrame(child.stdin, { id, name, ask }, bytes);
      }),
    close() {
      disconnect();
      return closed;
    },
  };
}
