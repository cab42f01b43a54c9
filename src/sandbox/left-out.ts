const MAX_NAMED = 10;

/** The warning for edits that a snapshot does not carry, if there are any. */
export function leftOut(paths: string[], reason: string): string[] {
  if (paths.length === 0) return [];
  const more = paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : "";
  return [`Left out, because ${reason}: ${paths.slice(0, MAX_NAMED).join(", ")}${more}.`];
}
