/// <reference lib="es2024.string" />

/** JSON that providers accept: they refuse half of a surrogate pair, which cutting text can leave. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, entry: unknown) => (typeof entry === "string" ? entry.toWellFormed() : entry));
}
