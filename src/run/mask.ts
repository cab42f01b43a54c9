import type { Redactor } from "../secrets/redactor.ts";
import type { RunEvent } from "./types.ts";

/** errand made these paths itself, and masking part of one would lose the file. */
const OWN_PATHS = new Set(["patchFile", "transcriptFile"]);
/** In these fields, the model chose the keys too. */
const MODEL_DATA = new Set(["args", "value", "structured"]);
/** Longer than any key that the redactor knows. */
const MAX_KEY = 10_000;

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

/** Streamed text, masked. A secret may come in pieces, so whatever could be the first part of one is held back. */
export class SettledText {
  readonly #redactor: Redactor;
  #held = "";

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  /** Gives the text that is now safe to show. */
  add(delta: string): string {
    let end = delta.length;
    while (end > 0 && /[!-~\ud800-\udbff]/.test(delta.charAt(end - 1))) end--;
    const earlier = this.#held.length;
    this.#held += delta;
    if (end === 0) return "";
    const words = this.#held.slice(0, earlier + end);
    const key = words.lastIndexOf("-----BEGIN");
    const isInKey = key >= 0 && words.length - key < MAX_KEY && !/-----END [A-Z ]+-----/.test(words.slice(key));
    return this.#take(isInKey ? key : words.length);
  }

  /** Gives the rest, once the reply has ended. */
  finish(): string {
    return this.#take(this.#held.length);
  }

  #take(length: number): string {
    const text = this.#held.slice(0, length);
    this.#held = this.#held.slice(length);
    // The run masks each piece by itself, which hides the head of a long token and leaves its tail.
    return text && this.#redactor.redact(text.replace(/(?<=\[redacted\])[\w-]+/g, ""));
  }
}
