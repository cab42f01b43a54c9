import type { Spend, Tally } from "../../agent/types.ts";
import type { Applied } from "../cli/run/apply.ts";
import { messageOf } from "../../errors.ts";
import { displayPath } from "../../git/bytes.ts";
import { oneLine } from "../../report/text.ts";
import { earlyResult } from "../../run/result.ts";
import type { Result, RunEvent } from "../../run/types.ts";
import { MASK } from "../../secrets/redactor.ts";
import { clip, formatCount } from "../../text.ts";
import { Refusal } from "./refusal.ts";
import type { Saved } from "./store/store.ts";
import type { ConversationEvent, Listing, Progress } from "./types.ts";
import { Desk } from "./desk.ts";
import type { Host } from "./host.ts";
import { Journal } from "./journal.ts";
import type { Restored } from "./pending-files.ts";
import { Questions } from "./questions.ts";

const MOST_WAITING = 20;
const MOST_CHARACTERS = 200_000;
const IDLE_MS = 30 * 60_000;
/** Clients may have seen events that a crash kept from the store, and no id may come to mean two things. */
const IDS_AFTER_CRASH = 1_000_000;

export interface Options {
  /** Whether each turn's change goes to the working tree. If not, it stays pending, and `diff` offers it. */
  applies: boolean;
  /** Gives up this process's claim on the conversation. */
  release(): void;
}

/** What every front end drives: messages in, one turn at a time; events out; saved at each step. */
export class Conversation {
  readonly listing: Listing;
  readonly progress: Progress;
  readonly journal: Journal;
  readonly questions: Questions;
  readonly #host: Host;
  readonly #options: Options;
  readonly #desk: Desk;
  readonly #waiting: { turn: number; text: string }[] = [];
  /** What the model is told with the next message. */
  readonly #notes: string[] = [];
  /** The notices of this turn that were events of their own. */
  readonly #told = new Set<string>();
  #working: Promise<void> | undefined;
  #cancel = new AbortController();
  #idle: NodeJS.Timeout | undefined;
  #closing: Promise<void> | undefined;
  #saving = Promise.resolve();
  #lastProblem = "";

