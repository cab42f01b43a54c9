// Only flags are declared here. Each command's code is loaded when it runs, so that none slows another's start.
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { DEFAULT_EVAL_CEILING } from "../../policy/defaults.ts";
import { EXIT } from "./exit-codes.ts";

export function createProgram(): Command {
  const program = new Command("errand")
    .description("A coding agent that proves its changes with the repository's own checks.")
    .version(manifest.version, "-v, --version")
    .showHelpAfterError("Add --help to see the usage.")
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : EXIT.error));

  program
    .command("init")
    .description("write a workflow and a policy for this repository, overwriting nothing")
    .option("-m, --model <provider/name>", "the model that the workflow names")
    .option("--working-directory <folder>", "the project's folder, if not here")
    .option("--action <owner/name@ref>", "where the workflow gets errand from")
    .option("--gitea", "write the workflow for Gitea or Forgejo; the default where their folder of workflows exists")
    .option("--json", "print what was done as one JSON object")
    .action(async (flags) => exitWith((await import("./init/init.ts")).init(flags)));

  program
    .command("checks")
    .description("list the set-up and the checks that prove a change here, and what is left to CI; runs nothing")
    .addOption(policyFileFlag())
    .addOption(workingDirectoryFlag())
    .addOption(sandboxFlag())
    .option("--job <name>", "use a job's own checks and setup")
    .option("--json", "print them as one JSON object")
    .action(async (flags) => exitWith((await import("./checks.ts")).checks(flags)));

  addRunFlags(program.command("doctor"))
    .description("try the policy, the sandbox, the model, the token and the checks, and say how to fix each")
    .option("--job <name>", "use a job's own checks, setup and network")
    .option("--json", "print the findings as one JSON object")
    .action(async (flags) => exitWith((await import("./doctor/doctor.ts")).doctor(flags)));

  addRunFlags(program.command("run"))
    .description("work on a task, and apply the change to the working tree")
    .argument("[task...]", "what to do; - reads it from standard input")
    .option("--prompt <task>", "the task, under the name that the action gives it")
    .option("--job <name>", "run a job from the policy's jobs")
    .option("--output-schema <schema>", "a JSON Schema for structured_output, or a file that holds one")
    .addOption(
      new Option("--deliver <where>", "none only saves a patch").choices(["workspace", "none"]).default("workspace"),
    )
    .option("--json", "print the outputs as one JSON object")
    .option("-q, --quiet", "show no progress")
    .addHelpText("after", '\nExample:\n  errand run "Fix the failing date test" --model anthropic/claude-sonnet-5-6')
    .action(async (words, flags) => exitWith((await import("./run/run.ts")).run(words, flags)));

  addRunFlags(program.command("review"))
    .description("look for bugs that this branch brings, and prove each with a test; changes nothing")
    .argument("[base]", "the branch or commit to compare with, if not the default branch")
    .option("--prompt <words>", "what to look at most")
    .option("--json", "print the outputs and the review as one JSON object")
    .option("-q, --quiet", "show no progress")
    .action(async (base, flags) => exitWith((await import("./review.ts")).review(base, flags)));

  addRunFlags(program.command("eval"), {
    model: "a model to try; repeat it to compare several",
    maxCost: `the ceiling for all attempts together (default: ${DEFAULT_EVAL_CEILING})`,
  })
    .description("try models on this repository's own past commits, and compare what they solve and cost")
    .option("--tasks <count>", "how many commits to take (default: 10)")
    .option("--list", "only find the tasks, and call no model")
    .option("--fresh", "discard what earlier runs saved")
    .option("-o, --output <file>", "where to write the HTML page")
    .option("--json", "print the tasks and the scores as one JSON object")
    .option("-q, --quiet", "show no progress")
    .addHelpText("after", "\nExample:\n  errand eval -m anthropic/claude-haiku-5-5 -m anthropic/claude-sonnet-5-6")
    .action(async (flags) => exitWith((await import("./eval/eval.ts")).evaluate(flags)));

  program
    .command("policy")
    .description("try the policy")
    .command("check")
    .description("say what the policy decides about a command, without running it; with none, check the policy file")
    .argument("[command...]", "a line of bash, in quotes")
    .addOption(policyFileFlag())
    .addOption(new Option("--tool <name>", "judge a tool instead").conflicts(["write", "stdin"]))
    .addOption(new Option("--write <path>", "judge a change to a file instead").conflicts("stdin"))
    .option("--stdin", "read one JSON string a line, and print one JSON decision a line")
    .option("--json", "print the decision as JSON; with no command, the policy with its defaults")
    .action(async (words, flags) => exitWith((await import("./policy-check.ts")).policyCheck(words, flags)));

  program
    .command("report")
    .description("turn a run's transcript into one self-contained HTML page")
    .argument("<transcript>", "the file that the transcript_file output names")
    .option("-o, --output <file>", "where to write the page; - is standard output")
    .action(async (transcript, flags) => exitWith((await import("./report.ts")).report(transcript, flags)));

  addFrontendCommands(program);
  return program;
}

async function exitWith(code: Promise<number>): Promise<void> {
  process.exitCode = await code;
}

function addFrontendCommands(program: Command): void {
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

const MEANINGS = { model: "the model; repeat it to name one that takes over", maxCost: "overrides limits.cost" };

/** The action's inputs that every command which talks to a model takes. */
function addRunFlags(command: Command, meanings = MEANINGS): Command {
  const lines = (value: string, earlier?: string): string => (earlier ? `${earlier}\n${value}` : value);
  return command
    .addOption(input("-m, --model <provider/name>", meanings.model).argParser(lines))
    .addOption(input("--api-key <key>", "the first model's key, if not in its provider's usual variable"))
    .addOption(input("--base-url <url>", "where the first model's provider is served"))
    .addOption(input("--headers <lines>", 'more headers for that provider, as "Name: value"').argParser(lines))
    .addOption(policyFileFlag())
    .addOption(workingDirectoryFlag())
    .addOption(input("--timeout <duration>", "overrides limits.timeout, such as 10m"))
    .addOption(input("--max-cost <dollars>", meanings.maxCost))
    .addOption(sandboxFlag());
}

function policyFileFlag(): Option {
  return input("--policy-file <file>", "the policy, if not .github/errand.yml");
}

function workingDirectoryFlag(): Option {
  return input("--working-directory <folder>", "where commands start, if not here");
}

function sandboxFlag(): Option {
  return input("--sandbox <mode>", "off works in place, with your own rights").choices(["required", "off"]);
}

/** `--base-url` falls back on ERRAND_BASE_URL, and so on. */
function input(flags: string, description: string): Option {
  const option = new Option(flags, description);
  const variable = `ERRAND_${option.name().toUpperCase().replaceAll("-", "_")}`;
  // A workflow sets a variable to nothing when its value is missing.
  if (process.env[variable] === "") delete process.env[variable];
  return option.env(variable);
}
