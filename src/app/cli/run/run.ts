import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { messageOf, SetupError } from "../../../errors.ts";
import { discardRepository } from "../../../git/repository.ts";
import type { Policy } from "../../../policy/types.ts";
import { shellWord } from "../../../report/text.ts";
import type { LocalSetup, RunFlags } from "../../../run/local.ts";
import { recover } from "../../../run/recover.ts";
import { earlyResult, outputsOf } from "../../../run/result.ts";
import type { Result, Task } from "../../../run/types.ts";
import { EXIT } from "../exit-codes.ts";
import { performInTerminal, prepareWithConsent } from "../local-run.ts";
import { inert, inertJson, painter, printError } from "../terminal/output.ts";
import { deliverLocally } from "./apply.ts";
import { Progress } from "./progress.ts";
import { type LocalRun, renderResult, renderWarnings } from "./result.ts";

interface Flags extends RunFlags {
  prompt?: string;
  deliver: "workspace" | "none";
  json?: boolean;
  quiet?: boolean;
}

/** Progress goes to standard error and the result to standard output. */
export async function run(words: string[], flags: Flags): Promise<number> {
  let setup: LocalSetup;
  let request: string;
  try {
    request = await readRequest(words, flags);
    setup = await prepareWithConsent({ ...flags, outputSchema: readSchemaFlag(flags.outputSchema) });
  } catch (error) {
    if (flags.json && error instanceof SetupError) printOutputs(earlyResult("error", error.message));
    throw error;
  }

  const progress = new Progress(setup.redactor, flags.quiet === true);
  const finished = await performInTerminal(setup, taskOf(request, setup.policy, flags.job), progress, (result, diff) =>
    deliver(setup, result, diff, flags.deliver),
  );
  print(finished, flags.json === true, progress.isShown && process.stdout.isTTY);

  const { result, applied, wasInterrupted } = finished;
  if (wasInterrupted && result.conclusion === "partial") return EXIT.interrupted;
  return EXIT[applied.problem ? "not_applied" : result.conclusion];
}

async function deliver(setup: LocalSetup, first: Result, diff: string, mode: Flags["deliver"]): Promise<LocalRun> {
  const { repo, redactor } = setup;
  // As the action's post step does, this tries once more to read the model's files. If it fails, the first error stands.
  const result =
    (first.ungathered && (await recover(repo, redactor, AbortSignal.timeout(60_000)).catch(() => undefined))) || first;
  const applied = await deliverLocally(repo, result, mode);
  const { change } = result;
  if (change && !change.patchFile && !applied.isWhole) {
    // With no patch, errand's own repository holds the only copy.
    const command = `git --git-dir=${shellWord(repo.gitDir)} diff --binary ${change.start.commit} ${change.tree}`;
    result.notices.push(`To get the patch, free some disk space and run: ${command}`);
  } else if (!result.ungathered) discardRepository(repo);
  return { result, diff, applied };
}

function print(finished: LocalRun, asJson: boolean, isAnswerShown: boolean): void {
  const { result, applied } = finished;
  const isEarlyError = result.conclusion === "error" && !result.change;
  if (!asJson && !isEarlyError) {
    console.log(
      `${isAnswerShown ? "\n" : ""}${inert(renderResult(finished, painter(process.stdout), !isAnswerShown))}`,
    );
    return;
  }
  for (const warning of renderWarnings(result, painter(process.stderr))) console.error(inert(warning));
  if (isEarlyError) printError(result.reason ?? "");
  if (asJson) printOutputs({ ...result, reason: [applied.problem, result.reason].filter(Boolean).join(" ") });
}

function printOutputs(result: Result): void {
  console.log(inertJson(outputsOf(result)));
}

/** What the user typed or piped. With a job, it may be nothing. */
async function readRequest(words: string[], flags: { prompt?: string; job?: string }): Promise<string> {
  const typed = [words.join(" "), flags.prompt].filter(Boolean).join("\n\n");
  const request = (typed === "-" ? await text(process.stdin) : typed).trim();
  if (request || flags.job) return request;
  throw new SetupError('The task is empty. Say what to do, as in: errand run "Fix the failing date test"');
}

function taskOf(request: string, policy: Policy, jobName: string | undefined): Task {
  const job = jobName ? policy.jobs[jobName] : undefined;
  return { text: [job?.prompt, request].filter(Boolean).join("\n\n"), when: job?.when };
}

/** `--output-schema` takes the schema itself, as the action does, or a file's name. */
function readSchemaFlag(value: string | undefined): string | undefined {
  if (!value || /^\s*[{[]/.test(value)) return value;
  try {
    return readFileSync(value, "utf8");
  } catch (error) {
    throw new SetupError(`--output-schema is neither a JSON object nor a file that can be read: ${messageOf(error)}`);
  }
}
