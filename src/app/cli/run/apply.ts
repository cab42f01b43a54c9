import { messageOf } from "../../../errors.ts";
import type { Repository } from "../../../git/types.ts";
import { applyToWorkingTree } from "../../../git/working-tree.ts";
import { displayPath } from "../../../paths.ts";
import { isDeliverable } from "../../../run/result.ts";
import type { Result } from "../../../run/types.ts";

export interface Applied {
  /** Whether the working tree holds all of the change. */
  isWhole: boolean;
  /** Why it does not, when it was meant to. */
  problem?: string;
}

/** Leaves the working tree as `--deliver` says. Without a sandbox the change is there already. */
export async function deliverLocally(
  repo: Repository,
  result: Result,
  deliver: "workspace" | "none",
): Promise<Applied> {
  if (!isDeliverable(result)) return { isWhole: !result.sandboxed };
  const { start, tree } = result.change;
  try {
    if (deliver === "none") {
      if (!result.sandboxed) await applyToWorkingTree(repo, tree, start.tree);
      return { isWhole: false };
    }
    const { applied, skipped } = await applyToWorkingTree(repo, start.tree, tree);
    if (skipped.length === 0) return { isWhole: true };
    const rest = applied.length > 0 ? " The rest is applied, and was not checked on its own." : "";
    const problem = `Left as they are, because a file is in the way or your files changed during the run: ${displayPath(skipped.join(", "))}.${rest}`;
    return { isWhole: false, problem };
  } catch (error) {
    return { isWhole: false, problem: `The change could not be applied: ${messageOf(error)}` };
  }
}
