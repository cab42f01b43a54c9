import { messageOf } from "../errors.ts";
import type { CommitContent } from "../forge/objects.ts";
import { uploadLargeFiles } from "../git/lfs.ts";
import { type Merge, reapply } from "../git/merge.ts";
import { type Push, pushBranch, PushError, pushRefspec } from "../git/push.ts";
import { BOT, commitTree, treeOf } from "../git/trees.ts";
import { renderCommitMessage } from "../report/commit-message.ts";
import type { Change, MovedChange, Result, Start } from "../run/types.ts";
import { WORKFLOW_REFUSAL } from "./failures.ts";
import type { BranchContext, BuiltCommit, Pushed } from "./state.ts";

/** A branch that moves more often than this is in use, and is left alone. */
const MAX_MOVES = 3;

/**
 * Pushes the change, and never over a commit that errand did not expect. When the branch has moved and the caller
 * `canProve`, this gives the change on the new tip, to be proved there and published again.
 */
export async function pushChange(
  context: BranchContext,
  result: Result & { change: Change },
  canProve: boolean,
): Promise<Pushed | { moved: MovedChange }> {
  const { remote, forge, state, destination } = context;
  const { start, tree } = result.change;
  const { branch } = destination;
  const { movedTo = [] } = state;
  const expected = movedTo.includes(start.commit) ? start.commit : destination.tip;
  const mayMove = canProve && movedTo.length < MAX_MOVES;

  const earlier = state.commit?.parent === start.commit && state.commit.tree === tree ? state.commit : undefined;
  const commit = earlier ?? (await buildCommit(context, result));
  context.save({ commit: { ...commit, parent: start.commit, tree } });
  const pushed = { branch, commit: commit.id, problems: commit.problems };

  let push: Push;
  try {
    push = await pushBranch(remote, { branch, commit: commit.id, expected }, forge.signal);
    // A branch that was left over from finished work has been deleted, which only makes room.
    if (push.kind === "moved" && push.tip === undefined && expected !== start.commit)
      push = await pushBranch(remote, { branch, commit: commit.id }, forge.signal);
  } catch (error) {
    const moved = WORKFLOW_REFUSAL.test(messageOf(error)) && mayMove && (await moveToTarget(context, start, tree));
    if (!moved) throw error;
    context.save({ movedTo: [...movedTo, undefined] });
    return { moved };
  }
  if (push.kind === "pushed") return pushed;

  const { tip } = push;
  if (tip === undefined) return pushBeside(context, commit, "was deleted while errand worked", destination.target);
  if (expected !== undefined && expected !== start.commit)
    return pushBeside(context, commit, "moved while errand worked");

  await remote.fetch([tip], forge.signal);
  const onTip = (to: string): Promise<Merge> => reapply(remote.repo, { from: start.commit, to, onto: tip });
  const [merge, tipTree] = await Promise.all([onTip(tree).catch(() => undefined), treeOf(remote.repo, tip)]);
  if (merge?.conflicts.length) return pushBeside(context, commit, "got commits that conflict with this change");
  // An earlier push got through before the step was killed, and somebody has built on it since.
  if (earlier && merge?.tree === tipTree) return pushed;
  if (!merge || !mayMove) return pushBeside(context, commit, "got commits on which this change could not be proved");

  context.save({ movedTo: [...movedTo, tip] });
  const startTree = start.merging ? (await onTip(start.tree)).tree : tipTree;
  // A person's new commits are part of the code before, unless errand has an earlier commit below them.
  const before = start.before === start.commit ? tip : start.before;
  return { moved: { start: { ...start, commit: tip, tree: startTree, before }, tree: merge.tree } };
}

/**
 * Moves new work to its target's present tip. When a workflow changed there meanwhile, GitHub takes the older one on
 * a new branch for an edit, which the job's token may not make.
 */
async function moveToTarget(
  { remote, forge, destination }: BranchContext,
  start: Start,
  tree: string,
): Promise<MovedChange | undefined> {
  if (start.commit !== start.base || destination.pullRequest) return undefined;
  const tip = (await remote.branches(forge.signal)).get(destination.target);
  if (tip === undefined || tip === start.commit) return undefined;
  await remote.fetch([tip], forge.signal);
  const merge = await reapply(remote.repo, { from: start.commit, to: tree, onto: tip });
  if (merge.conflicts.length > 0) return undefined;
  return { start: { commit: tip, tree: await treeOf(remote.repo, tip), base: tip }, tree: merge.tree };
}

async function pushBeside(
  { remote, forge, state, destination }: BranchContext,
  commit: BuiltCommit,
  why: string,
  beside: string = destination.branch,
): Promise<Pushed> {
  const branch = `errand/${destination.branch.replace(/^errand\//, "")}-${state.run}`;
  const push = await pushBranch(remote, { branch, commit: commit.id }, forge.signal);
  if (push.kind === "moved") throw new PushError(`${destination.branch} ${why}, and ${branch} is taken.`, false);
  const problem = `\`${destination.branch}\` ${why}. The change is on \`${branch}\`; merge it from there, or run errand again.`;
  return { branch, commit: commit.id, beside, problems: [...commit.problems, problem] };
}

/** The run's one commit, with its Git LFS content uploaded, and signed by the forge when the policy asks for that. */
async function buildCommit(context: BranchContext, result: Result & { change: Change }): Promise<BuiltCommit> {
  const { remote, forge, destination } = context;
  const { commit, merging } = result.change.start;
  const parents = merging ? [commit, merging.commit] : [commit];
  const tree = await uploadLargeFiles(remote, { tree: result.change.tree, parents }, forge.signal);
  const message = context.redactor.redact(
    renderCommitMessage(result, destination.style, `${BOT.name} <${BOT.email}>`, destination),
  );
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
