const CTRL_C = "\x03";

/** A key answers a question only after this long a pause, so that a letter in the middle of a word never does. */
export const TYPING_PAUSE_MS = 500;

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
    return new Promise((resolve) => {
      const settle = (choice: T | undefined): void => {
        this.#onKey = undefined;
        signal.removeEventListener("abort", lapse);
        resolve(choice);
      };
      const lapse = (): void => settle(undefined);
      if (signal.aborted) return lapse();
      signal.addEventListener("abort", lapse);
      this.#onKey = (typed) => {
        const key = typed.trim().toLowerCase();
        if (!Object.hasOwn(choices, key)) return false;
        settle(choices[key]);
        return true;
      };
    });
  }

  close(): void {
    process.stdin.off("data", this.#read).setRawMode(false).pause();
  }
}
