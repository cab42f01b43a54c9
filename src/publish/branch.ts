import { messageOf } from "../errors.ts";
import { reapply } from "../git/merge.ts";
import { type Push, PushError, pushBranch } from "../git/push.ts";
import { treeOf } from "../git/trees.ts";
import type { Result, Start } from "../run/types.ts";
import { buildCommit } from "./commit.ts";
import { WORKFLOW_REFUSAL } from "./failures.ts";
import type { ChangeCourier, Destination, Journal, Landing } from "./types.ts";

/** Proves the work on the branch's new tip. Gives undefined when there is no time for that. */
export type Reprove = (outcome: Result, moved: { start: Start; tree: string }) => Promise<Result | undefined>;

/** A branch that moves more often than this is in use, and is left alone. */
const MAX_MOVES = 3;

/**
 * Pushes the change of the journal's outcome, and never over a commit that errand did not expect. When the branch has
 * moved, the journal gets the outcome of proving the change on its new tip, which may leave nothing to push.
 */
export async function landChange(courier: ChangeCourier, reprove?: Reprove, moves = 0): Promise<Landing | undefined> {
  const { remote, client, journal, destination } = courier;
  const { outcome } = journal;
  if (!outcome?.change || outcome.conclusion === "error") return undefined;
  const { start, tree } = outcome.change;
  const { branch, tip: expected } = destination;
  const isResumed = journal.commit !== undefined;
  const commit = journal.commit ?? (await buildCommit(courier, outcome, outcome.change));
  courier.record({ commit });
  const landed = { branch, commit: commit.id, problems: commit.problems };
  let push: Push;
  try {
    push = await pushBranch(remote, { branch, commit: commit.id, expected }, client.signal);
  } catch (error) {
    const moved =
      WORKFLOW_REFUSAL.test(messageOf(error)) && moves < MAX_MOVES && (await onTarget(courier, start, tree));
    const proved = moved && (await reprove?.(outcome, moved));
    if (!proved) throw error;
    return again({ outcome: proved, destination, commit: undefined });
  }
  if (push.kind === "pushed") return landed;

  const { tip } = push;
  if (tip === undefined) {
    // Whoever deleted a branch that was left over from finished work has only made room.
    if (expected !== start.commit) return again({ destination: { ...destination, tip } });
    return pushBeside(courier, commit, "was deleted while errand worked", destination.target);
  }
  if (expected !== undefined && expected !== start.commit)
    return pushBeside(courier, commit, "moved while errand worked");
  await remote.fetch([tip], client.signal);
  const [merge, tipTree] = await Promise.all([
    reapply(remote.repo, { from: start.commit, to: tree, onto: tip }).catch(() => undefined),
    treeOf(remote.repo, tip),
  ]);
  if (merge?.conflicts.length) return pushBeside(courier, commit, "got commits that conflict with this change");
  // The main step's push got through before it was killed, and somebody has built on it since.
  if (isResumed && merge?.tree === tipTree) return landed;

  const moved = merge && moves < MAX_MOVES && { start: await startAt(courier, start, tip, tipTree), tree: merge.tree };
  const proved = moved && (await reprove?.(outcome, moved));
  if (!proved) return pushBeside(courier, commit, "got commits on which this change could not be proved");
  return again({ outcome: proved, destination: { ...destination, tip }, commit: undefined });

  function again(advance: Partial<Journal> & { destination: Destination }): Promise<Landing | undefined> {
    courier.record(advance);
    return landChange({ ...courier, destination: advance.destination }, reprove, moves + 1);
  }
}

/**
 * New work, moved to its target's present tip. When a workflow changed there meanwhile, GitHub takes the older one on
 * a new branch for an edit, which the job's token may not make.
 */
async function onTarget(
  { remote, client, destination }: ChangeCourier,
  start: Start,
  tree: string,
): Promise<Parameters<Reprove>[1] | undefined> {
  if (start.commit !== start.base || destination.pullRequest) return undefined;
  const tip = (await remote.branches(client.signal)).get(destination.target);
  if (tip === undefined || tip === start.commit) return undefined;
  await remote.fetch([tip], client.signal);
  const merge = await reapply(remote.repo, { from: start.commit, to: tree, onto: tip });
  if (merge.conflicts.length > 0) return undefined;
  return { start: { commit: tip, tree: await treeOf(remote.repo, tip), base: tip }, tree: merge.tree };
}

/** What the model would have begun with, had the branch already been at `tip`. */
async function startAt({ remote }: ChangeCourier, start: Start, tip: string, tipTree: string): Promise<Start> {
  if (!start.merging) return { ...start, commit: tip, tree: tipTree };
  const { tree } = await reapply(remote.repo, { from: start.commit, to: start.tree, onto: tip });
  return { ...start, commit: tip, tree };
}

async function pushBeside(
  { remote, client, journal, destination }: ChangeCourier,
  commit: NonNullable<Journal["commit"]>,
  why: string,
  beside: string = destination.branch,
): Promise<Landing> {
  const branch = `errand/${destination.branch.replace(/^errand\//, "")}-${journal.run}`;
  const push = await pushBranch(remote, { branch, commit: commit.id }, client.signal);
  if (push.kind === "moved") throw new PushError(`${destination.branch} ${why}, and ${branch} is taken.`, false);
  const problem = `\`${destination.branch}\` ${why}. The change is on \`${branch}\`; merge it from there, or run errand again.`;
  return { branch, commit: commit.id, beside, problems: [...commit.problems, problem] };
}
