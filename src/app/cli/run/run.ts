import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { messageOf, SetupError } from "../../../errors.ts";
import { discardRepository } from "../../../git/repository.ts";
import type { Policy } from "../../../policy/types.ts";
import { shellWord } from "../../../report/text.ts";
import type { RunFlags } from "../../../run/local.ts";
import { recover } from "../../../run/recover.ts";
import { earlyResult, outputsOf } from "../../../run/result.ts";
import { openSession } from "../../../run/session.ts";
import type { Result, RunEvent, RunSetup, Task } from "../../../run/types.ts";
import { EXIT } from "../exit-codes.ts";
import { prepareWithConsent, withTerminal } from "../local-run.ts";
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
  let setup: Omit<RunSetup, "onEvent">;
  let request: string;
  try {
    request = await readRequest(words, flags);
    setup = await prepareWithConsent({ ...flags, outputSchema: readSchemaFlag(flags.outputSchema) });
  } catch (error) {
    if (flags.json && error instanceof SetupError) printOutputs(earlyResult("error", error.message));
    throw error;
  }

  const progress = new Progress(setup.redactor, flags.quiet === true);
  const finished = await work(setup, taskOf(request, setup.policy, flags.job), flags.deliver, progress);
  print(finished, flags.json === true, progress.isShown && process.stdout.isTTY);

  const { result, applied, wasInterrupted } = finished;
  if (wasInterrupted && result.conclusion === "partial") return EXIT.interrupted;
  return EXIT[applied.problem ? "not_applied" : result.conclusion];
}

async function work(
  setup: Omit<RunSetup, "onEvent">,
  task: Task,
  deliver: Flags["deliver"],
  progress: Progress,
): Promise<LocalRun & { wasInterrupted: boolean }> {
  let diff = "";
  const onEvent = (event: RunEvent): void => {
    if (event.type === "outcome") diff = event.diff;
    progress.add(event);
  };
  return withTerminal(progress, setup.redactor, async ({ signal, approve }) => {
    const session = openSession({ ...setup, approve, onEvent });
    let result = await session.perform(task, { signal });
    // First, because the checkout must not change under a live workspace.
    await session.close().catch((error: unknown) => result.notices.push(`Cleaning up failed: ${String(error)}`));
    if (result.ungathered) result = (await gatherAgain(setup)) ?? result;
    const applied = await deliverLocally(setup.repo, result, deliver);
    const { change } = result;
    if (change && !change.patchFile && !applied.isWhole) {
      // With no patch, errand's own repository holds the only copy.
      const command = `git --git-dir=${shellWord(setup.repo.gitDir)} diff --binary ${change.start.commit} ${change.tree}`;
      result.notices.push(`To get the patch, free some disk space and run: ${command}`);
    } else if (!result.ungathered) discardRepository(setup.repo);
    return { result, diff, applied, wasInterrupted: signal.aborted };
  });
}

/** Tries once more to read the model's files, as the action's post step does. If that fails, the first error stands. */
function gatherAgain({ repo, redactor }: Omit<RunSetup, "onEvent">): Promise<Result | undefined> {
  return recover(repo, redactor, AbortSignal.timeout(60_000)).catch(() => undefined);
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
