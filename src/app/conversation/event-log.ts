import { EventEmitter, once } from "node:events";
import type { ConversationEvent, NumberedEvent } from "./types.ts";

/** Saved events that stay in memory, so that a reader who keeps up never goes to the disk. */
const KEPT_IN_MEMORY = 500;
const PAGE = 500;

type ReadSaved = (after: number, limit: number) => Promise<NumberedEvent[]>;

/** A conversation's events, in order. Readers pull them, so nothing is buffered for a slow one. */
export class EventLog {
  readonly #emitter = new EventEmitter().setMaxListeners(0);
  readonly #readSaved: ReadSaved;
  #recent: NumberedEvent[] = [];
  /** Everything up to this id is only in the store. */
  #evicted: number;
  #saved: number;
  #last: number;
  #isClosed = false;

  /** New events are numbered from `last + 1`. */
  constructor(last: number, readSaved: ReadSaved) {
    this.#evicted = this.#saved = this.#last = last;
    this.#readSaved = readSaved;
  }

  get lastId(): number {
    return this.#last;
  }

  get unsaved(): NumberedEvent[] {
    return this.#recentAfter(this.#saved);
  }

  add(event: ConversationEvent): void {
    this.#recent.push({ id: ++this.#last, event });
    this.#emitter.emit("event", event);
    this.#emitter.emit("change");
  }

  markSaved(id: number): void {
    this.#saved = Math.max(this.#saved, id);
    const evicted = Math.max(this.#evicted, this.#saved - KEPT_IN_MEMORY);
    this.#recent = this.#recentAfter(evicted);
    this.#evicted = evicted;
  }

  /** Calls the listener with each new event. The listener must not block or throw. */
  listen(listener: (event: ConversationEvent) => void): void {
    this.#emitter.on("event", listener);
  }

  /** Every event after this id, in batches, until the signal aborts or the conversation closes. */
  async *follow(after: number, signal: AbortSignal): AsyncGenerator<NumberedEvent[]> {
    let cursor = after;
    while (!signal.aborted) {
      const floor = this.#evicted;
      const batch = cursor < floor ? await this.#readSaved(cursor, PAGE) : this.#recentAfter(cursor, PAGE);
      const wasBehind = cursor < floor;
      cursor = batch.at(-1)?.id ?? Math.max(cursor, floor);
      if (batch.length > 0) yield batch;
      else if (wasBehind) continue;
      else if (this.#isClosed) return;
      else await once(this.#emitter, "change", { signal }).catch(() => {});
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#emitter.emit("change");
  }

  #recentAfter(id: number, limit = Infinity): NumberedEvent[] {
    const first = id - this.#evicted;
    return this.#recent.slice(first, first + limit);
  }
}
