import { messageOf } from "../errors.ts";
import { uploadLargeFiles } from "../git/lfs.ts";
import { pushRefspec } from "../git/push.ts";
import { commitTree } from "../git/trees.ts";
import { renderCommitMessage } from "../report/commit-message.ts";
import type { Change, Result } from "../run/types.ts";
import type { ChangeCourier, Journal } from "./types.ts";

type Commit = NonNullable<Journal["commit"]>;

/** The run's one commit, with its Git LFS content uploaded, and signed by the forge when the policy asks for that. */
export async function buildCommit(courier: ChangeCourier, outcome: Result, change: Change): Promise<Commit> {
  const { remote, client, destination } = courier;
  const { commit, merging } = change.start;
  const parents = merging ? [commit, merging.commit] : [commit];
  const tree = await uploadLargeFiles(remote, { tree: change.tree, parents }, client.signal);
  const message = courier.redactor.redact(renderCommitMessage(outcome));
  const id = await commitTree(remote.repo, tree, parents, message);
  if (!destination.settings.sign) return { id, problems: [] };
  try {
    return await sign(courier, id, { tree, parents, message });
  } catch (error) {
    client.signal.throwIfAborted();
    return { id, problems: [`The commit is not signed: ${messageOf(error)}`] };
  }
}

/**
 * GitHub signs a commit that a bot creates through its API with no author given. Git carries the tree there first,
 * under a ref that starts no workflow: that takes one API call for any change, and keeps modes, links and large files.
 */
async function sign(
  { remote, client, journal }: ChangeCourier,
  unsigned: string,
  content: { tree: string; parents: string[]; message: string },
): Promise<Commit> {
  if (client.context.forge === "gitea") throw new Error("this forge has no API that signs commits.");
  const carrier = `refs/errand/${journal.run}`;
  try {
    await pushRefspec(remote, `+${unsigned}:${carrier}`, client.signal);
    // A spare commit object is harmless, so this create may be repeated.
    const request = { retries: 2 };
    const { data } = await client.octokit.rest.git.createCommit({ ...client.repo, ...content, request });
    if (!data.verification.verified)
      throw new Error("GitHub signs only for the job's own token or an App's, so set `github_token` to one of those.");
    // With its parents: the remote refuses a push that claims a commit on none of its branches as the end of history.
    await remote.deepen([data.sha], 2, client.signal);
    return { id: data.sha, problems: [] };
  } finally {
    await pushRefspec(remote, `:${carrier}`, client.signal).catch(() => {});
  }
}
