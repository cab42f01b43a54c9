import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, SetupError } from "../../errors.ts";
import { printable } from "../../report/text.ts";
import type { RunFlags } from "../cli/run-flags.ts";
import { interrupted } from "../cli/terminal/input.ts";
import { openRegistry } from "../conversation/registry.ts";
import { Chats } from "./chats.ts";
import type { Transport } from "./types.ts";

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
