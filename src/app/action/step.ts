import { tmpdir } from "node:os";
import { Halt } from "../../agent/halt.ts";
import { messageOf, SetupError } from "../../errors.ts";
import { connectForge } from "../../forge/connect.ts";
import { readContext } from "../../forge/context.ts";
import type { Forge } from "../../forge/forge.ts";
import { connectRemote, type Remote } from "../../git/remote.ts";
import { openRepository } from "../../git/repository.ts";
import { normaliseProxyVariables } from "../../proxy.ts";
import type { Log } from "../../publish/state.ts";
import { earlyResult } from "../../run/result.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { findCheckout, storedCredentials } from "./checkout.ts";
import { type Clock, createClock } from "./clock.ts";
import type { Inputs } from "./inputs.ts";
import { createLog, jobRedactor } from "./log.ts";
import { setResult } from "./results.ts";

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
  // Writes to a pipe are queued, and exiting would drop the end of the log, which may hold the only copy of a patch.
  await new Promise((resolve) => process.stdout.write("", resolve));
  // Octokit's waits for a rate limit cannot be cancelled, and would hold the process.
  return process.exit();
}

/** What both steps know of the job that they run in. */
export interface Job extends Step {
  inputs: Inputs;
  /** The step's private folder. */
  stateDir: string;
  /** The forge, with requests that end with `signal`, and that waits out no rate limit beyond `deadline`. */
  connect(signal: AbortSignal, deadline: number): Forge;
  /** Rejects when there is no checkout. */
  openRemote(): Promise<Remote>;
}

export function runnerTemp(): string {
  return process.env.RUNNER_TEMP || tmpdir();
}

export async function openJob(step: Step, inputs: Inputs, stateDir: string): Promise<Job> {
  normaliseProxyVariables(process.env);
  // The toolkit reads the event's file as it loads.
  const toolkit = await import("@actions/github").catch((error: unknown) => {
    const file = process.env.GITHUB_EVENT_PATH;
    throw new SetupError(`GITHUB_EVENT_PATH names ${file}, which holds no readable event: ${messageOf(error)}`);
  });
  const context = readContext(process.env, toolkit.context);
  const token = inputs.githubToken;
  return {
    ...step,
    inputs,
    stateDir,
    connect: (signal, deadline) => connectForge({ context, token, signal, deadline }),
    async openRemote() {
      const folder = findCheckout(`${context.owner}/${context.repo}`, inputs.workingDirectory);
      const checkout = await openRepository(folder, stateDir);
      for (const secret of storedCredentials(checkout, runnerTemp())) step.redactor.add(secret);
      return connectRemote(checkout, { url: `${context.repoUrl}.git`, token });
    },
  };
}
