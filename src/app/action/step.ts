import { Halt } from "../../agent/halt.ts";
import { messageOf } from "../../errors.ts";
import type { Log } from "../../publish/state.ts";
import { earlyResult } from "../../run/result.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { type Clock, createClock } from "./clock.ts";
import { createLog } from "./log.ts";
import { setResult } from "./results.ts";
import { jobRedactor } from "./secrets.ts";

/** How long after `clock.ended` the step may take to end by itself. */
const WATCHDOG_MS = 100;

export interface Step {
  clock: Clock;
  log: Log;
  redactor: Redactor;
}

/** Runs the main or the post step. Whatever `body` does, the process ends in time and shows no stack. */
export async function runStep(body: (step: Step) => Promise<void>): Promise<never> {
  const redactor = jobRedactor(process.env);
  const step = { clock: createClock(performance.timeOrigin), log: createLog(redactor), redactor };
  const { clock, log } = step;

  // The runner signals only this process, so it must end the others itself.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => clock.cancel());
  process.on("uncaughtException", (error) => clock.cancel(new Halt({ kind: "crashed", message: messageOf(error) })));
  process.stdout.on("error", () => {});
  clock.ended.addEventListener("abort", () => setTimeout(giveUp, WATCHDOG_MS));

  function giveUp(): never {
    const reason = "The step ran out of time. Its post step delivers what there is.";
    // The exit code is set together with the result.
    if (process.exitCode === undefined) setResult(step, earlyResult("partial", reason));
    return process.exit();
  }

  await body(step).catch((error: unknown) => {
    if (process.exitCode === undefined) setResult(step, earlyResult("error", messageOf(error)));
    else log.warning(messageOf(error));
  });
  // Octokit's waits for a rate limit cannot be cancelled, and would hold the process.
  return process.exit();
}
