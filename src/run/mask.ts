import type { Redactor } from "../secrets/types.ts";

/** errand made these paths itself, and masking part of one would lose the file. */
const OWN_PATHS = new Set(["patchFile", "transcriptFile"]);

/** Masks every string in plain data. It is done at the source, because escaping or cutting would disguise a secret. */
export function masked<T>(value: T, redactor: Redactor): T {
  if (typeof value === "string") return redactor.redact(value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => masked(item, redactor)) as T;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, OWN_PATHS.has(key) ? item : masked(item, redactor)]);
  return Object.fromEntries(entries) as T;
}
