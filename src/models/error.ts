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
