import { messageOf } from "../errors.ts";
import { writeComment } from "../github/deliver/comment.ts";
import { isRefusal } from "../github/deliver/create-once.ts";
import { finalMarker } from "../github/deliver/run-marker.ts";
import { removeLabel } from "../github/deliver/trigger.ts";
import { renderComment } from "../report/comment.ts";
import { renderStepSummary } from "../report/step-summary.ts";
import type { Delivery } from "../report/types.ts";
import { masked } from "../run/mask.ts";
import { readTranscript } from "../run/transcript.ts";
import type { Outcome, TranscriptEntry } from "../run/types.ts";
import { savePatch } from "./artifact.ts";
import { applyToCheckout, restoreCheckout } from "./checkout.ts";
import { deliverToBranch } from "./deliver.ts";
import { publish, writeSummary } from "./results.ts";
import type { Scene, Worked } from "./types.ts";

/**
 * Delivers the outcome and reports it. The journal makes it safe to do again, and it gives false when the post step
 * should: something failed that may yet succeed.
 */
export async function finish(scene: Scene, { session, live, originalTree, ...worked }: Worked): Promise<boolean> {
  const { clock, log, redactor, journal } = scene;
  const client = scene.connect(clock.ended, clock.endAt());
  const reached = masked(worked.outcome, redactor);
  scene.record({ outcome: reached });
  log.group();

  const sent = await deliverToBranch(scene, reached, session);
  let { outcome } = sent;
  const delivery: Delivery = { ...sent.delivery, runUrl: client.context.runUrl };
  // From here on nothing needs the workspaces, and removing them takes a while.
  const closed = attempt(scene, "The workspace could not be removed", session?.close());
  if (originalTree && !outcome.ungathered) {
    await closed;
    await attempt(scene, "The checkout could not be put back", restoreCheckout(scene.remote.repo, originalTree));
  }
  if (journal.mode === "workspace" && !journal.applied) {
    // The checkout must not change beneath a live sandbox.
    await closed;
    outcome = await applyToCheckout(scene.remote.repo, outcome);
    scene.record({ outcome, applied: true });
  }
  const isSaved =
    !outcome.change || delivery.commit !== undefined || (await savePatch(scene, outcome.change, delivery));

  const told = masked(delivery, redactor);
  publish(scene, outcome, told);
  const courier = { ...scene, client };
  const comment = async (): Promise<void> => {
    await live?.close(Math.min(3000, (clock.endAt() - Date.now()) / 3));
    if (journal.origin.thread === undefined) return;
    await writeComment(courier, renderComment(outcome, told), finalMarker(journal, outcome, sent.identity));
  };
  const results = await Promise.all([
    attempt(scene, "The comment could not be finished", comment()),
    attempt(scene, "The label could not be removed", removeLabel(courier)),
    entriesOf(outcome).then((entries) => writeSummary(scene, renderStepSummary(outcome, told, entries))),
    closed,
  ]);
  return sent.isFinal && isSaved && !outcome.ungathered && !results.includes(false);
}

/** Warns of a failure, and gives false when it is worth another try. */
async function attempt({ log }: Scene, failure: string, work: Promise<void> | undefined): Promise<boolean> {
  try {
    await work;
    return true;
  } catch (error) {
    log.warning(`${failure}: ${messageOf(error)}`);
    return isRefusal(error);
  }
}

async function entriesOf({ transcriptFile }: Outcome): Promise<TranscriptEntry[]> {
  if (!transcriptFile) return [];
  return readTranscript(transcriptFile).then(
    ({ entries }) => entries,
    () => [],
  );
}
