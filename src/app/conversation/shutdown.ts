import { once } from "node:events";
import { catchInterrupts } from "../cli/run/interrupts.ts";

/** Settles at the first Ctrl-C or SIGTERM, so that the caller can stop its turns and save them. */
export async function interrupted(say: (text: string) => void = console.error): Promise<void> {
  await once(catchInterrupts(say).signal, "abort");
}
