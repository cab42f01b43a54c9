import type { Key } from "ink";
import type { Paint } from "../../../cli/terminal/style.ts";
import { oneLine } from "../../../report/text.ts";
import { PHASES } from "../../../report/wording.ts";
import type { PlanItem } from "../../../tools/types.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { ConversationEvent } from "../../types.ts";
import { Narrator, plainLines } from "../narrator.ts";
import { ANSWER_KEYS, enter } from "../requests.ts";
import { Draft } from "./draft.ts";
import { Scrollback } from "./rows.ts";

/** A key answers a question only after this long a pause, so that typing a message never does. */
const PAUSE_MS = 500;

/** What is on the screen, and what keys do to it. */
export class ScreenState {
  readonly conversation: Conversation;
  readonly paint: Paint;
  readonly narrator: Narrator;
  readonly scrollback = new Scrollback();
  readonly draft: Draft;
  plan: PlanItem[] = [];
  doing = "";
  turnStartedAt = 0;
  askedAt = 0;
  /** Called whenever there is something new to draw. */
  onChange = (): void => {};
  readonly #quit: () => void;
  #typedAt = 0;
  #isPasting = false;

  constructor(conversation: Conversation, history: ConversationEvent[], paint: Paint, quit: () => void) {
    this.conversation = conversation;
    this.paint = paint;
    this.narrator = new Narrator(paint);
    this.draft = new Draft(history.flatMap((event) => (event.type === "turn_start" ? [event.text] : [])));
    this.#quit = quit;
    for (const event of history) this.#hear(event);
    conversation.journal.listen((event) => this.#hear(event));
  }

  readonly show = (text: string): void => {
    this.scrollback.add(plainLines(text));
    this.onChange();
  };

  /** Keys that arrive together, as over a slow connection, come from Ink as one string. */
  press(input: string, key: Key, page: number): void {
    if (this.#isPasting || input.length < 2) return this.#pressOne(input, key, page);
    for (const [part] of input.matchAll(/[^\x01-\x08\x0b-\x1a\x7f]+|[^]/g)) {
      const backspace = part === "\x7f" || part === "\b";
      const ctrl = !backspace && /^[\x01-\x07\x0b\x0c\x0e-\x1a]/.test(part);
      this.#pressOne(ctrl ? String.fromCharCode(part.charCodeAt(0) + 96) : part, { ...key, ctrl, backspace }, page);
    }
  }

  #pressOne(input: string, key: Key, page: number): void {
    const { conversation, draft } = this;
    const control = key.ctrl ? input : "";
    const { open } = conversation.questions;
    const answer =
      Date.now() - Math.max(this.#typedAt, this.askedAt) >= PAUSE_MS && ANSWER_KEYS.get(input.toLowerCase());

    if (input === "[200~" || input === "[201~") this.#isPasting = input === "[200~";
    else if (this.#isPasting) draft.insert(key.return ? "\n" : key.tab ? "\t" : input);
    else if (key.pageUp || key.pageDown) this.scrollback.scroll(key.pageUp ? page : -page);
    else if (key.escape || (control === "c" && conversation.isBusy)) this.#interrupt();
    else if (control === "c" && draft.text) draft.clear();
    else if (control === "c" || (control === "d" && !draft.text)) this.#quit();
    else if (open && answer && !key.ctrl && !key.meta) conversation.questions.answer(open.id, answer);
    // While a question is open the draft is hidden, and only takes the rest of what was being typed.
    else if (!open || Date.now() - this.#typedAt < PAUSE_MS) this.#type(input, key);
    this.onChange();
  }

  #interrupt(): void {
    if (this.conversation.isBusy) this.doing = "Stopping";
    this.conversation.cancel();
  }

  #type(input: string, key: Key): void {
    this.#typedAt = Date.now();
    if (input === "\r" && key.meta) return this.draft.insert("\n");
    if (this.draft.press(input, key) || key.ctrl || key.meta) return;
    if (input === "\r") this.#submit();
    else this.draft.insert(input);
  }

  #submit(): void {
    const { draft, paint, show } = this;
    if (draft.before.endsWith("\\")) {
      draft.erase();
      return draft.insert("\n");
    }
    this.scrollback.scroll(-Infinity);
    if (enter(draft.text, this.conversation, { paint, show, quit: this.#quit })) draft.clear();
  }

  #hear(event: ConversationEvent): void {
    if (event.type === "turn_start") [this.turnStartedAt, this.doing] = [Date.now(), PHASES.preparing];
    else if (event.type === "phase") this.doing = PHASES[event.phase];
    else if (event.type === "check_start") this.doing = `Running ${oneLine(event.command, 30)}`;
    else if (event.type === "permission_request") {
      this.askedAt = Date.now();
      this.scrollback.scroll(-Infinity);
    }
    // The plan has a panel of its own, which a finished one leaves when its turn ends.
    if (event.type === "turn_end" && this.plan.every(({ done }) => done)) this.plan = [];
    if (event.type !== "plan") this.scrollback.add(this.narrator.tell(event));
    else if (!event.subagent) this.plan = event.items;
    this.onChange();
  }
}
