import { earlyResult } from "../../run/result.ts";
import type { Result } from "../../run/types.ts";

/** The runner sends SIGTERM 7.5 s after SIGINT, and kills 2.5 s after that. */
const CANCEL_GRACE_MS = 7000;
/** For Node to have started and to exit, on a busy machine. */
const EXIT_MS = 1000;
const COMMENT_MS = 1500;

/** The step's deadlines. They come one after another, so that there is always time left to report what happened. */
export interface Clock {
  readonly startedAt: number;
  /** The runner, or a person, asked the step to stop. */
  readonly cancelled: AbortSignal;
  /** No more pushing, uploading or opening of pull requests. */
  readonly closing: AbortSignal;
  /** No more of anything: the step sets its outputs and leaves the rest to the post step. */
  readonly ended: AbortSignal;
  /** When each will abort, in epoch milliseconds. */
  closeAt(): number;
  endAt(): number;
  /** Sets the length of the whole step. Its last `reserveMs` are for delivery. */
  limit(timeoutMs: number, reserveMs: number): void;
  cancel(reason?: unknown): void;
}

/** Counts from `startedAt`, in epoch milliseconds. */
export function createClock(startedAt: number): Clock {
  const [cancelled, closing, ended] = [new AbortController(), new AbortController(), new AbortController()];
  let limit = { closeAt: Infinity, endAt: Infinity };
  let grace = limit;
  let timers: NodeJS.Timeout[] = [];
  const closeAt = (): number => Math.min(limit.closeAt, grace.closeAt);
  const endAt = (): number => Math.min(limit.endAt, grace.endAt);
  const schedule = (): void => {
    timers.forEach(clearTimeout);
    timers = [abortAt(closing, closeAt()), abortAt(ended, endAt())];
  };
  return {
    startedAt,
    cancelled: cancelled.signal,
    closing: closing.signal,
    ended: ended.signal,
    closeAt,
    endAt,
    limit(timeoutMs, reserveMs) {
      const end = startedAt + timeoutMs - Math.min(EXIT_MS, reserveMs / 2);
      limit = { endAt: end, closeAt: end - reserveMs / 5 };
      schedule();
    },
    cancel(reason) {
      if (cancelled.signal.aborted) return;
      const end = Date.now() + CANCEL_GRACE_MS;
      grace = { endAt: end, closeAt: end - COMMENT_MS };
      schedule();
      cancelled.abort(reason);
    },
  };
}

/** The result of a step that was cancelled, or ran out of time, before the work began. */
export function stoppedEarly({ cancelled }: Clock): Result {
  const why = cancelled.aborted ? "was cancelled" : "reached its time limit";
  return earlyResult("partial", `The run ${why} before the work began.`);
}

function abortAt(controller: AbortController, time: number): NodeJS.Timeout {
  // A longer delay would overflow and fire at once.
  const delay = Math.min(Math.max(time - Date.now(), 0), 2 ** 31 - 1);
  return setTimeout(() => controller.abort(new Error("the step ran out of time")), delay);
}
