const CTRL_C = "\x03";

export function isAttended(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/**
 * Holds the terminal's input. A key that was typed before a question is dropped, so it cannot answer one, and
 * Ctrl-C reaches errand alone and not the sandbox that holds the work.
 */
export class Keyboard {
  #onKey: ((key: string) => void) | undefined;
  readonly #read: (chunk: Buffer) => void;

  constructor(onInterrupt: () => void) {
    this.#read = (chunk) => (chunk.includes(CTRL_C) ? onInterrupt() : this.#onKey?.(chunk.toString()));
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
        if (Object.hasOwn(choices, key)) settle(choices[key]);
      };
    });
  }

  close(): void {
    process.stdin.off("data", this.#read).setRawMode(false).pause();
  }
}
