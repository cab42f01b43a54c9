import { oneLine, printable } from "../../../report/text.ts";
import { PHASES } from "../../../report/wording.ts";
import type { PlanItem } from "../../../tools/types.ts";
import { TYPING_PAUSE_MS } from "../../cli/terminal/input.ts";
import type { Paint } from "../../cli/terminal/output.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { ConversationEvent } from "../../conversation/types.ts";
import { ANSWER_KEYS, handleInput } from "../commands.ts";
import { EventFormatter, plainLines } from "../event-formatter.ts";
import type { Key } from "./keys.ts";
import { Scrollback } from "./rows.ts";

/** What is on the screen, and what keys do to it. */
export class ScreenState {
  readonly conversation: Conversation;
  readonly paint: Paint;
  readonly formatter: EventFormatter;
  readonly scrollback = new Scrollback();
  readonly draft: Draft;
  plan: PlanItem[] = [];
  status = "";
  turnStartedAt = 0;
  askedAt = 0;
  /** Called whenever there is something new to draw. */
  onChange = (): void => {};
  readonly #quit: () => void;
  #typedAt = 0;
  /** Whether the keys since the last pause go to the draft. */
  #isDrafting = false;

  constructor(conversation: Conversation, history: ConversationEvent[], paint: Paint, quit: () => void) {
    this.conversation = conversation;
    this.paint = paint;
    this.formatter = new EventFormatter(paint);
    this.draft = new Draft(history.flatMap((event) => (event.type === "turn_start" ? [event.text] : [])));
    this.#quit = quit;
    for (const event of history) this.#onEvent(event);
    conversation.eventLog.listen((event) => this.#onEvent(event));
  }

  readonly show = (text: string): void => {
    this.scrollback.add(plainLines(text));
    this.onChange();
  };

  press(key: Key): void {
    const { conversation, draft } = this;
    const { name } = key;
    const { open } = conversation.questions;
    const hasPaused = Date.now() - Math.max(this.#typedAt, this.askedAt) >= TYPING_PAUSE_MS;
    const answer = hasPaused && name !== "paste" && ANSWER_KEYS.get(key.text.toLowerCase());

    if (name === "pageup" || name === "pagedown") this.scrollback.scroll(name === "pageup" ? 1 : -1);
    else if (name === "escape" || (name === "ctrl-c" && conversation.isBusy)) this.#interrupt();
    else if (name === "ctrl-c" && draft.text) draft.clear();
    else if (name === "ctrl-c" || (name === "ctrl-d" && !draft.text)) this.#quit();
    else if (open && answer) conversation.questions.answer(open.id, answer);
    else this.#type(key);
    this.onChange();
  }

  #interrupt(): void {
    if (this.conversation.isBusy) this.status = "Stopping";
    this.conversation.cancel();
  }

  /** While a question is open the draft is hidden, and only takes a paste or the rest of what was being typed. */
  #type(key: Key): void {
    const isGoingOn = this.#isDrafting && Date.now() - this.#typedAt < TYPING_PAUSE_MS;
    this.#isDrafting = isGoingOn || !this.conversation.questions.open;
    this.#typedAt = Date.now();
    if (!this.#isDrafting && key.name !== "paste") return;
    if (key.name !== "return") this.draft.press(key);
    else if (key.meta) this.draft.insert("\n");
    else this.#submit();
  }

  #submit(): void {
    const { draft, paint, show } = this;
    if (draft.before.endsWith("\\")) {
      draft.erase();
      return draft.insert("\n");
    }
    this.scrollback.scroll(-Infinity);
    if (handleInput(draft.text, this.conversation, { paint, show, quit: this.#quit })) draft.clear();
  }

  #onEvent(event: ConversationEvent): void {
    if (event.type === "turn_start") [this.turnStartedAt, this.status] = [Date.now(), PHASES.preparing];
    else if (event.type === "phase") this.status = PHASES[event.phase];
    else if (event.type === "check_start") this.status = `Running ${oneLine(event.name, 30)}`;
    else if (event.type === "permission_request") {
      this.askedAt = Date.now();
      this.scrollback.scroll(-Infinity);
    }
    // The plan has its own panel, which is cleared when a turn ends with every item done.
    if (event.type === "turn_end" && this.plan.every(({ done }) => done)) this.plan = [];
    if (event.type !== "plan") this.scrollback.add(this.formatter.format(event));
    else if (!event.subagent) this.plan = event.items;
    this.onChange();
  }
}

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
