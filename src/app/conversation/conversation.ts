import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import type { Spend, Tally } from "../../agent/types.ts";
import { messageOf, RequestError } from "../../errors.ts";
import { displayPath } from "../../paths.ts";
import { oneLine } from "../../report/text.ts";
import { earlyResult, NO_SPEND } from "../../run/result.ts";
import type { Result, RunEvent } from "../../run/types.ts";
import { MASK } from "../../secrets/redactor.ts";
import { clip, formatCount } from "../../text.ts";
import type { Applied } from "../cli/run/apply.ts";
import type { AppContext } from "./context.ts";
import { EventLog } from "./event-log.ts";
import { NO_FILES, type Restored } from "./pending-files.ts";
import { Questions } from "./questions.ts";
import type { Saved } from "./store/store.ts";
import type { ConversationEvent, Listing, SavedState } from "./types.ts";
import { WorkingCopy } from "./working-copy.ts";

const MAX_WAITING = 20;
const MAX_CHARACTERS = 200_000;
const IDLE_MS = 30 * 60_000;
/** After a crash, ids skip ahead: clients may have seen events that were never saved, and an id must not be reused. */
const IDS_AFTER_CRASH = 1_000_000;

interface Options {
  /** Whether each turn's change goes to the working tree. If not, it stays pending, and `diff` offers it. */
  applies: boolean;
  /** Releases this process's lock on the conversation. */
  release(): void;
}

/** Takes messages from a front end, runs one turn at a time, emits events, and saves itself after each step. */
export class Conversation {
  readonly listing: Listing;
  readonly progress: SavedState;
  readonly eventLog: EventLog;
  readonly questions: Questions;
  readonly #app: AppContext;
  readonly #options: Options;
  readonly #workingCopy: WorkingCopy;
  readonly #waiting: { turn: number; text: string }[] = [];
  /** What the model is told with the next message. */
  readonly #notes: string[] = [];
  /** The notices already emitted in this turn, so that the result does not repeat them. */
  readonly #shown = new Set<string>();
  #working: Promise<void> | undefined;
  #cancel = new AbortController();
  #idle: NodeJS.Timeout | undefined;
  #closing: Promise<void> | undefined;
  #saving = Promise.resolve();
  #lastProblem = "";

