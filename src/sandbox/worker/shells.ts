import { type ChildProcess, type StdioOptions, execFileSync, spawn } from "node:child_process";
import { closeSync, constants, lstatSync, mkdirSync, mkdtempSync, openSync } from "node:fs";
import { type OnReadOpts, Socket, type SocketConstructorOpts } from "node:net";
import { constants as osConstants } from "node:os";
import { join } from "node:path";
import { tryOrUndefined } from "../../errors.ts";
import type { WorkerSetup } from "../protocol.ts";

/** The command comes by stdin: as an argument, `pkill -f` of any word in it would kill its own shell. */
const AWAIT_COMMAND =
  "IFS= read -rd '' ERRAND_PRELUDE && IFS= read -rd '' ERRAND_COMMAND || exit; " +
  'exec </dev/null; eval "$ERRAND_PRELUDE"; eval "$ERRAND_COMMAND"';

/** A new bash, good for one command. */
export interface Shell {
  child: ChildProcess;
  exit: Promise<number>;
  /** Settles when nothing holds its output open any more. */
  drained: Promise<void>;
  /** `receive` must copy what it keeps. */
  begin(prelude: string, command: string, receive: (chunk: Buffer) => void): void;
}

/** Starting a shell is most of what a small command costs, so the next one is started while the model thinks. */
export class Shells {
  readonly #setup: WorkerSetup;
  readonly #pipes: Pipes;
  #spare: Shell | undefined;

  constructor(setup: WorkerSetup) {
    this.#setup = setup;
    this.#pipes = new Pipes(setup.privateDir);
  }

  take(): Shell {
    const spare = this.#spare;
    this.#spare = undefined;
    return spare && isRunning(spare.child) ? spare : this.#start();
  }

  /** Starts the next shell, once the current reply has been sent. If that fails, the next command reports it. */
  warm(): void {
    setImmediate(() => (this.#spare ??= tryOrUndefined(() => this.#start())));
  }

  #start(): Shell {
    let receiver: ((chunk: Buffer) => void) | undefined;
    const { descriptor, drained } = this.#pipes.open((chunk) => receiver?.(chunk));
    try {
      const child = spawnBash(AWAIT_COMMAND, [], this.#setup.env, ["pipe", descriptor, descriptor]);
      const exit = exitCodeOf(child);
      exit.catch(() => {});
      const begin: Shell["begin"] = (prelude, command, receive) => {
        receiver = receive;
        child.stdin?.end(`${prelude}\0${command.replaceAll("\0", "")}\0`);
      };
      return { child, exit, drained, begin };
    } finally {
      closeSync(descriptor);
    }
  }
}

const BATCH = 4;
/** Every pipe reads into this, so that memory stays flat however much commands print. */
const SHARED = Buffer.allocUnsafe(2 ** 16);

/** Real pipes for commands to print into. Node's own are sockets, on which `echo > /dev/stderr` fails. */
class Pipes {
  readonly #folder: string;
  #idle: string[] = [];

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The caller closes `descriptor`, the end to write to. `receive` must copy what it keeps. */
  open(receive: (chunk: Buffer) => void): { descriptor: number; drained: Promise<void> } {
    const path = this.#take();
    const onread: OnReadOpts = {
      buffer: SHARED,
      callback(length) {
        receive(SHARED.subarray(0, length));
        return true;
      },
    };
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const descriptor = openSync(path, constants.O_WRONLY);
    const reader = new Socket({ fd, readable: true, writable: false, onread } as SocketConstructorOpts);
    const drained = new Promise<void>((resolve) => {
      reader.on("error", () => {});
      reader.on("close", () => {
        this.#idle.push(path);
        resolve();
      });
    });
    reader.resume();
    return { descriptor, drained };
  }

  #take(): string {
    const path = this.#idle.pop();
    if (path && lstatSync(path, { throwIfNoEntry: false })?.isFIFO()) return path;
    mkdirSync(this.#folder, { recursive: true });
    const batch = mkdtempSync(join(this.#folder, "pipes-"));
    this.#idle = Array.from({ length: BATCH }, (_, index) => join(batch, String(index)));
    execFileSync("mkfifo", this.#idle, { stdio: "ignore" });
    return this.#take();
  }
}

/**
 * Each has a session of its own, so that a `kill 0` reaches nothing else. The worker does without execa, which was measured
 * to triple its bundle and the processor time of starting a command, and to add 8 MB to every open workspace.
 */
export function spawnBash(
  script: string,
  args: string[],
  env: Record<string, string>,
  stdio: StdioOptions,
): ChildProcess {
  // Without --norc, bash takes a socket on stdin for a remote login and reads .bashrc.
  const child = spawn("bash", ["--norc", "-c", script, "bash", ...args], { cwd: "/", env, stdio, detached: true });
  child.stdin?.on("error", () => {});
  return child;
}

export function isRunning(child: ChildProcess): boolean {
  return child.exitCode === null && child.signalCode === null;
}

/** As a shell gives it: 128 and the number of the signal, for a process that one ended. */
export function exitCodeOf(child: ChildProcess): Promise<number> {
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("exit", (code, signal) => resolve(code ?? 128 + (signal ? osConstants.signals[signal] : 0)));
  });
}
