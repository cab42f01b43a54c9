// Only flags are declared here. Each command's code is loaded when it runs, so that none slows another's start.
import { Command, Option } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { addFrontendCommands } from "./conversation-commands.ts";
import { EXIT } from "./exit-codes.ts";
import { DEFAULT_EVAL_CEILING, addRunFlags, policyFileFlag, sandboxFlag, workingDirectoryFlag } from "./run-flags.ts";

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
    .option("--json", "print what was done as one JSON object")
    .action(async (flags) =>
      exitWith((await import("./init/init.ts")).init({ ...flags, cwd: process.cwd(), env: process.env })),
    );

  program
    .command("checks")
    .description("list the set-up and the checks that prove a change here, and what is left to CI; runs nothing")
    .addOption(policyFileFlag())
    .addOption(workingDirectoryFlag())
    .addOption(sandboxFlag())
    .option("--job <name>", "use a job's own checks and setup")
    .option("--json", "print them as one JSON object")
    .action(async (flags) =>
      exitWith((await import("./checks.ts")).checks({ ...flags, cwd: process.cwd(), env: process.env })),
    );

  addRunFlags(program.command("doctor"))
    .description("try the policy, the sandbox, the model, the token and the checks, and say how to fix each")
    .option("--job <name>", "use a job's own checks, setup and network")
    .option("--json", "print the findings as one JSON object")
    .action(async (flags) =>
      exitWith((await import("./doctor/doctor.ts")).doctor({ ...flags, cwd: process.cwd(), env: process.env })),
    );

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
    .option("--tasks <count>", "how many commits to take", "10")
    .option("--list", "only find the tasks, and call no model")
    .option("--fresh", "discard what earlier runs saved")
    .option("-o, --output <file>", "where to write the HTML page")
    .option("--json", "print the tasks and the scores as one JSON object")
    .option("-q, --quiet", "show no progress")
    .addHelpText("after", "\nExample:\n  errand eval -m anthropic/claude-haiku-5-5 -m anthropic/claude-sonnet-5-6")
    .action(async (flags) => exitWith((await import("./eval/eval.ts")).evaluate(flags, process.cwd(), process.env)));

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
