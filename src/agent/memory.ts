import { ModelError } from "../models/error.ts";
import type { Image, Model, Usage } from "../models/types.ts";
import type { PlanItem, Toolbox } from "../tools/types.ts";
import { refreshCache } from "./cache.ts";
import { isFull, logOf, openingOf, summarize } from "./compaction.ts";
import { Context } from "./context.ts";
import type { Ledger } from "./ledger.ts";
import type { Step } from "./request.ts";
import type { AgentEvent, Clock, ConversationState } from "./types.ts";

/** Below this, a run spends much of its time compacting. */
const SMALL_WINDOW = 32_000;

export interface MemoryOptions {
  /** The first one works; the others take over in turn. */
  models: Model[];
  system: string;
  toolbox: Toolbox;
  ledger: Ledger;
  /** The change so far, for the opening of a fresh context. */
  diff(): Promise<string>;
  emit(event: AgentEvent): void;
  resume?: ConversationState;
  keepReasoning?: boolean;
}

/** What a conversation knows: its current model and context, and what it carries into a fresh one. */
export class Memory {
  model: Model;
  context: Context;
  plan: PlanItem[];
  readonly #options: MemoryOptions;
  readonly #waiting: Model[];
  readonly #asked: string[];
  #images: Image[] = [];
  #notes: string;
  #contexts: number;
  #window: number | undefined;
  /** Overflows since the last reply. */
  #overflows = 0;
  #toldOfWindow = false;

  constructor(options: MemoryOptions) {
    const { models, system, toolbox, resume } = options;
    const [first, ...waiting] = models;
    if (!first) throw new Error("a conversation needs a model");
    this.#options = options;
    this.model = first;
    this.#waiting = waiting;
    this.#window = first.context;
    this.#asked = [...(resume?.asked ?? [])];
    this.#notes = resume?.notes ?? "";
    this.plan = resume?.plan ?? [];
    this.#contexts = resume?.context ?? 0;
    const messages = resume?.messages.map((message) =>
      message.role === "assistant" && !options.keepReasoning ? { ...message, native: undefined } : message,
    );
    this.context = new Context(resume?.system || system, toolbox.definitions, messages);
    options.emit({ type: "context", reason: "start", model: first.id, system: this.context.system });
  }

