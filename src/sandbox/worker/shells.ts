import type { ChildProcess } from "node:child_process";
import { closeSync } from "node:fs";
import type { WorkerSetup } from "../protocol.ts";
import { exitCodeOf, isRunning, spawnBash } from "./bash.ts";
import { Pipes } from "./pipes.ts";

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

  /** Waits until the answer in hand has been sent. */
  warm(): void {
    setImmediate(() => {
      try {
        this.#spare ??= this.#start();
      } catch {
        // The next command will try again, and report it.
      }
    });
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
