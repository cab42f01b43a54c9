import { closeSync, mkdirSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { createCondenser } from "../output/condenser.ts";
import type { Output } from "../types.ts";

const HELD_BYTES = 2 ** 16;
const MAX_SAVED_BYTES = 2 ** 30;

let lastNumber = 0;

/** A command's output: condensed for the model, and saved whole once it proves too long to show. */
export class Capture {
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
