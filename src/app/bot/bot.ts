import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, SetupError } from "../../errors.ts";
import { printable } from "../../report/text.ts";
import type { RunFlags } from "../../run/local.ts";
import { interrupted } from "../cli/terminal/input.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { ANSWER_LABELS, ANSWERS } from "../conversation/questions.ts";
import { openRegistry, type Registry } from "../conversation/registry.ts";
import { forwardEvents, plain } from "./forward-events.ts";
import { SendQueue } from "./send-queue.ts";
import type { Listener, Transport } from "./types.ts";

const SHUTDOWN_MS = 5000;

const PLATFORMS = {
  telegram: async () => (await import("./telegram.ts")).telegram,
  discord: async () => (await import("./discord.ts")).discord,
} satisfies Record<string, () => Promise<(token: string, apiUrl?: string) => Transport>>;

interface Flags extends RunFlags {
  allowUser?: string[];
  apiUrl?: string;
  maxSessions: number;
}

export async function runBot(platform: keyof typeof PLATFORMS, flags: Flags): Promise<void> {
  const { allowUser: allowed, apiUrl } = flags;
  const token = process.env.ERRAND_BOT_TOKEN?.trim();
  if (!allowed) throw new SetupError("Anybody can write to a bot. Say who may use it, with --allow-user NUMERIC_ID.");
  if (!token) throw new SetupError(`ERRAND_BOT_TOKEN is not set. Put the bot's ${platform} token in it.`);
  if (apiUrl !== undefined && !(/^https?:\/\//i.test(apiUrl) && URL.canParse(apiUrl))) {
    throw new SetupError("--api-url must be an http or https URL, such as http://127.0.0.1:8081.");
  }
  const [registry, connect] = await Promise.all([openRegistry(flags), PLATFORMS[platform]()]);
  const { redactor } = registry.app;
  redactor.add(token);
  const describe = (problem: unknown): string => printable(redactor.redact(messageOf(problem)));
  const transport = connect(token, apiUrl?.replace(/\/+$/, ""));
  const chats = new Chats(registry, transport, {
    platform,
    allowed,
    log: (problem) => console.error(describe(problem)),
  });
  try {
    const { name, stopped } = await transport.start(chats);
    console.log(`Listening on ${platform} as ${describe(name)}`);
    await Promise.race([interrupted(), stopped]);
  } catch (error) {
    const fix = `Check ERRAND_BOT_TOKEN${apiUrl ? " and --api-url" : ""}, and that the bot runs nowhere else.`;
    throw new SetupError(`The bot cannot use ${platform}: ${describe(error).replace(/[.!]$/, "")}. ${fix}`);
  } finally {
    await registry.close();
    const flushed = chats.drained().then(() => transport.stop());
    await Promise.race([flushed.catch(() => {}), sleep(SHUTDOWN_MS, undefined, { ref: false })]);
    // All is saved. A client library that is still retrying must not keep the process alive.
    setTimeout(() => process.exit(), 200).unref();
  }
}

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
class Chats implements Listener {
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
