import { setTimeout as sleep } from "node:timers/promises";
import { printable } from "../../report/text.ts";
import { split } from "./blocks.ts";
import type { Block, Button, Transport } from "./types.ts";

/** Telegram asks for at most one message a second in a chat, and Discord allows about as many. */
const GAP_MS = 1050;
const MAX_WAITING_BLOCKS = 500;

type Item = Block[] | (() => Promise<unknown>);

/** One chat's outgoing messages, in order. Callers never wait, and blocks that queue up are sent together. */
export class SendQueue {
  readonly #transport: Transport;
  readonly #chat: string;
  readonly #onError: (error: unknown) => void;
  readonly #items: Item[] = [];
  #sending: Promise<void> | undefined;
  #sentAt = 0;

  constructor(transport: Transport, chat: string, onError: (error: unknown) => void) {
    this.#transport = transport;
    this.#chat = chat;
    this.#onError = onError;
  }

  post(blocks: Block[]): void {
    const last = this.#items.at(-1);
    if (blocks.length === 0) return;
    if (!Array.isArray(last)) return this.#add([...blocks]);
    for (const block of blocks) last.push(block);
    if (last.length <= MAX_WAITING_BLOCKS) return;
    const notice: Block = { kind: "plain", text: 'Some lines are left out. "errand sessions show" has them all.' };
    last.splice(0, last.length - MAX_WAITING_BLOCKS / 2, notice);
  }

  /** The buttons come after the whole question. Returns a function that removes them. */
  ask(blocks: Block[], buttons: Button[]): () => void {
    let message: string | undefined;
    this.#add(async () => (message = await this.#send(blocks, buttons)));
    return () => this.#add(async () => message && this.#transport.removeButtons(this.#chat, message));
  }

  attach(name: string, bytes: Buffer): void {
    this.#add(() => this.#paced(() => this.#transport.sendFile(this.#chat, name, bytes)));
  }

  async drained(): Promise<void> {
    await this.#sending;
  }

  #add(item: Item): void {
    this.#items.push(item);
    this.#sending ??= this.#drain();
  }

  async #drain(): Promise<void> {
    while (this.#items.length > 0) {
      await this.#pause();
      const item = this.#items.shift() ?? [];
      await (Array.isArray(item) ? this.#send(item) : item()).catch(this.#onError);
    }
    this.#sending = undefined;
  }

  /** Stops at a failure, so that no buttons follow a question that is missing a part. */
  async #send(blocks: Block[], buttons?: Button[]): Promise<string | undefined> {
    const transport = this.#transport;
    const escaped = blocks.map((block) => ({
      ...block,
      text: transport.escape({ ...block, text: printable(block.text) }),
    }));
    const messages = split(escaped, transport.limit);
    let id: string | undefined;
    for (const message of messages) {
      id = await this.#paced(() =>
        transport.send(this.#chat, message, message === messages.at(-1) ? buttons : undefined),
      );
    }
    return id;
  }

  async #paced<T>(send: () => Promise<T>): Promise<T> {
    await this.#pause();
    return send().finally(() => (this.#sentAt = Date.now()));
  }

  #pause(): Promise<void> {
    return sleep(Math.max(0, this.#sentAt + GAP_MS - Date.now()));
  }
}
