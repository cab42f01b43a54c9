import { messageOf } from "../../errors.ts";
import { openRepository } from "../../git/repository.ts";
import type { Repository } from "../../git/types.ts";
import { applyToWorkingTree, snapshotWorkingTree } from "../../git/working-tree.ts";
import { isDeliverable } from "../../run/result.ts";
import type { Result } from "../../run/types.ts";

/** `deliver: workspace`. A change that cannot be put in the checkout makes the outcome an error. */
export async function applyToCheckout(repo: Repository, outcome: Result): Promise<Result> {
  if (!isDeliverable(outcome)) return outcome;
  const { start, tree } = outcome.change;
  try {
    const { skipped } = await applyToWorkingTree(repo, start.commit, tree);
    if (skipped.length === 0) return outcome;
    throw new Error(`the checkout has other content in ${skipped.join(", ")}.`);
  } catch (error) {
    return { ...outcome, conclusion: "error", reason: `The change could not be applied: ${messageOf(error)}` };
  }
}

/** Undoes what a model with no sandbox did to the checkout's files, protected ones included. */
export async function restoreCheckout({ root, stateDir }: Repository, tree: string): Promise<void> {
  // Opened afresh, because the model may have moved HEAD.
  const repo = await openRepository(root, stateDir);
  await applyToWorkingTree(repo, (await snapshotWorkingTree(repo)).tree, tree);
}
