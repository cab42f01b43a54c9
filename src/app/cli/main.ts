#!/usr/bin/env node
import { messageOf } from "../../errors.ts";
import { EXIT } from "./exit-codes.ts";
import { createProgram } from "./program.ts";
import { printError } from "./terminal/output.ts";

// A reader that went away, such as `head` or a closed terminal, must not end a run that has work to save.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await createProgram().parseAsync();
} catch (error) {
  printError(process.env.ERRAND_DEBUG && error instanceof Error ? String(error.stack) : messageOf(error));
  process.exitCode = EXIT.error;
}
