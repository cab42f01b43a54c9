import { parse } from "yaml";
import { tryOrUndefined } from "./errors.ts";

/** JSON.parse takes any depth, but JSON.stringify and every recursive walk overflow the stack. */
const MAX_DEPTH = 200;

/** Undefined when the text is not JSON, or is nested more than 200 deep. */
export function parseJson(text: string): unknown {
  const value = tryOrUndefined<unknown>(() => JSON.parse(text));
  return text.length > 2 * MAX_DEPTH && isTooDeep(value, MAX_DEPTH) ? undefined : value;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isTooDeep(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isTooDeep(inner, levels - 1));
}

/** Undefined when the text is not YAML, or its aliases expand too far. */
export function parseYaml(text: string): unknown {
  return tryOrUndefined(() => parse(text, { logLevel: "error", maxAliasCount: 1000 }));
}
