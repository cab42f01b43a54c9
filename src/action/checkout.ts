import { messageOf } from "../errors.ts";
import { applyToWorkingTree } from "../git/working-tree.ts";
import { isDeliverable } from "../run/outcome.ts";
import type { Outcome } from "../run/types.ts";
import type { Scene } from "./types.ts";

/** `deliver: workspace`. A change that cannot be put in the checkout makes the outcome an error. */
export async function applyToCheckout({ remote }: Scene, outcome: Outcome): Promise<Outcome> {
  if (!isDeliverable(outcome)) return outcome;
  const { start, tree } = outcome.change;
  try {
    const { skipped } = await applyToWorkingTree(remote.repo, start.commit, tree);
    if (skipped.length === 0) return outcome;
    throw new Error(
      `the checkout has other content in ${skipped.join(", ")}. Check out the branch that errand works on.`,
    );
  } catch (error) {
    return { ...outcome, conclusion: "error", reason: `The change could not be applied: ${messageOf(error)}` };
  }
}
