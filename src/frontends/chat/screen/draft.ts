import type { Key } from "ink";
import { printable } from "../../../report/text.ts";

const GRAPHEMES = new Intl.Segmenter();

/** The message being typed, with the usual line-editing keys and the earlier messages on the arrows. */
export class Draft {
  before = "";
  after = "";
  readonly #sent: string[];
  #recalled: number;
  /** What was being typed when the first earlier message was recalled. */
  #parked = "";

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

  /** False when the key is not one for editing. */
  press(input: string, key: Key): boolean {
    const control = key.ctrl ? input : "";
    const { before, after, text } = this;
    const place = (cursor: number): void =>
      void ([this.before, this.after] = [text.slice(0, cursor), text.slice(cursor)]);
    // Ink reports the Backspace of most terminals as `delete`.
    if (key.backspace || key.delete) this.erase();
    else if (key.leftArrow || control === "b") place(before.length - lastCharacter(before).length);
    else if (key.rightArrow || control === "f") place(before.length + firstCharacter(after).length);
    else if (key.home || control === "a") place(0);
    else if (key.end || control === "e") place(text.length);
    else if (control === "d") this.after = after.slice(firstCharacter(after).length);
    else if (control === "u") this.before = "";
    else if (control === "k") this.after = "";
    else if (control === "w") this.before = before.slice(0, before.trimEnd().search(/(?<!\S)\S*$/));
    else if (key.upArrow) this.#recall(-1);
    else if (key.downArrow) this.#recall(1);
    else return false;
    return true;
  }

  #recall(step: number): void {
    const next = this.#recalled + step;
    if (next < 0 || next > this.#sent.length) return;
    if (this.#recalled === this.#sent.length) this.#parked = this.text;
    this.#recalled = next;
    [this.before, this.after] = [printable(this.#sent[next] ?? this.#parked), ""];
  }
}

export function firstCharacter(text: string): string {
  return GRAPHEMES.segment(text.slice(0, 64)).containing(0)?.segment ?? "";
}

function lastCharacter(text: string): string {
  const end = text.slice(-64);
  return GRAPHEMES.segment(end).containing(end.length - 1)?.segment ?? "";
}
