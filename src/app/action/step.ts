import { Halt } from "../../agent/halt.ts";
import { messageOf } from "../../errors.ts";
import { earlyResult } from "../../run/result.ts";
import type { Redactor } from "../../secrets/types.ts";
import { type Clock, createClock } from "./clock.ts";
import { type Log, createLog } from "./log.ts";
import { publish } from "./results.ts";
import { jobRedactor } from "./secrets.ts";

/** How long after `clock.ended` the step may take to end by itself. */
const WATCHDOG_MS = 100;

export interface Step {
  clock: Clock;
  log: Log;
  redactor: Redactor;
}

/** The frame of the main and the post step. Whatever `body` does, the process ends in time and shows no stack. */
export async function runStep(body: (step: Step) => Promise<void>): Promise<never> {
  const redactor = jobRedactor(process.env);
  const step = { clock: createClock(performance.timeOrigin), log: createLog(redactor), redactor };
  const { clock, log } = step;

  // The runner signals only this process, so ending the others is its own task.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => clock.cancel());
  process.on("uncaughtException", (error) => clock.cancel(new Halt({ kind: "crashed", message: messageOf(error) })));
  process.stdout.on("error", () => {});
  clock.ended.addEventListener("abort", () => setTimeout(giveUp, WATCHDOG_MS));

  function giveUp(): never {
    const reason = "The step ran out of time. Its post step delivers what there is.";
    // Publishing sets the exit code.
    if (process.exitCode === undefined) publish(step, { ...earlyResult("error", reason), conclusion: "partial" });
    return process.exit();
  }

  await body(step).catch((error: unknown) => {
    if (process.exitCode === undefined) publish(step, earlyResult("error", messageOf(error)));
    else log.warning(messageOf(error));
  });
  // Octokit's waits for a rate limit cannot be cancelled, and would hold the process.
  return process.exit();
}
