import { once } from "node:events";
import { EXIT } from "../exit-codes.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface Interrupts {
  signal: AbortSignal;
  /** For a Ctrl-C that arrives as a key. */
  interrupt(): void;
  close(): void;
}

/** The first interrupt stops the work and saves it. People often press twice, so only the third exits without saving. */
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
