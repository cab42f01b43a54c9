import { setTimeout as sleep } from "node:timers/promises";
import { ModelError } from "./error.ts";

interface RetryOptions {
  signal: AbortSignal;
  /** Epoch milliseconds. No wait reaches it. */
  deadline: number;
  /** `attempt` is the one that failed, from 1. */
  onRetry(retry: { attempt: number; waitMs: number; message: string }): void;
}

/** About a minute in all, which outlasts a rate limit's window. */
const BACKOFF_MS = [500, 1000, 2000, 4000, 8000, 16_000, 30_000];
/** Slow failures and long waits count as an outage after this long, so that the next model gets its turn. */
const GIVE_UP_MS = 10 * 60_000;

/** The one retry policy. When it gives up, it rejects with the last error. */
export async function withRetries<T>(attempt: () => Promise<T>, options: RetryOptions): Promise<T> {
  const { signal, deadline, onRetry } = options;
  let firstFailure: number | undefined;
  for (let tries = 1; ; tries++) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      signal.throwIfAborted();
      const backoff = BACKOFF_MS[tries - 1];
      if (!(error instanceof ModelError) || error.failure.action !== "retry" || backoff === undefined) throw error;
      // Jitter keeps the jobs of one matrix from returning together.
      const waitMs = Math.ceil(error.failure.retryAfterMs ?? backoff * (0.8 + Math.random() * 0.4));
      firstFailure ??= Date.now();
      if (Date.now() + waitMs >= Math.min(deadline, firstFailure + GIVE_UP_MS)) throw error;
      onRetry({ attempt: tries, waitMs, message: error.message });
      await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }
}
