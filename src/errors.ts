/** A fault in how errand was set up. Its message names the place and the fix, and is shown without a stack. */
export class SetupError extends Error {
  override name = "SetupError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
