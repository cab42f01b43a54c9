import { masked } from "../../run/mask.ts";
import { applyToCheckout, restoreCheckout } from "./checkout.ts";
import { deliverToBranch } from "./deliver.ts";
import { attempt, tell } from "./tell.ts";
import type { Scene, Worked } from "./types.ts";

/**
 * Delivers the outcome and tells of it. The journal makes it safe to do again, and it gives false when the post step
 * should: something failed that may yet succeed.
 */
export async function finish(scene: Scene, { session, live, originalTree, ...worked }: Worked): Promise<boolean> {
  const { log, redactor, journal, remote } = scene;
  const reached = masked(worked.outcome, redactor);
  scene.record({ outcome: reached });
  log.group();

  const sent = await deliverToBranch(scene, reached, session);
  let { outcome } = sent;
  // From here on nothing needs the workspaces, and removing them takes a while.
  const closed = attempt(log, "The workspace could not be removed", session?.close());
  if (originalTree && !outcome.ungathered) {
    await closed;
    await attempt(log, "The checkout could not be put back", restoreCheckout(remote.repo, originalTree));
  }
  if (journal.mode === "workspace" && !journal.applied) {
    // The checkout must not change beneath a live sandbox.
    await closed;
    outcome = await applyToCheckout(remote.repo, outcome);
    scene.record({ outcome, applied: true });
  }

  const isTold = await tell(scene, { ...sent, outcome }, live);
  const done = sent.isFinal && isTold && !outcome.ungathered;
  scene.record({ done });
  return (await closed) && done;
}
