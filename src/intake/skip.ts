import { SetupError, messageOf } from "../errors.ts";
import { isWithheld, statusOf } from "../forge/client.ts";
import { earlyResult } from "../run/result.ts";
import type { Result } from "../run/types.ts";

/** There is no work, and nothing is wrong with the set-up. `answer` says that the person who asked should hear why. */
export class Skip extends Error {
  readonly answer: boolean;

  constructor(reason: string, { answer = false } = {}) {
    super(reason);
    this.answer = answer;
  }
}

/** The result of an intake that threw. */
export function resultFor(error: unknown): Result {
  return error instanceof Skip ? earlyResult("skipped", error.message) : earlyResult("error", explain(error));
}

function explain(error: unknown): string {
  const status = statusOf(error);
  if (error instanceof SetupError || status === undefined) return messageOf(error);
  if (status === 401) return 'The forge refused the "github_token" input: it is wrong or has expired.';
  const { method = "", url = "" } = (error as { request?: { method: string; url: string } }).request ?? {};
  const path = URL.canParse(url) ? new URL(url).pathname : url;
  const failure = `${method} ${path} failed: ${messageOf(error)}.`.trim();
  const area = /\/repos\/[^/]+\/[^/]+\/(actions|issues|pulls)/.exec(path)?.[1];
  if (!area || !isWithheld(error)) return failure;
  const right = { actions: "actions: read", issues: "issues: write", pulls: "pull-requests: write" }[area];
  return `${failure} Add "${right}" to the job's permissions.`;
}
