import { tmpdir } from "node:os";
import { SetupError, messageOf } from "../../errors.ts";
import { connectForge } from "../../forge/connect.ts";
import { readContext } from "../../forge/context.ts";
import type { Forge } from "../../forge/forge.ts";
import { type Remote, connectRemote } from "../../git/remote.ts";
import { openRepository } from "../../git/repository.ts";
import { normaliseProxyVariables } from "../../proxy.ts";
import { findCheckout } from "./checkout.ts";
import type { Inputs } from "./inputs.ts";
import { storedCredentials } from "./secrets.ts";
import type { Step } from "./step.ts";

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