  /** The working model and those that may follow it. */
  get models(): Model[] {
    return [this.model, ...this.#waiting];
  }

  get state(): ConversationState {
    const { system, messages } = this.context;
    const carried = { asked: this.#asked, notes: this.#notes, plan: this.plan };
    return { context: this.#contexts, model: this.model.id, system, messages, ...carried };
  }

  get needsRoom(): boolean {
    return this.#overflows > 0 || isFull(this.context, this.#window) || this.#isTooCostly;
  }

  /** A history that the budget soon cannot cover uncached, and that a fresh context would at least halve. */
  get #isTooCostly(): boolean {
    const { size, growth } = this.context;
    return (
      growth > Math.max(size.likely / 2, SMALL_WINDOW / 2) && this.#options.ledger.isOutgrownBy(this.model, size.most)
    );
  }

  /** Some servers refuse a request whose prompt and longest reply together exceed the window. */
  get outputRoom(): number {
    const free = Math.floor(0.95 * (this.#window ?? Infinity)) - this.context.size.likely;
    const { maxOutput, outputLimit = maxOutput } = this.model;
    return Math.min(this.context.needsLongReplies ? outputLimit : maxOutput, Math.max(free, 512));
  }

  /** Waits for slow work, and keeps the provider's cache alive meanwhile. `odds`: the chance that the model goes on. */
  async keepCached<T>(work: Promise<T>, clock: Clock, odds = 1): Promise<T> {
    const { ledger, emit } = this.#options;
    const step = { number: this.context.lastRequest?.step ?? 0, model: this.model, ledger, clock, emit };
    const pause = new AbortController();
    // It rejects when the pause ends during its wait.
    const refreshing = refreshCache(step, this.context, pause.signal, odds).catch(() => {});
    try {
      return await work;
    } finally {
      pause.abort();
      await refreshing;
    }
  }

  /** A person's words are kept whole in every later context; errand's own are not. */
  hear(text: string, from: "person" | "errand", images: Image[] = []): void {
    if (from === "person") this.#asked.push(text);
    if (images.length > 0) this.#images = images;
    this.#say(text, images);
  }

  /** Throws the overflow that a server should have reported, when it cut the prompt instead. */
  checkSeenWhole(usage: Usage | undefined): void {
    const { provider, context: loaded = Infinity } = this.model;
    // Ollama tells its window only once the model is loaded, and its counts alone can hide a cut.
    const justLearned = provider === "ollama" && loaded < (this.#window ?? Infinity);
    if (justLearned) this.#window = loaded;
    const overran =
      provider === "ollama" && Math.max(usage?.input ?? 0, justLearned ? this.context.size.likely : 0) >= loaded;
    const counted =
      usage && ["ollama", "compatible"].includes(provider) ? this.context.windowIfTruncated(usage) : undefined;
    const window = overran ? loaded : counted;

    const text =
      `The server of ${this.model.id} silently drops what does not fit in about ${window ?? loaded} tokens. ` +
      "Raise its context length (for Ollama, set OLLAMA_CONTEXT_LENGTH to 64000 or more).";
    if (!this.#toldOfWindow && (window !== undefined || (justLearned && loaded < SMALL_WINDOW))) {
      this.#toldOfWindow = true;
      this.#options.emit({ type: "notice", text });
    }
    if (window !== undefined) throw new ModelError(text, { action: "compact", billable: true, context: window });
    this.#overflows = 0;
  }

  /** Learns from an overflow how large the window is. Throws when fresh contexts do not fit either. */
  overflowed(error: ModelError): void {
    if (++this.#overflows > 2) {
      const fix = `The task does not fit in the context of ${this.model.id}: shorten it, or set "model" to a larger one.`;
      throw new ModelError(`${fix} ${error.message}`, { action: "stop", billable: false });
    }
    if (error.failure.fits) return;
    const stated = error.failure.context ?? Infinity;
    // A window that was already known, and still overflowed, is smaller than it seemed.
    this.#window = stated < (this.#window ?? Infinity) ? stated : Math.min(stated, this.context.size.likely);
  }

  /** Starts a fresh context. `step` is asked for only when there is a history to summarise. */
  async compact(step: () => Step): Promise<void> {
    const log = logOf(this.context.messages.slice(1));
    // After a second overflow the window's size is unknown, so a request for notes might not fit either.
    if (log && this.#overflows < 2) {
      const known = [this.#notes && `Your earlier notes: ${this.#notes}`, log].filter(Boolean).join("\n");
      // The request for notes must fit in the budget that the history has outgrown.
      const room = this.#isTooCostly ? Math.min(this.#window ?? Infinity, this.context.size.likely / 3) : this.#window;
      this.#notes = (await summarize(step(), this.#asked, known, room)) || this.#notes;
    }
    await this.#restart("compaction", log);
  }

  /** Gives the work to the next model, if there is one. */
  async handOver(): Promise<boolean> {
    const next = this.#waiting.shift();
    if (!next) return false;
    this.model = next;
    this.#window = next.context;
    this.#overflows = 0;
    await this.#restart("handover", logOf(this.context.messages.slice(1)));
    return true;
  }

  async #restart(reason: "compaction" | "handover", log: string): Promise<void> {
    const { toolbox, system, diff, emit } = this.#options;
    const handoff = { asked: this.#asked, notes: this.#notes, plan: this.plan, diff: await diff(), log };
    toolbox.forget();
    this.context = new Context(system, toolbox.definitions);
    this.#contexts++;
    emit({ type: "context", reason, model: this.model.id, system });
    this.#say(openingOf(handoff, this.#window), this.#images);
  }

  #say(text: string, images: Image[]): void {
    const { emit } = this.#options;
    if (images.length > 0 && !this.model.vision) {
      const fix = `If it can, set "vision: true" for it under "models" in the policy.`;
      emit({
        type: "notice",
        text: `Images were left out, because ${this.model.id} is not known to read them. ${fix}`,
      });
    }
    this.context.add({ role: "user", text, ...(images.length > 0 && this.model.vision && { images }) });
    emit({ type: "user", text });
  }
}
