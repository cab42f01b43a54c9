// The part of Telegram's Bot API that a bot needs, with its documented limits. `faults` lists each breach.
import { EventEmitter, once } from "node:events";
import { serveFake } from "./fake-platform.ts";

export async function startTelegram(token) {
  const me = { id: 900, is_bot: true, first_name: "errand", username: "errand_bot" };
  const [updates, messages, toasts, faults, pings] = [[], [], [], [], []];
  const changes = new EventEmitter();
  let confirmed = 0;
  let floods = 0;
  let quietUntil = 0;
  const push = (update) => (updates.push({ update_id: updates.length + 1, ...update }), changes.emit("update"));
  const ok = (result) => Response.json({ ok: true, result });
  const fail = (status, description, parameters) =>
    Response.json({ ok: false, error_code: status, description, parameters }, { status });
  const fault = (description) => (faults.push(description), fail(400, `Bad Request: ${description}`));
  const chatOf = (id) => ({ id: Number(id), type: id < 0 ? "group" : "private" });

  function post(chat, message) {
    if (Date.now() < quietUntil) faults.push("retry_after was not kept");
    if (Date.now() - (messages.findLast((one) => one.chat === chat)?.at ?? 0) < 1000) faults.push("over one a second");
    if (floods-- > 0) return ((quietUntil = Date.now() + 2000), fail(429, "Too Many Requests", { retry_after: 2 }));
    const id = messages.push({ chat, code: [], buttons: [], text: "", ...message, at: Date.now() });
    return ok({ message_id: id, date: 1, chat: chatOf(chat) });
  }

  const methods = {
    getMe: () => ok(me),
    deleteWebhook: () => ok(true),
    async getUpdates({ offset = 0, timeout }) {
      confirmed = Math.max(confirmed, offset);
      const pending = () => updates.filter(({ update_id }) => update_id >= confirmed);
      if (pending().length === 0 && timeout) await once(changes, "update");
      return ok(pending());
    },
    sendMessage({ chat_id, text, entities = [], reply_markup, link_preview_options }) {
      const keys = reply_markup?.inline_keyboard.flat() ?? [];
      if (!text.trim()) return fault("message text is empty");
      if (text.length > 4096) return fault("message is too long");
      if (!text.isWellFormed()) return fault("text must be encoded in UTF-8");
      if (entities.some(({ offset, length }) => offset + length > text.length)) return fault("wrong entity");
      if (keys.some((key) => Buffer.byteLength(key.callback_data) > 64)) return fault("BUTTON_DATA_INVALID");
      if (!link_preview_options?.is_disabled && /https?:/.test(text)) faults.push("a link was previewed");
      const isCode = (at) => entities.some(({ offset, length }) => at >= offset && at < offset + length);
      pings.push(...[...text.matchAll(/(?<!\w)@\w{4,}/g)].filter(({ index }) => !isCode(index)).map(String));
      const code = entities.map(({ offset, length }) => text.slice(offset, offset + length));
      return post(String(chat_id), {
        text,
        code,
        buttons: keys.map((key) => ({ label: key.text, data: key.callback_data })),
      });
    },
    sendDocument: (form) => post(form.chat_id, { file: form[form.document.replace("attach://", "")] }),
    editMessageReplyMarkup: ({ message_id }) => ((messages[message_id - 1].buttons = []), ok(true)),
    answerCallbackQuery: ({ text }) => (text.length > 200 ? fault("MESSAGE_TOO_LONG") : (toasts.push(text), ok(true))),
  };

  const { url } = await serveFake((path, body) => {
    const [, bot, method] = path.split("/");
    return bot === `bot${token}`
      ? (methods[method]?.(body) ?? fault(`no method ${method}`))
      : fail(401, "Unauthorized");
  });
  const from = (id) => ({ id: Number(id), is_bot: false, first_name: "User" });
  return {
    url,
    messages,
    toasts,
    faults,
    pings,
    group: "-500",
    mention: "@errand_bot",
    flood: () => (floods = 1),
    say: (chat, user, text) =>
      push({ message: { message_id: 1, date: 1, chat: chatOf(chat), from: from(user), text } }),
    press: (chat, user, data) =>
      push({
        callback_query: { id: "1", from: from(user), data, message: { message_id: 1, date: 1, chat: chatOf(chat) } },
      }),
  };
}
