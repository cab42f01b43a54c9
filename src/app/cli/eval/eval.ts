import { statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { messageOf, SetupError } from "../../../errors.ts";
import type { Model } from "../../../models/types.ts";
import { DEFAULT_EVAL_CEILING } from "../../../policy/defaults.ts";
import { budget, readQuantity, wholeNumber } from "../../../policy/quantities.ts";
import { renderEvaluation } from "../../../report/html/evaluation.ts";
import { describeTask, type Evaluation, interpret, scoresOf, scoreTable } from "../../../report/scores.ts";
import { visible } from "../../../report/text.ts";
import { connectLocalModels, type RunFlags } from "../../../run/local.ts";
import { refuseUnpricedModels } from "../../../run/settings.ts";
import { EXIT } from "../exit-codes.ts";
import { catchInterrupts } from "../terminal/input.ts";
import { inert, inertJson, painter, printError } from "../terminal/output.ts";
import { Evaluator } from "./evaluator.ts";
import { Progress } from "./progress.ts";
import { openProject, type Project } from "./project.ts";
import { openSaved, type Saved } from "./saved.ts";

interface Flags extends RunFlags {
  tasks?: string;
  list?: boolean;
  fresh?: boolean;
  output?: string;
  json?: boolean;
  quiet?: boolean;
}

const MAX_TASKS = 500;
const UNSANDBOXED = "There was no sandbox, so a model that looked for it could read the finished change.";

/** Progress goes to standard error and the result to standard output. */
export async function evaluate(flags: Flags): Promise<number> {
  const wanted = readQuantity("--tasks", flags.tasks ?? "10", wholeNumber(1, MAX_TASKS));
  const maxCost = flags.maxCost === undefined ? undefined : readQuantity("--max-cost", flags.maxCost, budget);
  if (!flags.list && !flags.model?.trim())
    throw new SetupError("No model is named. Give --model for each one to compare, or --list to see only the tasks.");
  if (flags.output !== undefined) refuseUnwritable(resolve(flags.output));

  const project = await openProject(flags);
  const progress = new Progress(project.redactor, flags.quiet === true);
  const { signal, close } = catchInterrupts((text) => progress.say("plain", text));
  let saved: Saved | undefined;
  try {
    const models = flags.list ? [] : await connect(project, flags, maxCost);
    saved = openSaved(project, flags.fresh === true);
    const ceiling = maxCost ?? DEFAULT_EVAL_CEILING;
    const { baseUrl } = flags;
    const evaluator = new Evaluator({ project, saved, models, baseUrl, wanted, ceiling, progress, signal });
    await evaluator.run().catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
    progress.close();

    const { evaluation, isUnfinished } = evaluator;
    if (signal.aborted) evaluation.notices.push("It was interrupted. To go on, repeat the command.");
    if (project.sandbox === "off" && !flags.list) evaluation.notices.push(UNSANDBOXED);
    const hasScores = scoresOf(evaluation).some(({ attempted }) => attempted > 0);
    const page = hasScores ? resolve(flags.output ?? join(saved.folder, "eval.html")) : undefined;
    print(evaluation, flags);
    if (page) {
      writePage(page, evaluation);
      console.error(inert(visible(`\nPage: ${page}\nTranscripts: ${saved.folder}`)));
    }
    if (signal.aborted) return EXIT.interrupted;
    if (evaluation.tasks.length === 0 || (evaluator.hasFailed && !hasScores)) return EXIT.error;
    return isUnfinished ? EXIT.partial : 0;
  } finally {
    progress.close();
    saved?.close();
    await project.close();
    close();
  }
}

/** Before any money is spent. */
function refuseUnwritable(page: string): void {
  const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
  if (isFolder(page) || !isFolder(dirname(page)))
    throw new SetupError(`--output must name a file in a folder that exists, and ${page} is not one.`);
}

async function connect(project: Project, flags: Flags, maxCost?: number): Promise<Model[]> {
  const { policy, redactor } = project;
  const named = await connectLocalModels(flags, policy.models, redactor);
  const models = named.filter(({ id }, index) => named.findIndex((other) => other.id === id) === index);
  const limits = { ...policy.limits, cost: maxCost ?? policy.limits.cost };
  refuseUnpricedModels({ models, policy: { ...policy, limits } });
  return models;
}

function print(evaluation: Evaluation, { json, list }: Flags): void {
  const { tasks, notices } = evaluation;
  const scores = scoresOf(evaluation);
  if (json) {
    const models = scores.map(({ model, attempted, solved, verified, falseVerified, cost }) => {
      const dollars = cost === undefined ? null : Number(cost.toFixed(6));
      return { model, attempted, solved, verified, false_verified: falseVerified, cost: dollars };
    });
    console.log(inertJson({ tasks: tasks.map(({ commit, title }) => ({ commit, title })), models }));
  } else if (tasks.length > 0) {
    const lines = list
      ? tasks.map((task) => `${task.commit.slice(0, 7)} ${task.title}\n        ${describeTask(task)}`)
      : [...aligned(scoreTable(scores)), "", interpret(scores) ?? "No attempt was finished."];
    if (process.stdout.isTTY) lines.unshift("");
    console.log(inert(lines.join("\n")));
  }
  for (const notice of notices) {
    if (tasks.length === 0) printError(notice);
    else console.error(inert(painter(process.stderr)("yellow", `! ${visible(notice)}`)));
  }
}

/** Names to the left, and figures to the right. */
function aligned(rows: string[][]): string[] {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row.map((cell, column) => (column === 0 ? cell.padEnd(widthOf(0)) : cell.padStart(widthOf(column)))).join("  "),
  );
}

function writePage(page: string, evaluation: Evaluation): void {
  try {
    writeFileSync(page, renderEvaluation(evaluation));
  } catch (error) {
    throw new SetupError(`Cannot write the page: ${messageOf(error)}. The results are saved; name another --output.`);
  }
}
