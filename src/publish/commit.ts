import { messageOf } from "../errors.ts";
import type { CommitContent } from "../forge/objects.ts";
import { uploadLargeFiles } from "../git/lfs.ts";
import { pushRefspec } from "../git/push.ts";
import { BOT, commitTree } from "../git/trees.ts";
import { renderCommitMessage } from "../report/commit-message.ts";
import type { Change, Result } from "../run/types.ts";
import type { BranchContext, BuiltCommit } from "./state.ts";

/** The run's one commit, with its Git LFS content uploaded, and signed by the forge when the policy asks for that. */
export async function buildCommit(context: BranchContext, result: Result & { change: Change }): Promise<BuiltCommit> {
  const { remote, forge, destination } = context;
  const { commit, merging } = result.change.start;
  const parents = merging ? [commit, merging.commit] : [commit];
  const tree = await uploadLargeFiles(remote, { tree: result.change.tree, parents }, forge.signal);
  const message = context.redactor.redact(renderCommitMessage(result, destination.style, `${BOT.name} <${BOT.email}>`));
  const id = await commitTree(remote.repo, tree, parents, message);
  if (!destination.settings.sign) return { id, problems: [] };
  try {
    return await sign(context, id, { tree, parents, message });
  } catch (error) {
    forge.signal.throwIfAborted();
    return { id, problems: [`The commit is not signed: ${messageOf(error)}`] };
  }
}

/**
 * Git first takes the tree to the forge, under a ref that starts no workflow. The signed commit then costs one API call
 * for any change, and keeps modes, links and large files.
 */
async function sign(
  { remote, forge, state }: BranchContext,
  unsigned: string,
  content: CommitContent,
): Promise<BuiltCommit> {
  if (!forge.createSignedCommit) throw new Error("this forge has no API that signs commits.");
  const temporaryRef = `refs/errand/${state.run}`;
  try {
    await pushRefspec(remote, `+${unsigned}:${temporaryRef}`, forge.signal);
    const id = await forge.createSignedCommit(content);
    // With its parents: the remote refuses a push that claims a commit on none of its branches as the end of history.
    await remote.deepen([id], 2, forge.signal);
    return { id, problems: [] };
  } finally {
    await pushRefspec(remote, `:${temporaryRef}`, forge.signal).catch(() => {});
  }
}
