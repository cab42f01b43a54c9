import pLimit from "p-limit";
import { RequestError, SetupError } from "../../errors.ts";
import type { RunFlags } from "../../run/local.ts";
import { probeSandbox } from "../../sandbox/probe.ts";
import { type AppContext, createAppContext } from "./context.ts";
import { beginConversation, type Conversation, resumeConversation } from "./conversation.ts";
import type { Listing } from "./types.ts";

/** Servers and bots run unattended, so a missing sandbox is reported at start-up, not at the first message. */
export async function openRegistry(flags: RunFlags & { maxSessions: number }): Promise<Registry> {
  const app = await createAppContext(flags);
  const probe = app.sandboxed ? await probeSandbox() : undefined;
  if (probe && "problem" in probe) throw new SetupError(probe.problem);
  return new Registry(app, flags.maxSessions);
}

/** The conversations that a server or a bot has open. When there are too many, the longest idle one is unloaded. */
export class Registry {
  readonly app: AppContext;
  readonly #max: number;
  /** The least recently used comes first. */
  readonly #open = new Map<string, Conversation>();
  readonly #watchers = new Map<Conversation, number>();
  readonly #inOrder = pLimit(1);
  #isClosed = false;

  constructor(app: AppContext, max: number) {
    this.app = app;
    this.#max = max;
  }

  begin(place: string): Promise<Conversation> {
    return this.#admit(async () => {
      await this.#makeRoom();
      const conversation = beginConversation(this.app, place);
      await conversation.save();
      return conversation;
    });
  }

  /** Opens it from the store, if need be. */
  async get(id: string): Promise<Conversation> {
    const open = this.#open.get(id);
    if (open) return this.#touch(open);
    return this.#admit(async () => {
      const opened = this.#open.get(id);
      if (opened) return opened;
      const conversation = await resumeConversation(this.app, id, false);
      await this.#makeRoom().catch(async (error: unknown) => {
        await conversation.close();
        throw error;
      });
      return conversation;
    });
  }

  /** The saved conversations of this checkout and place, the latest first. */
  async list(place: string): Promise<Listing[]> {
    return (await this.app.store.list()).filter((one) => one.root === this.app.root && one.place === place);
  }

  /** A conversation stays open while anybody watches it. Returns the number of watchers. */
  watch(conversation: Conversation, change: 1 | -1 | 0): number {
    const count = (this.#watchers.get(conversation) ?? 0) + change;
    if (count > 0) this.#watchers.set(conversation, count);
    else this.#watchers.delete(conversation);
    return count;
  }

  /** Stops its turn and frees its workspace. It stays in the store. */
  async unload(id: string): Promise<void> {
    await this.#open.get(id)?.close();
    this.#open.delete(id);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#inOrder(() => Promise.all([...this.#open.keys()].map((id) => this.unload(id))));
  }

  /** One at a time, so that the limit holds and none is opened twice. */
  #admit(open: () => Promise<Conversation>): Promise<Conversation> {
    return this.#inOrder(async () => {
      if (this.#isClosed) throw new RequestError("conflict", "errand is shutting down.");
      return this.#touch(await open());
    });
  }

  #touch(conversation: Conversation): Conversation {
    this.#open.delete(conversation.listing.id);
    this.#open.set(conversation.listing.id, conversation);
    return conversation;
  }

  async #makeRoom(): Promise<void> {
    const [other] = this.#open.keys();
    if (other && !this.app.sandboxed) {
      throw new RequestError(
        "conflict",
        `Without a sandbox, work happens in the checkout itself, so only one conversation can be open, and ${other} is. ` +
          'Close that one, or start errand without "--sandbox off".',
      );
    }
    if (this.#open.size < this.#max) return;
    const idle = [...this.#open.values()].find((one) => !one.isBusy && !this.#watchers.has(one));
    if (idle) return this.unload(idle.listing.id);
    throw new RequestError(
      "too_many",
      `${this.#max} conversations are in use. Try again later, or raise --max-sessions.`,
    );
  }
}
