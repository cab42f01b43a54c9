import { once } from "node:events";
import { unlessAborted } from "../../../abort.ts";
import { EXIT } from "../exit-codes.ts";

const CTRL_C = "\x03";

/** A key answers a question only after this long a pause, so that a letter in the middle of a word never does. */
export const TYPING_PAUSE_MS = 500;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export function isAttended(): boolean {
  return process.stderr.isTTY === true && process.stdin.isTTY === true;
}

/**
 * Holds the terminal's input. A key that was typed before a question is dropped, so it cannot answer one, and
 * Ctrl-C reaches errand alone and not the sandbox that holds the work.
 */
export class Keyboard {
  /** True when the key was an answer. */
  #onKey: ((key: string) => boolean) | undefined;
  #typedAt = 0;
  readonly #read: (chunk: Buffer) => void;

  constructor(onInterrupt: () => void) {
    this.#read = (chunk) => {
      if (chunk.includes(CTRL_C)) return onInterrupt();
      const hasAnswered = Date.now() - this.#typedAt >= TYPING_PAUSE_MS && this.#onKey?.(chunk.toString());
      if (!hasAnswered) this.#typedAt = Date.now();
    };
    process.stdin.setRawMode(true).on("data", this.#read).on("error", onInterrupt).resume();
  }

  /** Waits for one of these keys. Undefined when the signal aborts first. */
  choose<T>(choices: Record<string, T>, signal: AbortSignal): Promise<T | undefined> {
    const chosen = new Promise<T | undefined>((resolve) => {
      this.#onKey = (typed) => {
        const key = typed.trim().toLowerCase();
        if (Object.hasOwn(choices, key)) resolve(choices[key]);
        return Object.hasOwn(choices, key);
      };
    });
    return unlessAborted(chosen, signal)
      .catch(() => undefined)
      .finally(() => (this.#onKey = undefined));
  }

  close(): void {
    process.stdin.off("data", this.#read).setRawMode(false).pause();
  }
}

export interface Interrupts {
  signal: AbortSignal;
  /** For a Ctrl-C that arrives as a key. */
  interrupt(): void;
  close(): void;
}

/** The first interrupt stops the work and saves it. People often press Ctrl-C twice, so only the third exits without saving. */
export function catchInterrupts(say: (text: string) => void): Interrupts {
  const cancel = new AbortController();
  let count = 0;
  const interrupt = (): void => {
    if (++count > 2) process.exit(EXIT.interrupted);
    cancel.abort();
    say(count === 1 ? "Stopping, and keeping what is done." : "Still saving. Press Ctrl-C again to quit without it.");
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  return { signal: cancel.signal, interrupt, close: () => SIGNALS.forEach((signal) => process.off(signal, interrupt)) };
}

/** Resolves at the first Ctrl-C or SIGTERM, so that the caller can stop its turns and save them. */
export async function interrupted(say: (text: string) => void = console.error): Promise<void> {
  await once(catchInterrupts(say).signal, "abort");
}
