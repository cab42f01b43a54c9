import { startDiscord } from "./fake-discord.ts";
import { startTelegram } from "./fake-telegram.ts";
import { eventually } from "../conversation/running.ts";

export const BOT_TOKEN = ["900", "dummy-bot-token-0123456789"].join(":");
export const [OWNER, STRANGER] = ["11", "22"];
export const FAKES = { telegram: startTelegram, discord: startDiscord };

export async function startBot(name, place, platform) {
  const bot = place.start(["bot", name, "--allow-user", OWNER, "--api-url", platform.url], {
    ERRAND_BOT_TOKEN: BOT_TOKEN,
  });
  await bot.until(/Listening on/);
  /** The first message that holds this text, or that passes this test. */
  const message = (wanted) =>
    eventually(
      () =>
        platform.messages.find(typeof wanted === "string" ? ({ text }) => text.includes(wanted) : wanted) ??
        Promise.reject(new Error(`No ${wanted} in ${JSON.stringify(platform.messages).slice(-2000)}\n${bot.output()}`)),
    );
  return { ...bot, message };
}
