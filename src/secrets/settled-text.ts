import type { Redactor } from "./types.ts";

/** Longer than any key that the redactor knows. */
const MOST_KEY = 10_000;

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
    const isInKey = key >= 0 && words.length - key < MOST_KEY && !/-----END [A-Z ]+-----/.test(words.slice(key));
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
