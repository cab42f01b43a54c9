// grammY's web build uses Node's own fetch. Its Node build checks class names, which do not survive bundling.
import { setTimeout as sleep } from "node:timers/promises";
import { Bot, type Context, HttpError, InputFile, type Transformer } from "grammy/web";
import type { Block, Transport } from "./types.ts";

const MAX_ATTEMPTS = 5;
const POLL_SECONDS = 30;

export function telegram(token: string, apiRoot?: string): Transport {
  const bot = new Bot(token, { client: { ...(apiRoot && { apiRoot }), timeoutSeconds: 2 * POLL_SECONDS } });
  bot.api.config.use(withRetries);
  return {
    limit: 4096,
    // Telegram makes a mention of any @name outside code, and has no setting against that.
    escape: ({ kind, text }) => (kind === "code" ? text : text.replace(/(?<!\w)@(?=\w)/g, "@\u2060")),

    async start(listener) {
      // By itself grammY would try for ever, in silence, to reach a server that is not there.
      bot.botInfo = await bot.api.getMe();
      bot.on("message", (context) => {
        const text = addressed(context);
        if (text !== undefined) listener.onMessage(String(context.chat.id), String(context.from.id), text);
      });
      bot.on("callback_query:data", ({ callbackQuery: { id, from, message, data } }) => {
        const text = listener.onPress(String(message?.chat.id), String(from.id), data);
        bot.api.answerCallbackQuery(id, { text }).catch(() => {});
      });
      // One odd update must not stop the polling.
      bot.catch(() => {});
      const stopped = bot.start({ timeout: POLL_SECONDS, allowed_updates: ["message", "callback_query"] });
      return { name: `@${bot.botInfo.username}`, stopped };
    },

    async send(chat, blocks, buttons) {
      const keyboard = buttons?.map(({ label, data }) => ({ text: label, callback_data: data }));
      const message = await bot.api.sendMessage(chat, blocks.map(({ text }) => text).join("\n"), {
        entities: codeEntities(blocks),
        // A preview would have Telegram fetch any address that the model wrote.
        link_preview_options: { is_disabled: true },
        reply_markup: keyboard && { inline_keyboard: [keyboard] },
      });
      return String(message.message_id);
    },
    sendFile: async (chat, name, bytes) => void (await bot.api.sendDocument(chat, new InputFile(bytes, name))),
    removeButtons: async (chat, message) => void (await bot.api.editMessageReplyMarkup(chat, Number(message))),
    stop: () => bot.stop(),
  };
}

/** A message's text, if it is meant for the bot. In a group that takes a command, a mention or a reply. */
function addressed({ message, me }: Context): string | undefined {
  const text = message?.text ?? "";
  const [, command, target] = /^(\/\w+)(?:@(\w+))?\s*$/.exec(text) ?? [];
  if (command) return !target || target.toLowerCase() === me.username.toLowerCase() ? command : undefined;
  const bare = text.replace(new RegExp(`(?<!\\w)@${me.username}\\b *`, "gi"), "");
  const isForBot = message?.chat.type === "private" || bare !== text || message?.reply_to_message?.from?.id === me.id;
  return isForBot ? bare : undefined;
}

/** With entities in place of a parse mode, no text can be markup. */
function codeEntities(blocks: Block[]): { type: "pre"; offset: number; length: number; language?: string }[] {
  let end = -1;
  return blocks.flatMap(({ kind, text, language }) => {
    const offset = end + 1;
    end = offset + text.length;
    return kind === "code"
      ? [{ type: "pre" as const, offset, length: text.length, language: language || undefined }]
      : [];
  });
}

/** Waits out flood control and short outages. grammY's polling does so by itself. */
const withRetries: Transformer = async (call, method, payload, signal) => {
  for (let attempt = 1; ; attempt++) {
    const isLast = attempt === MAX_ATTEMPTS || method.startsWith("get");
    const response = await call(method, payload, signal).catch((error: unknown) => {
      if (isLast || !(error instanceof HttpError)) throw error;
    });
    if (response && (response.ok || isLast || (response.error_code !== 429 && response.error_code < 500)))
      return response;
    await sleep(1000 * (response?.parameters?.retry_after ?? attempt));
  }
};