  constructor(host: Host, { listing, progress, lastEventId }: Saved, options: Options) {
    this.listing = listing;
    this.progress = progress;
    this.#host = host;
    this.#options = options;
    this.journal = new Journal(lastEventId + (progress.inTurn ? IDS_AFTER_CRASH : 0), (after, limit) =>
      host.store.eventsAfter(listing.id, after, limit),
    );
    this.questions = new Questions(host.redactor, (event) => this.journal.add(event));
    this.#desk = new Desk(host, progress, {
      approve: this.questions.approve,
      onEvent: (event) => this.#hear(event),
      onStep: (problem) => this.save(problem),
      onUnmerged: (unmerged) => this.#keepUnmerged(unmerged),
    });
    if (progress.inTurn) this.notify("errand ended in the middle of the last turn. Its finished steps are kept.");
    progress.inTurn = false;
    // Saved messages are masked, and the model reads them again.
    host.redactor.hasShownMask ||= progress.memory?.messages.some(({ text }) => text.includes(MASK)) ?? false;
  }

  get isBusy(): boolean {
    return this.#working !== undefined;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  /** Starts a turn, or queues one. Gives its number. */
  send(text: string): number {
    if (this.#closing) throw new Refusal("conflict", "The conversation is being closed.");
    if (!text.trim()) throw new Refusal("invalid", "The message is empty. Say what to do.");
    if (text.length > MOST_CHARACTERS) {
      const sizes = `${formatCount(text.length)} characters, and the limit is ${formatCount(MOST_CHARACTERS)}`;
      throw new Refusal("too_large", `The message has ${sizes}. Put the text in a file, and name the file.`);
    }
    if (this.waiting >= MOST_WAITING) {
      throw new Refusal("too_many", `${MOST_WAITING} messages are waiting already. Send it again after this turn.`);
    }
    const turn = ++this.progress.turns;
    this.#waiting.push({ turn, text });
    if (this.isBusy) this.journal.add({ type: "queued", turn, text: this.#host.redactor.redact(text) });
    this.#working ??= this.#work();
    return turn;
  }

  /** Stops the turn, keeping what is done, and drops the messages that wait. */
  cancel(): void {
    for (const { turn } of this.#waiting.splice(0)) this.journal.add({ type: "dropped", turn });
    this.#cancel.abort();
  }

  /** Settles when no turn runs or waits. */
  async idle(): Promise<void> {
    await this.#working;
  }

  diff(): Promise<Buffer> {
    return this.#desk.diff({ refresh: !this.isBusy });
  }

  /** Tells the person, and with `forModel` the model too. */
  notify(text: string, forModel?: string): void {
    this.journal.add({ type: "notice", text: this.#host.redactor.redact(text) });
    if (forModel) this.#notes.push(`[errand] ${forModel}`);
  }

  /** Never rejects: a full disk must not stop the work, and the next step writes what this one could not. */
  save(problem?: unknown): Promise<void> {
    return (this.#saving = this.#saving.then(() => this.#write(problem)));
  }

  close(): Promise<void> {
    return (this.#closing ??= (async () => {
      this.cancel();
      await this.#working;
      clearTimeout(this.#idle);
      await this.#desk.clear().catch(() => {});
      await this.#saving;
      if (this.progress.turns > 0 && this.journal.unsaved.length > 0) await this.save();
      this.journal.close();
      this.#options.release();
    })());
  }

  async #work(): Promise<void> {
    clearTimeout(this.#idle);
    for (let next = this.#waiting.shift(); next; next = this.#waiting.shift()) {
      const ending = await this.#takeTurn(next.turn, next.text);
      if (this.waiting === 0) {
        this.#working = undefined;
        this.#idle = setTimeout(() => this.#desk.clear().catch(() => {}), IDLE_MS).unref();
      }
      this.journal.add(ending);
      void this.save();
    }
  }

  async #write(problem: unknown): Promise<void> {
    const { store, redactor } = this.#host;
    const { lastId, unsaved } = this.journal;
    try {
      await store.save(this.listing, this.progress, unsaved, redactor);
      this.journal.markSaved(lastId);
    } catch (error) {
      problem = error;
    }
    const text = problem === undefined ? "" : `This step was not saved whole: ${messageOf(problem)}`;
    if (text && text !== this.#lastProblem) this.notify(text);
    this.#lastProblem = text;
  }

  async #takeTurn(turn: number, text: string): Promise<ConversationEvent> {
    const { signal } = (this.#cancel = new AbortController());
    const shown = this.#host.redactor.redact(text);
    const before = this.progress.spent;
    this.listing.title ||= oneLine(shown, 200);
    this.progress.inTurn = true;
    this.journal.add({ type: "turn_start", turn, text: shown });
    let outcome: Result;
    let applied: Applied | undefined;
    try {
      const session = await this.#desk.open();
      outcome = await session.perform({ text: [...this.#notes.splice(0), text].join("\n\n") }, { signal });
      if (this.#options.applies) applied = await this.#desk.apply(outcome);
    } catch (error) {
      outcome = earlyResult("error", this.#host.redactor.redact(messageOf(error)));
      this.journal.add({ type: "outcome", outcome, diff: "" });
    }
    // A session that could not be set up stays broken, so the next turn gets another.
    if (outcome.conclusion === "error" && !outcome.change) await this.#desk.clear().catch(() => {});
    this.progress.inTurn = false;
    const spend = difference(this.progress.spent, before);
    return { type: "turn_end", turn, conclusion: outcome.conclusion, spend, applied };
  }

  #hear(event: RunEvent): void {
    if (event.type === "usage") this.progress.spent = event.total;
    if (event.type === "notice") this.#told.add(event.text);
    if (event.type === "outcome") {
      for (const notice of event.outcome.notices) if (!this.#told.has(notice)) this.notify(notice);
      this.#told.clear();
    }
    this.journal.add(event);
  }

  #keepUnmerged({ paths, patch }: NonNullable<Restored["unmerged"]>): void {
    const file = this.#host.store.keepPatch(this.listing.id, patch);
    const names = clip(displayPath(paths.join(", ")), 1000, 1);
    this.notify(
      `Your files have changed where the conversation changed them too, and yours are kept: ${names}. Its part is in ${file}`,
      `Somebody else changed ${names}, so this part of your change is undone:\n${clip(this.#host.redactor.redactHeld(patch.toString()), 20_000, 1)}`,
    );
  }
}

function difference(now: Spend, before: Spend): Tally {
  const less = (key: Exclude<keyof Tally, "cost">): number => now[key] - before[key];
  return {
    input: less("input"),
    cached: less("cached"),
    cacheWrite: less("cacheWrite"),
    output: less("output"),
    requests: less("requests"),
    cost: now.cost === undefined ? undefined : now.cost - (before.cost ?? 0),
  };
}
