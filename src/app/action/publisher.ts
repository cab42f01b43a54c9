import type { Remote } from "../../git/remote.ts";
import { type ProgressComment, createProgressComment, publishComment } from "../../publish/comment.ts";
import { type Published, publish } from "../../publish/publish.ts";
import { type PublishContext, type PublishState, type SavedState, keepState } from "../../publish/state.ts";
import { renderStepSummary } from "../../report/step-summary.ts";
import { readTranscript } from "../../run/transcript.ts";
import type { Result, TranscriptEntry } from "../../run/types.ts";
import { setResult, writeSummary } from "./results.ts";
import type { Job } from "./step.ts";

/** The longest wait for an edit of the progress that is still on its way. */
const EDIT_WAIT_MS = 3000;

/** Publishing, within the step's time limits. */
export interface Publisher extends SavedState {
  /** Starts the comment that shows the run's progress. */
  progress(): ProgressComment;
  publish(result: Result, options?: { canProve: boolean }): Promise<Published>;
  /** Sets the outputs, and writes the comment and the summary. False leaves something for the post step to try again. */
  report(published: Published): Promise<boolean>;
}

export function createPublisher(job: Job, state: PublishState, remote: Remote | undefined): Publisher {
  const { clock, log, redactor } = job;
  const saved = keepState(job.stateDir, state);
  // From here on, the post step knows whom to answer.
  saved.save({});
  const until = (signal: AbortSignal, deadline: number): PublishContext => ({
    ...saved,
    redactor,
    log,
    forge: job.connect(signal, deadline),
  });
  let progress: ProgressComment | undefined;
  return {
    ...saved,
    progress: () => (progress = createProgressComment((signal) => until(signal, clock.closeAt()))),
    publish(result, options) {
      log.group();
      return publish(until(clock.closing, clock.closeAt()), result, { ...options, remote, endAt: clock.endAt });
    },
    async report({ result, delivery, isFinal }) {
      setResult(job, result, delivery);
      const comment = async (): Promise<boolean> => {
        await progress?.close(Math.min(EDIT_WAIT_MS, (clock.endAt() - Date.now()) / 3));
        return publishComment(until(clock.ended, clock.endAt()), result, delivery);
      };
      const summary = entriesOf(result).then((entries) =>
        writeSummary(job, renderStepSummary(result, delivery, entries)),
      );
      const [isCommented] = await Promise.all([comment(), summary]);
      const done = isFinal && isCommented && !result.ungathered;
      saved.save({ done });
      return done;
    },
  };
}

async function entriesOf({ transcriptFile }: Result): Promise<TranscriptEntry[]> {
  const transcript = transcriptFile ? await readTranscript(transcriptFile).catch(() => undefined) : undefined;
  return transcript?.entries ?? [];
}
