import { messageOf } from "../errors.ts";
import { isRefusal, statusOf } from "../forge/client.ts";
import type { Log } from "./state.ts";

export const WORKFLOW_REFUSAL = /create or update workflow/i;

const PUSH_FIXES: [RegExp, string][] = [
  [
    WORKFLOW_REFUSAL,
    "The job's own token may never push a workflow file: set `github_token` to a token with the `workflows` permission.",
  ],
  [/signed|signature/i, "Set `pull_request.sign: true` in the policy."],
  [/GH006|GH013|protected branch|rule violation/i, "Let this token push to the branch in the repository's rules."],
  [
    /\b40[13]\b|denied|Authentication failed|could not read Username/i,
    "Add `contents: write` to the workflow's `permissions`.",
  ],
];

export function whyNotPushed(error: unknown): string {
  const said = messageOf(error);
  const fix = PUSH_FIXES.find(([sign]) => sign.test(said))?.[1];
  return [`The change could not be pushed: ${withFullStop(said)}`, fix].filter(Boolean).join(" ");
}

export function whyNoPullRequest(error: unknown, verb: "opened" | "updated"): string {
  const said = messageOf(error);
  if (/not permitted to create/i.test(said))
    return 'The pull request could not be opened. Turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General.';
  const forbidden = statusOf(error) === 403 && !/rate limit/i.test(said);
  const fix = forbidden ? " Add `pull-requests: write` to the workflow's `permissions`." : "";
  return `The pull request could not be ${verb}: ${withFullStop(said)}${fix}`;
}

function withFullStop(text: string): string {
  return text.replace(/\.?\s*$/, ".");
}

/** Warns of a failure, and gives false when it is worth another try. */
export async function attempt(log: Log, failure: string, work: Promise<unknown> | undefined): Promise<boolean> {
  try {
    await work;
    return true;
  } catch (error) {
    log.warning(`${failure}: ${messageOf(error)}`);
    return isRefusal(error);
  }
}
