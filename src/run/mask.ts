import type { Redactor } from "../secrets/types.ts";

/** errand made these paths itself, and masking part of one would lose the file. */
const OWN_PATHS = new Set(["patchFile", "transcriptFile"]);
/** Below these, the model chose the keys too. */
const MODEL_DATA = new Set(["args", "value", "structured"]);

/** Masks every string in plain data. It is done at the source, because escaping or cutting would disguise a secret. */
export function masked<T>(value: T, redactor: Redactor, isModelData = false): T {
  if (typeof value === "string") return redactor.redact(value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => masked(item, redactor, isModelData)) as T;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, item]) => {
    if (isModelData) return [redactor.redact(key), masked(item, redactor, true)];
    return [key, OWN_PATHS.has(key) ? item : masked(item, redactor, MODEL_DATA.has(key))];
  });
  return Object.fromEntries(entries) as T;
}

/** Masks a file's content. Latin-1 keeps every other byte as it is. */
export function maskedBytes(bytes: Buffer, redactor: Redactor): Buffer {
  const text = bytes.toString("latin1");
  return redactor.find(text).length === 0 ? bytes : Buffer.from(redactor.redact(text), "latin1");
}
