import { tmpdir } from "node:os";
import { type Remote, connectRemote } from "../../git/remote.ts";
import { openRepository } from "../../git/repository.ts";
import { connectGitHub } from "../../forge/client.ts";
import { readContext } from "../../forge/context.ts";
import type { GitHubClient } from "../../forge/types.ts";
import { storedCredentials } from "./secrets.ts";
import type { Step } from "./step.ts";

export interface Forge {
  remote: Remote;
  /** A client whose requests end with `signal`, and that waits out no rate limit beyond `deadline`. */
  connect(signal: AbortSignal, deadline: number): GitHubClient;
}

export function runnerTemp(): string {
  return process.env.RUNNER_TEMP || tmpdir();
}

/** The job's forge. Nothing is sent yet. `openRemote` rejects when there is no checkout. */
export function reachForge(
  { redactor }: Step,
  token: string,
): Pick<Forge, "connect"> & { openRemote(stateDir: string): Promise<Remote> } {
  const context = readContext(process.env);
  return {
    connect: (signal, deadline) => connectGitHub(context, token, { signal, deadline }),
    async openRemote(stateDir) {
      const checkout = await openRepository(process.env.GITHUB_WORKSPACE || process.cwd(), stateDir);
      for (const secret of storedCredentials(checkout, runnerTemp())) redactor.add(secret);
      return connectRemote(checkout, { url: `${context.repoUrl}.git`, token });
    },
  };
}
