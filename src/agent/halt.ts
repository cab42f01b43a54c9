import { messageOf } from "../errors.ts";
import { ModelError } from "../models/error.ts";
import type { Stop } from "./types.ts";

/** Carries a stop out of nested work, as an exception or as the reason of an abort. */
export class Halt extends Error {
  override name = "Halt";
  readonly stop: Stop;

  constructor(stop: Stop) {
    super(`stopped: ${stop.kind}`);
    this.stop = stop;
  }
}

/** An aborted signal explains whatever was thrown after it. */
export function stopFor(error: unknown, signal: AbortSignal): Stop {
  if (signal.aborted) return signal.reason instanceof Halt ? signal.reason.stop : { kind: "cancelled" };
  if (error instanceof Halt) return error.stop;
  if (error instanceof ModelError) {
    return { kind: "outage", message: error.message, permanent: error.failure.action !== "retry" };
  }
  return { kind: "crashed", message: messageOf(error) };
}
