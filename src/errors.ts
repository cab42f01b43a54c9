/** A fault in how errand was set up. Its message names the place and the fix, and is shown without a stack. */
export class SetupError extends Error {
  override name = "SetupError";
}

/** A model has no key, as in a job that an event started without the repository's secrets. */
export class MissingKey extends SetupError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Gives undefined when `action` throws. */
export function tryOrUndefined<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** A request to a conversation that cannot be met. The server maps `kind` to an HTTP status. */
export class RequestError extends SetupError {
  readonly kind: "invalid" | "unknown" | "conflict" | "too_large" | "too_many";

  constructor(kind: RequestError["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}
