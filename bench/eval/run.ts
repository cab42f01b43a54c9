// Runs a folder of tasks with hidden tests against any model. docs/eval.md has the method.
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { SetupError } from "../../src/errors.ts";
import { openRepository } from "../../src/git/repository.ts";
import { connectModels } from "../../src/models/connect.ts";
import { resolveEndpoint } from "../../src/models/endpoint.ts";
import { makeRepo, tempDir } from "../../test/support/repo.ts";
import { RUNNERS } from "./agents.ts";
import { startRelay } from "./relay.ts";
import { scoreTable, toResult } from "./score.ts";
import { BUNDLED_TASKS, isSolved, loadTasks } from "./tasks.ts";

const flags = new Command("npm run eval --")
  .requiredOption("--model <provider/name>", "the model; its key comes from the provider's usual variable")
  .option("--base-url <url>", "where it is served")
  .addOption(
    new Option("--agents <names...>", "who works on the tasks").choices(Object.keys(RUNNERS)).default(["errand"]),
  )
  .option("--tasks <folder>", "one YAML file a task", BUNDLED_TASKS)
  .option("--only <words...>", "just the tasks whose names hold one of these")
  .option("--steps <count>", "requests for one task", positive, 30)
  .option("--seconds <count>", "time for one task", positive, 600)
  .option("--max-output <tokens>", "the longest reply", positive)
  .option("--greedy", "sample at temperature 0, whatever the agent asks for")
  .option("--context <tokens>", "the model's window, if it is not a known one", positive)
  .option("--out <folder>", "where results and transcripts go")
  .parse()
  .opts();

try {
  await evaluate();
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}

async function evaluate() {
  const found = existsSync(flags.tasks) ? loadTasks(flags.tasks) : [];
  const tasks = found.filter(({ name }) => flags.only?.some((word) => name.includes(word)) ?? true);
  if (tasks.length === 0) throw new SetupError(`No task was found in ${flags.tasks}. Check --tasks and --only.`);
  const settings = { context: flags.context };
  const connection = {
    model: flags.model,
    baseUrl: flags.baseUrl,
    settings: { [flags.model]: settings },
    env: process.env,
    onSecret() {},
  };
  const [model] = await connectModels(connection);
  const endpoint = resolveEndpoint(model.provider, true, connection);
  const out = flags.out ?? mkdtempSync(join(tmpdir(), "errand-eval-"));
  mkdirSync(out, { recursive: true });
  writeFileSync(join(out, "results.jsonl"), "");

  // Every task is at the same path, so that a server's cache keeps the start of each agent's prompt.
  const root = join(tempDir(), "repo");
  const results = [];
  for (const task of tasks) {
    for (const agent of flags.agents) {
      rmSync(root, { recursive: true, force: true });
      const repo = await openRepository(makeRepo(task.files, root), tempDir());
      const transcript = join(out, `${task.name}.${agent}.jsonl`);
      const result = await attempt(agent, endpoint, { task, repo, model, settings, transcript, limits: flags });
      results.push(result);
      appendFileSync(join(out, "results.jsonl"), `${JSON.stringify(result)}\n`);
      const verdict = [result.solved ? "solved" : "not solved", result.conclusion].filter(Boolean).join(", ");
      console.error(`${task.name}, ${agent}: ${verdict} (${result.requests} requests, ${result.seconds} s)`);
    }
  }
  console.log(`${scoreTable(flags.agents, results)}\n\nResults and transcripts: ${out}`);
}

async function attempt(agent, endpoint, work) {
  const relay = await startRelay(endpoint, flags);
  const started = Date.now();
  const { tree, ...report } = await RUNNERS[agent]({ ...work, relay }).finally(relay.close);
  const seconds = Math.round((Date.now() - started) / 1000);
  const solved = await isSolved(work.task, work.repo, tree);
  return toResult({ task: work.task.name, agent, solved, requests: relay.requests, seconds, ...report });
}

function positive(value: string) {
  if (!/^[1-9]\d*$/.test(value)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(value);
}