  constructor(app: AppContext, { listing, progress, lastEventId }: Saved, options: Options) {
    this.listing = listing;
    this.progress = progress;
    this.#app = app;
    this.#options = options;
    this.eventLog = new EventLog(lastEventId + (progress.inTurn ? IDS_AFTER_CRASH : 0), (after, limit) =>
      app.store.eventsAfter(listing.id, after, limit),
    );
    this.questions = new Questions(app.redactor, (event) => this.eventLog.add(event));
    this.#workingCopy = new WorkingCopy(app, progress, {
      approve: this.questions.approve,
      onEvent: (event) => this.#onEvent(event),
      onStep: (problem) => this.save(problem),
      onUnmerged: (unmerged) => this.#keepUnmerged(unmerged),
    });
    if (progress.inTurn) this.notify("errand ended in the middle of the last turn. Its finished steps are kept.");
    progress.inTurn = false;
    // Saved messages are masked, and the model reads them again.
    app.redactor.hasShownMask ||= progress.memory?.messages.some(({ text }) => text.includes(MASK)) ?? false;
  }

  get isBusy(): boolean {
    return this.#working !== undefined;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  /** Starts a turn, or queues one. Returns its number. */
  send(text: string): number {
    if (this.#closing) throw new RequestError("conflict", "The conversation is being closed.");
    if (!text.trim()) throw new RequestError("invalid", "The message is empty. Say what to do.");
    if (text.length > MAX_CHARACTERS) {
      const sizes = `${formatCount(text.length)} characters, and the limit is ${formatCount(MAX_CHARACTERS)}`;
      throw new RequestError("too_large", `The message has ${sizes}. Put the text in a file, and name the file.`);
    }
    if (this.waiting >= MAX_WAITING) {
      throw new RequestError("too_many", `${MAX_WAITING} messages are waiting already. Send it again after this turn.`);
    }
    const turn = ++this.progress.turns;
    this.#waiting.push({ turn, text });
    if (this.isBusy) this.eventLog.add({ type: "queued", turn, text: this.#app.redactor.redact(text) });
    this.#working ??= this.#work();
    return turn;
  }

  /** Stops the turn, keeping what is done, and drops the messages that wait. */
  cancel(): void {
    for (const { turn } of this.#waiting.splice(0)) this.eventLog.add({ type: "dropped", turn });
    this.#cancel.abort();
  }

  /** Resolves when no turn runs or waits. */
  async idle(): Promise<void> {
    await this.#working;
  }

  diff({ isRemote = false } = {}): Promise<Buffer> {
    return this.#workingCopy.diff({ refresh: !this.isBusy, isRemote });
  }

  /** Tells the person, and with `forModel` the model too. */
  notify(text: string, forModel?: string): void {
    this.eventLog.add({ type: "notice", text: this.#app.redactor.redact(text) });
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
      await this.#workingCopy.release().catch(() => {});
      await this.#saving;
      if (this.progress.turns > 0 && this.eventLog.unsaved.length > 0) await this.save();
      this.eventLog.close();
      this.#options.release();
    })());
  }

  async #work(): Promise<void> {
    clearTimeout(this.#idle);
    for (let next = this.#waiting.shift(); next; next = this.#waiting.shift()) {
      const ending = await this.#takeTurn(next.turn, next.text);
      if (this.waiting === 0) {
        this.#working = undefined;
        this.#idle = setTimeout(() => this.#workingCopy.release().catch(() => {}), IDLE_MS).unref();
      }
      this.eventLog.add(ending);
      void this.save();
    }
  }

  async #write(problem: unknown): Promise<void> {
    const { store, redactor } = this.#app;
    const { lastId, unsaved } = this.eventLog;
    try {
      await store.save(this.listing, this.progress, unsaved, redactor);
      this.eventLog.markSaved(lastId);
    } catch (error) {
      problem = error;
    }
    const text = problem === undefined ? "" : `This step was not saved whole: ${messageOf(problem)}`;
    if (text && text !== this.#lastProblem) this.notify(text);
    this.#lastProblem = text;
  }

  async #takeTurn(turn: number, text: string): Promise<ConversationEvent> {
    const { signal } = (this.#cancel = new AbortController());
    const shown = this.#app.redactor.redact(text);
    const before = this.progress.spent;
    this.listing.title ||= oneLine(shown, 200);
    this.progress.inTurn = true;
    this.eventLog.add({ type: "turn_start", turn, text: shown });
    let result: Result;
    let applied: Applied | undefined;
    try {
      const session = await this.#workingCopy.open();
      result = await session.perform({ text: [...this.#notes.splice(0), text].join("\n\n") }, { signal });
      if (this.#options.applies) applied = await this.#workingCopy.apply(result);
    } catch (error) {
      result = earlyResult("error", this.#app.redactor.redact(messageOf(error)));
      this.eventLog.add({ type: "outcome", outcome: result, diff: "" });
    }
    // A session that could not be set up stays broken, so the next turn gets another.
    if (result.conclusion === "error" && !result.change) await this.#workingCopy.release().catch(() => {});
    this.progress.inTurn = false;
    const spend = difference(this.progress.spent, before);
    return { type: "turn_end", turn, conclusion: result.conclusion, spend, applied };
  }

  #onEvent(event: RunEvent): void {
    if (event.type === "usage") this.progress.spent = event.total;
    if (event.type === "notice") this.#shown.add(event.text);
    if (event.type === "outcome") {
      for (const notice of event.outcome.notices) if (!this.#shown.has(notice)) this.notify(notice);
      this.#shown.clear();
    }
    this.eventLog.add(event);
  }

  #keepUnmerged({ paths, patch }: NonNullable<Restored["unmerged"]>): void {
    const file = this.#app.store.keepPatch(this.listing.id, patch);
    const names = clip(displayPath(paths.join(", ")), 1000, 1);
    this.notify(
      `Your files have changed where the conversation changed them too, and yours are kept: ${names}. Its part is in ${file}`,
      `Somebody else changed ${names}, so this part of your change is undone:\n${clip(this.#app.redactor.redactHeld(patch.toString()), 20_000, 1)}`,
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

/** The conversation is not saved until its first step. */
export function beginConversation(app: AppContext, place: string, earlier: Partial<SavedState> = {}): Conversation {
  const id = randomBytes(6).toString("hex");
  const listing = { id, root: app.root, place, title: "", turns: 0, updatedAt: new Date().toISOString() };
  const progress = { files: NO_FILES, spent: NO_SPEND, turns: 0, inTurn: false, ...earlier };
  const options = { applies: place === "chat", release: app.store.claim(id) };
  return new Conversation(app, { listing, progress, lastEventId: 0 }, options);
}

export async function resumeConversation(app: AppContext, id: string, applies: boolean): Promise<Conversation> {
  const release = app.store.claim(id);
  try {
    const saved = await app.store.load(id);
    const { root } = saved.listing;
    // If the old folder is gone, the checkout may have been moved to this one.
    if (root !== app.root && existsSync(root)) {
      throw new RequestError("conflict", `Conversation ${id} is about ${root}. Go on with it from that folder.`);
    }
    await app.store.removeScratch(id);
    return new Conversation(app, { ...saved, listing: { ...saved.listing, root: app.root } }, { applies, release });
  } catch (error) {
    release();
    throw error;
  }
}
