import { SetupError, messageOf } from "../errors.ts";
import { statusOf } from "../forge/client.ts";
import type { Dismissal, Origin } from "../forge/types.ts";

/** There is no work, and nothing is wrong with the set-up. `answer` says that the person who asked should hear why. */
export class Skip extends Error {
  readonly answer: boolean;

  constructor(reason: string, { answer = false } = {}) {
    super(reason);
    this.answer = answer;
  }
}

export function dismissalFor(error: unknown, origin: Origin): Dismissal {
  if (error instanceof Skip) return { kind: "skipped", reason: error.message, origin: error.answer ? origin : {} };
  return { kind: "error", reason: explain(error), origin };
}

/** Whether the forge keeps something from this token, or has no such thing. */
export function isWithheld(error: unknown): boolean {
  return [403, 404, 405, 410].includes(statusOf(error) ?? 0) && !/rate limit/i.test(messageOf(error));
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
