import { printable } from "../../../report/text.ts";
import type { Key } from "./keys.ts";

const GRAPHEMES = new Intl.Segmenter();

/** The message being typed, with the usual line-editing keys and the earlier messages on the arrows. */
export class Draft {
  before = "";
  after = "";
  readonly #sent: string[];
  #recalled: number;
  /** What was being typed when the first earlier message was recalled. */
  #unsent = "";

  constructor(sent: string[]) {
    this.#sent = sent;
    this.#recalled = sent.length;
  }

  get text(): string {
    return this.before + this.after;
  }

  insert(text: string): void {
    this.before += printable(text);
  }

  /** Empties it, and keeps the text for the arrows. */
  clear(): void {
    if (this.text.trim()) this.#sent.push(this.text);
    this.#recalled = this.#sent.length;
    this.before = this.after = "";
  }

  erase(): void {
    this.before = this.before.slice(0, this.before.length - lastCharacter(this.before).length);
  }

  press({ name, text: typed }: Key): void {
    const { before, after, text } = this;
    const place = (cursor: number): void =>
      void ([this.before, this.after] = [text.slice(0, cursor), text.slice(cursor)]);
    if (name === "backspace") this.erase();
    else if (name === "delete" || name === "ctrl-d") this.after = after.slice(firstCharacter(after).length);
    else if (name === "left" || name === "ctrl-b") place(before.length - lastCharacter(before).length);
    else if (name === "right" || name === "ctrl-f") place(before.length + firstCharacter(after).length);
    else if (name === "home" || name === "ctrl-a") place(0);
    else if (name === "end" || name === "ctrl-e") place(text.length);
    else if (name === "ctrl-u") this.before = "";
    else if (name === "ctrl-k") this.after = "";
    else if (name === "ctrl-w") this.before = before.slice(0, before.trimEnd().search(/(?<!\S)\S*$/));
    else if (name === "up") this.#recall(-1);
    else if (name === "down") this.#recall(1);
    else this.insert(typed);
  }

  #recall(step: number): void {
    const next = this.#recalled + step;
    if (next < 0 || next > this.#sent.length) return;
    if (this.#recalled === this.#sent.length) this.#unsent = this.text;
    this.#recalled = next;
    [this.before, this.after] = [printable(this.#sent[next] ?? this.#unsent), ""];
  }
}

export function firstCharacter(text: string): string {
  return GRAPHEMES.segment(text.slice(0, 64)).containing(0)?.segment ?? "";
}

function lastCharacter(text: string): string {
  const end = text.slice(-64);
  return GRAPHEMES.segment(end).containing(end.length - 1)?.segment ?? "";
}
