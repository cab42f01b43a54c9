import { SettledText } from "../secrets/settled-text.ts";
import type { Redactor } from "../secrets/types.ts";
import type { RunEvent } from "./types.ts";

/** errand made these paths itself, and masking part of one would lose the file. */
const OWN_PATHS = new Set(["patchFile", "transcriptFile"]);
/** In these fields, the model chose the keys too. */
const MODEL_DATA = new Set(["args", "value", "structured"]);

/** Passes events on with their secrets masked. Streamed text is held back until it can be judged whole. */
export function maskingEvents(redactor: Redactor, emit: (event: RunEvent) => void): (event: RunEvent) => void {
  const text = new SettledText(redactor);
  const say = (delta: string): void => void (delta && emit({ type: "text", delta }));
  return (event) => {
    const isOwn = !("subagent" in event);
    if (event.type === "text") return isOwn ? say(text.add(event.delta)) : undefined;
    if (isOwn && (event.type === "reply" || event.type === "finished")) say(text.finish());
    // Text that broke off may end in half a secret, which nothing could recognise.
    if (isOwn && (event.type === "retry" || event.type === "step" || event.type === "stop")) text.finish();
    emit(masked(event, redactor));
  };
}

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
