import { setTimeout as sleep } from "node:timers/promises";
import type { Usage } from "./types.ts";

export interface ModelFailure {
  /** What to do about it. A `stop` message names the input to fix. */
  action: "retry" | "compact" | "stop";
  /** Whether the provider may have charged for the attempt: true once output began, or when that is unknown. */
  billable: boolean;
  /** The model had started to write. */
  began?: boolean;
  retryAfterMs?: number;
  /** What a broken stream reported before it broke. */
  usage?: Usage;
  /** The context window, when an overflow error states it. */
  context?: number;
  /** A fresh context is needed, but not because this one is too large. */
  fits?: boolean;
}

export class ModelError extends Error {
  override name = "ModelError";
  readonly failure: ModelFailure;

  constructor(message: string, failure: ModelFailure, options?: ErrorOptions) {
    super(message, options);
    this.failure = failure;
  }
}

/** An error inside a response whose status was a success. It has the shape of the SDKs' own errors. */
export class StreamError extends Error {
  readonly error: unknown;
  readonly status: number | undefined;

  constructor(error: unknown, status?: number) {
    super("The provider reported an error.");
    this.error = error;
    this.status = status;
  }
}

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
