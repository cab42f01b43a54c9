import { statusOf } from "../forge/client.ts";
import type { Courier } from "./types.ts";

/** Shows that the request was seen. It is a courtesy, so it never rejects. */
export async function react({ client, journal }: Courier): Promise<void> {
  const { trigger } = journal.origin;
  if (!trigger) return;
  const { reactions } = client.octokit.rest;
  const eyes = { ...client.repo, content: "eyes" } as const;
  const requests = {
    issue: () => reactions.createForIssue({ ...eyes, issue_number: trigger.id }),
    comment: () => reactions.createForIssueComment({ ...eyes, comment_id: trigger.id }),
    review_comment: () => reactions.createForPullRequestReviewComment({ ...eyes, comment_id: trigger.id }),
  };
  await requests[trigger.kind]().catch(() => {});
}

/** Takes the label off, so that putting it on again starts another run and `plan` does not list the issue. */
export async function removeLabel({ client, journal }: Courier): Promise<void> {
  const { thread, label } = journal.origin;
  if (thread === undefined || !label) return;
  const name = client.context.forge === "gitea" ? String(label.id) : label.name;
  await client.octokit.rest.issues.removeLabel({ ...client.repo, issue_number: thread, name }).catch((error) => {
    if (statusOf(error) !== 404) throw error;
  });
}
