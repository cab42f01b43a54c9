import { messageOf } from "../../errors.ts";
import { writeComment } from "../../publish/comment.ts";
import { isRefusal } from "../../publish/create-once.ts";
import type { LiveComment } from "../../publish/live-comment.ts";
import { finalMarker } from "../../publish/run-marker.ts";
import { removeLabel } from "../../publish/trigger.ts";
import { renderComment } from "../../report/comment.ts";
import { renderStepSummary } from "../../report/step-summary.ts";
import { masked } from "../../run/mask.ts";
import { readTranscript } from "../../run/transcript.ts";
import type { Result, TranscriptEntry } from "../../run/types.ts";
import { savePatch } from "./artifact.ts";
import type { Log } from "./log.ts";
import { publish, writeSummary } from "./results.ts";
import type { Desk, Sent } from "./types.ts";

/** The longest wait for an edit of the progress that is still on its way. */
const EDIT_PATIENCE_MS = 3000;

/** Saves a change that was not pushed, and gives the result everywhere. False means that it is worth doing again. */
export async function tell(desk: Desk, sent: Omit<Sent, "isFinal">, live?: LiveComment): Promise<boolean> {
  const { clock, log, redactor, journal } = desk;
  const { outcome } = sent;
  const courier = { ...desk, client: desk.connect(clock.ended, clock.endAt()) };
  const found = { ...sent.delivery, runUrl: courier.client.context.runUrl };
  const isSaved = !outcome.change || found.commit !== undefined || (await savePatch(desk, outcome.change, found));

  const delivery = masked(found, redactor);
  publish(desk, outcome, delivery);
  const comment = async (): Promise<void> => {
    await live?.close(Math.min(EDIT_PATIENCE_MS, (clock.endAt() - Date.now()) / 3));
    if (journal.origin.thread === undefined) return;
    await writeComment(courier, renderComment(outcome, delivery), finalMarker(journal, outcome, sent.identity));
  };
  const [isCommented, isUnlabelled] = await Promise.all([
    attempt(log, "The comment could not be finished", comment()),
    attempt(log, "The label could not be removed", removeLabel(courier)),
    entriesOf(outcome).then((entries) => writeSummary(desk, renderStepSummary(outcome, delivery, entries))),
  ]);
  return isSaved && isCommented && isUnlabelled;
}

/** Warns of a failure, and gives false when it is worth another try. */
export async function attempt(log: Log, failure: string, work: Promise<void> | undefined): Promise<boolean> {
  try {
    await work;
    return true;
  } catch (error) {
    log.warning(`${failure}: ${messageOf(error)}`);
    return isRefusal(error);
  }
}

async function entriesOf({ transcriptFile }: Result): Promise<TranscriptEntry[]> {
  if (!transcriptFile) return [];
  return readTranscript(transcriptFile).then(
    ({ entries }) => entries,
    () => [],
  );
}
