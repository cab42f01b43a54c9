import type { GitHubClient } from "../forge/types.ts";

/** What delivery reads of a pull request, as either forge gives it. */
export interface Pull {
  number: number;
  node_id?: string;
  html_url: string;
  title: string;
  body?: string | null;
  draft?: boolean;
  user: { login: string } | null;
}

const WORK_IN_PROGRESS = /^(WIP:|\[WIP\])\s*/i;

/** How Gitea, and a GitHub that has no drafts, is told that a pull request is not ready. */
export function workInProgress(title: string): string {
  return `WIP: ${title}`;
}

export function isDraft(pull: Pull): boolean {
  return pull.draft === true || WORK_IN_PROGRESS.test(pull.title);
}

/** Gives the state that it set. GitHub's REST API cannot change it, so there it takes GraphQL. */
export async function setDraft(client: GitHubClient, pull: Pull, draft: boolean): Promise<boolean> {
  if (isDraft(pull) === draft) return draft;
  if (client.context.forge === "gitea" || (!draft && !pull.draft)) {
    const title = draft ? workInProgress(pull.title) : pull.title.replace(WORK_IN_PROGRESS, "");
    await client.octokit.rest.pulls.update({ ...client.repo, pull_number: pull.number, title });
    return draft;
  }
  const mutation = draft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview";
  await client.graphql(
    `mutation ($id: ID!) { ${mutation}(input: { pullRequestId: $id }) { pullRequest { isDraft } } }`,
    {
      id: pull.node_id,
    },
  );
  return draft;
}
