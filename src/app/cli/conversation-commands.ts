// Only flags are declared here. Each command's code is loaded when it runs.
import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import { addRunFlags } from "./run-flags.ts";

export function addFrontendCommands(program: Command): void {
  addRunFlags(program.command("chat"))
    .description("talk to the agent; each turn's change is checked and applied to the working tree")
    .addOption(new Option("--resume <id>", "go on with a saved conversation").conflicts("from"))
    .option("--from <transcript>", "pick up a run from its transcript")
    .option("--plain", "read and print lines, as when piped")
    .action(async (flags) => (await import("../chat/chat.ts")).chat(flags));

  const sessions = program.command("sessions").description("list, show and delete saved conversations");
  const load = (): Promise<typeof import("./sessions.ts")> => import("./sessions.ts");
  sessions
    .command("list", { isDefault: true })
    .description("list them by their first message, the latest first")
    .option("--json", "print a JSON array")
    .action(async (flags) => (await load()).listSessions(flags));
  sessions
    .command("show")
    .description("print one")
    .argument("<id>", "its id, or the beginning of that")
    .option("--json", "print its events, one JSON object a line")
    .action(async (id, flags) => (await load()).showSession(id, flags));
  sessions
    .command("delete")
    .description("delete some, with their unapplied changes")
    .argument("<id...>", "their ids, or the beginnings of those")
    .action(async (ids) => (await load()).deleteSessions(ids));

  addRunFlags(program.command("serve"))
    .description("drive conversations over HTTP on loopback; the bearer token is in ERRAND_SERVER_TOKEN")
    .option("--port <number>", "the port; 0 takes a free one", wholeNumber(0, 65_535), 4747)
    .addOption(maxSessions())
    .action(async (flags) => (await import("../server/serve.ts")).serve(flags));

  addRunFlags(program.command("bot"))
    .description("answer on a chat platform; the bot's token is in ERRAND_BOT_TOKEN")
    .addArgument(new Argument("<platform>").choices(["telegram", "discord"]))
    .option("--allow-user <id>", "the numeric id of somebody who may use it; repeat it for more", userIds)
    .option("--api-url <url>", "another server than the platform's own")
    .addOption(maxSessions())
    .action(async (platform, flags) => (await import("../bot/bot.ts")).runBot(platform, flags));
}

function maxSessions(): Option {
  return new Option("--max-sessions <number>", "conversations open at once")
    .argParser(wholeNumber(1, 1000))
    .default(32);
}

function wholeNumber(least: number, most: number): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= least && Number(value) <= most) return Number(value);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

function userIds(value: string, earlier: string[] = []): string[] {
  const ids = value.split(",").map((id) => id.trim());
  if (ids.every((id) => /^[1-9]\d{0,19}$/.test(id))) return [...earlier, ...ids];
  throw new InvalidArgumentError("Give the user's numeric id: a name can pass to somebody else.");
}
