import { messageOf } from "../../errors.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { ANSWER_LABELS, ANSWERS } from "../conversation/questions.ts";
import type { Registry } from "../conversation/registry.ts";
import { forwardEvents, plain } from "./forward-events.ts";
import { SendQueue } from "./send-queue.ts";
import type { Listener, Transport } from "./types.ts";

/** The smaller of the two platforms' limits for a file. */
const MAX_FILE_MEGABYTES = 10;

const HELP = `Say what to do. I work in a copy of the repository, and run its checks on the change.
/diff sends the change as a patch
/cancel stops this turn, keeping what is done
/new starts another conversation`;

interface Chat {
  place: string;
  sendQueue: SendQueue;
  conversation?: Conversation;
  /** Incoming messages are handled in order. */
  queue: Promise<void>;
}

interface Settings {
  platform: string;
  allowed: string[];
  log(problem: unknown): void;
}

/** Keeps one conversation for each chat, on any platform. Only allowed users get an answer. */
export class Chats implements Listener {
  readonly #registry: Registry;
  readonly #transport: Transport;
  readonly #settings: Settings;
  readonly #chats = new Map<string, Chat>();

  constructor(registry: Registry, transport: Transport, settings: Settings) {
    this.#registry = registry;
    this.#transport = transport;
    this.#settings = settings;
  }

  onMessage(id: string, user: string, text: string): void {
    const { platform, allowed, log } = this.#settings;
    if (!allowed.includes(user)) return log(`Ignored a message from user ${user}, whom --allow-user does not name.`);
    const chat = this.#chats.get(id) ?? {
      place: `${platform}:${id}`,
      sendQueue: new SendQueue(this.#transport, id, log),
      queue: Promise.resolve(),
    };
    this.#chats.set(id, chat);
    chat.queue = chat.queue
      .then(() => this.#handle(chat, text))
      .catch((error: unknown) => chat.sendQueue.post(plain(this.#registry.app.redactor.redact(messageOf(error)))));
  }

  onPress(id: string, user: string, data: string): string {
    if (!this.#settings.allowed.includes(user)) return "You are not one of this bot's allowed users.";
    const [name, question = ""] = data.split(":");
    const answer = ANSWERS.find((one) => one === name);
    const isTaken = answer && this.#chats.get(id)?.conversation?.questions.answer(question, answer);
    return isTaken ? ANSWER_LABELS[answer] : "That question is no longer open.";
  }

  /** Resolves when every queued message has been sent. */
  async drained(): Promise<void> {
    await Promise.all([...this.#chats.values()].map(({ sendQueue }) => sendQueue.drained()));
  }

  async #handle(chat: Chat, text: string): Promise<void> {
    const say = (words: string): void => chat.sendQueue.post(plain(words));
    const word = text.trim().toLowerCase();
    if (word === "/start" || word === "/help") return say(HELP);
    if (!word) return say("I read only text. Say what to do, or send /help.");
    if (word === "/cancel") return chat.conversation?.isBusy ? chat.conversation.cancel() : say("Nothing is running.");
    if (word === "/new") {
      if (chat.conversation) await this.#registry.unload(chat.conversation.listing.id);
      this.#attach(chat, await this.#registry.begin(chat.place));
      return say("This is a new conversation, on the files as they are now.");
    }
    if (/^\/[a-z]+$/.test(word) && word !== "/diff") return say(`There is no command ${word}.\n${HELP}`);

    const { id } = chat.conversation?.listing ?? (await this.#registry.list(chat.place))[0] ?? {};
    const conversation = this.#attach(chat, await this.#open(chat, id));
    if (word !== "/diff") return void conversation.send(text);
    const patch = await conversation.diff({ isRemote: true });
    if (patch.length === 0) return say("Nothing is changed.");
    if (patch.length <= MAX_FILE_MEGABYTES * 2 ** 20) return chat.sendQueue.attach("change.patch", patch);
    say(
      `The patch is over ${MAX_FILE_MEGABYTES} MB. Stop the bot, and run: errand chat --resume ${conversation.listing.id}`,
    );
  }

  async #open(chat: Chat, id: string | undefined): Promise<Conversation> {
    try {
      return await (id ? this.#registry.get(id) : this.#registry.begin(chat.place));
    } catch (error) {
      // It may have been deleted while it was unloaded.
      chat.conversation = undefined;
      throw error;
    }
  }

  #attach(chat: Chat, conversation: Conversation): Conversation {
    if (chat.conversation !== conversation) forwardEvents(conversation, chat.sendQueue);
    return (chat.conversation = conversation);
  }
}
