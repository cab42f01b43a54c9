import { createHash } from "node:crypto";
import { messageOf } from "../errors.ts";
import { isRefusal } from "../forge/client.ts";
import { PushError } from "../git/push.ts";
import type { Remote } from "../git/remote.ts";
import type { Repository } from "../git/types.ts";
import { applyToWorkingTree } from "../git/working-tree.ts";
import { displayPath } from "../paths.ts";
import type { Delivery } from "../report/types.ts";
import { masked } from "../run/mask.ts";
import { isDeliverable, isEmpty, withCause } from "../run/result.ts";
import type { Change, MovedChange, Result } from "../run/types.ts";
import { pushChange } from "./branch.ts";
import { finalMarker } from "./comment.ts";
import { whyNoPullRequest, whyNotPushed } from "./failures.ts";
import { savePatch } from "./patch.ts";
import { ciNotice, publishPullRequest, PullRequestClosed } from "./pull-request.ts";
import type { BranchContext, PublishContext, Pushed } from "./state.ts";

/** How far a change got. */
export interface Published {
  /** The result as it is to be reported: a push that failed makes it an error. */
  result: Result;
  delivery: Delivery;
  /** False when publishing again might get further. */
  isFinal: boolean;
  /** The branch has moved, and nothing was pushed. Prove this, and publish its result. */
  moved?: MovedChange;
}

export interface PublishOptions {
  /** Absent when the checkout is gone, so that nothing can be pushed or applied any more. */
  remote?: Remote;
  /** Whether the caller can prove the change again if its branch has moved. If not, it is pushed beside the branch. */
  canProve?: boolean;
  /** When the step must end, in epoch milliseconds. A cancel during the push brings it forward. */
  endAt(): number;
}

/**
 * Takes a result's change to its branch and pull request, to the checkout, or else to a saved patch. It never rejects,
 * and calling it again repeats nothing that succeeded. `publishComment` then reports what happened.
 */
export async function publish(context: PublishContext, given: Result, options: PublishOptions): Promise<Published> {
  const { state, forge, redactor } = context;
  const { remote, canProve = false, endAt } = options;
  const { mode, destination, pushed, pullRequest } = state;
  const result = masked(given, redactor);
  context.save({ result });
  const delivery = { mode, problems: [], phrase: destination?.phrase, runUrl: forge.runUrl };
  let published: Published = { result, delivery, isFinal: true };

  if (!remote) published.delivery = { ...delivery, ...pushed, pullRequest };
  else if (isDeliverable(result) && mode === "pr" && destination)
    published = await toBranch({ ...context, remote, destination }, result, delivery, canProve);
  else if (isDeliverable(result) && mode === "workspace" && !state.applied) {
    published.result = await toCheckout(remote.repo, result);
    context.save({ result: published.result, applied: true });
  }
  if (published.moved) return published;

  const { change } = published.result;
  const isSaved =
    !change ||
    isEmpty(change) ||
    published.delivery.commit !== undefined ||
    (await savePatch(context, change, published.delivery, { repo: remote?.repo, deadline: endAt() }));
  return { ...masked(published, redactor), isFinal: published.isFinal && isSaved };
}

async function toBranch(
  context: BranchContext,
  result: Result & { change: Change },
  delivery: Delivery,
  canProve: boolean,
): Promise<Published> {
  const { state, remote, destination } = context;
  try {
    const { start, tree } = result.change;
    if (destination.job)
      context.save({ identity: state.identity ?? (await identityOf(remote.repo, start.commit, tree)) });
    if (state.identity && destination.declined?.includes(state.identity)) {
      const reason = "This job offered the same change before, and it was closed unmerged, so it is not offered again.";
      return {
        result: withCause({ ...result, notices: [reason, ...result.notices] }, "no_change", ""),
        delivery,
        isFinal: true,
      };
    }
    const pushed = state.pushed ?? (await pushChange(context, result, canProve));
    if ("moved" in pushed) return { result, delivery, isFinal: false, moved: pushed.moved };
    context.save({ pushed });
    return await toPullRequest(context, result, { ...delivery, ...masked(pushed, context.redactor) }, pushed);
  } catch (error) {
    const isFinal = error instanceof PushError && !error.transient;
    const isRetried = !isFinal && !state.isLastTry;
    const reason = [whyNotPushed(error), isRetried && "The post step will try again.", result.reason];
    return { result: withCause(result, "error", reason.filter(Boolean).join(" ")), delivery, isFinal };
  }
}

async function toPullRequest(
  context: BranchContext,
  result: Result,
  delivery: Delivery,
  { branch, beside, commit }: Pushed,
): Promise<Published> {
  const { state, forge, destination } = context;
  const compare = { compareUrl: forge.compareUrl(beside ?? destination.target, branch) };
  // One issue or job has one pull request, so a branch beside its own gets none.
  if (beside) return { result, delivery: { ...delivery, ...compare }, isFinal: true };
  try {
    // The notice is optional, so a failure here must not keep the pull request from opening.
    delivery.ciNotice = await ciNotice(context, commit).catch(() => undefined);
    const pullRequest =
      state.pullRequest ?? (await publishPullRequest(context, result, delivery, finalMarker(state, result)));
    context.save({ pullRequest });
    return { result, delivery: { ...delivery, pullRequest }, isFinal: true };
  } catch (error) {
    const isClosed = error instanceof PullRequestClosed;
    // The push has reached the open pull request, even if nothing else could.
    const open = isClosed ? undefined : destination.pullRequest;
    delivery.problems.push(isClosed ? error.message : whyNoPullRequest(error, open ? "updated" : "opened"));
    const place = open ? { pullRequest: open } : compare;
    return { result, delivery: { ...delivery, ...place }, isFinal: isClosed || isRefusal(error) };
  }
}

/** For `deliver: workspace`. */
async function toCheckout(repo: Repository, result: Result & { change: Change }): Promise<Result> {
  try {
    const { skipped } = await applyToWorkingTree(repo, result.change.start.commit, result.change.tree);
    if (skipped.length === 0) return result;
    throw new Error(`the checkout has other content in ${displayPath(skipped.join(", "))}.`);
  } catch (error) {
    return withCause(result, "error", `The change could not be applied: ${messageOf(error)}`);
  }
}

/**
 * The same for the same lines added to and taken from the same files, wherever other commits have moved them.
 * `git patch-id` would not do: it ignores white space, which is all that many lint fixes change.
 */
export async function identityOf(repo: Repository, from: string, to: string): Promise<string> {
  const patch = await repo.gitBytes(["diff-tree", "-r", "-p", "-U0", "--binary", "--no-renames", from, to]);
  const lines = patch.toString("latin1").replace(/(?<=^|\n)(@@|index) [^\n]*/g, "$1");
  return createHash("sha256").update(lines, "latin1").digest("hex").slice(0, 32);
}
