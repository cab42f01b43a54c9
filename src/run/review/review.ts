import * as z from "zod/mini";
import { HABITS } from "../../agent/prompt.ts";
import type { Clock, Stop } from "../../agent/types.ts";
import { checksOf, jobsFor } from "../../checks/plan.ts";
import type { CheckRun } from "../../checks/types.ts";
import { changedFiles, startAt } from "../../git/trees.ts";
import { hasNothingNew, resultsOf, summarize } from "../../proof/results.ts";
import { clip, firstFew } from "../../text.ts";
import { FINISH } from "../../tools/finish.ts";
import { defineTool } from "../../tools/tool.ts";
import type { RunContext } from "../context.ts";
import { askForResult, type Ending } from "../ending.ts";
import { NOTHING_GATED } from "../gate.ts";
import type { JobDefinition } from "../jobs.ts";
import { runTest } from "../model-test.ts";
import type { Task } from "../types.ts";
import { chooseFiles, partsOf } from "./diff.ts";
import { findingTool } from "./finding.ts";
import type { Review } from "./types.ts";

const PROMPT = `You are errand, and you review a change. Your workspace holds the changed code. Nobody can answer while you work.
Look for bugs that this change brings: a wrong result, a crash, lost data, a security hole, a caller that breaks. Read the code around the diff, and run the old and the new code on the same inputs: empty, missing, last, large, and the siblings of each case that the change handles. Style, names, missing tests, old bugs and what the checks already report are no findings. Neither is what the description or the change's own tests intend. New behaviour is wrong only if it breaks a promise of the description or the docs, so say which.
Prove each bug. Write a small test in a new file, where and how the project writes its tests, that asserts the right behaviour, and call finding. It counts if it fails on the change, and passes on the base or with your suggestion. Your other edits are discarded.
Report a bug without a test only if it is serious and no test could show it. Most changes have no bug, and then you report nothing. ${HABITS}
End by calling finish.`;

/** About 15,000 tokens, or a quarter of a smaller context. */
const PART_CHARACTERS = 60_000;
/** The checks may take this share of the time that is left, so that slow ones leave time for the review. */
const CHECKS_SHARE = 1 / 3;
const MAX_LISTED = 200;

const finish = defineTool({
  name: FINISH,
  description: "End your review of what you were shown. Only findings are posted. gave_up: you could not review it.",
  args: {
    outcome: z.optional(z.enum(["done", "answer", "gave_up"])),
    title: z.optional(z.string()),
    body: z.optional(z.string()),
  },
  label: () => "Finish",
  async run({ outcome = "done", body }, { emit }) {
    emit({ type: "finished", finish: { outcome, body } });
    return "Finished.";
  },
});

export const reviewJob: JobDefinition = {
  prompt: (checks) => (checks.length > 0 ? `${PROMPT}\nThe repository's checks are: ${checks.join("; ")}` : PROMPT),
  finish,
  tools: (context) => [findingTool(context)],
  run: review,
};

/** The job that reads a change: rerun the earlier findings' tests, run the checks, and show the model the diff in parts. */
async function review(context: RunContext, task: Task, clock: Clock): Promise<Ending> {
  const { setup, conversation, emit } = context;
  const { repo, start, review: { since, earlier: noted = [] } = {} } = setup;
  const update = (fields: Partial<Review>): void => emit({ type: "review", review: fields });
  const changed = await changedFiles(repo, since?.tree ?? start.base, start.tree);
  const { files, skipped } = await chooseFiles(setup, changed);
  let unread = files.map(({ path }) => path);
  update({ commit: start.commit, base: start.base, since: since?.commit, files: files.length, unread, skipped });

  emit({ type: "phase", phase: "checking" });
  const earlier: Review["earlier"] = [];
  for (const finding of noted) {
    if (!finding.test) continue;
    const { status, passing } = await runTest(context, finding.test, start, clock);
    const isFixed = status === "passed" || passing.includes(finding.testId ?? "");
    earlier.push({ ...finding, state: isFixed ? "fixed" : status === "failed" ? "open" : "unclear" });
    update({ earlier });
  }
  let stop: Stop = { kind: "answered", text: "" };
  if (changed.length === 0) return { stop, gated: NOTHING_GATED };
  const { checks, leftToCi } = await runChecks(context, clock);
  update({ checks, leftToCi });
  clock.signal.throwIfAborted();

  emit({ type: "phase", phase: "working" });
  const reported = [...earlier.filter(({ state }) => state === "open"), ...noted.filter(({ testId }) => !testId)];
  let introduction = [
    task.text,
    list("The checks on this change", checks.map(describeCheck)),
    list(
      "Reported already, so do not repeat them",
      reported.map(({ path, title }) => `${path}: ${title}`),
    ),
    list(
      "Changed, and left out of the diff",
      skipped.map(({ path, reason }) => `${JSON.stringify(path)} (${reason})`),
    ),
    `## The diff\n\nThe base is ${start.base.slice(0, 12)}: \`mkdir /tmp/base && git archive ${start.base.slice(0, 12)} | tar -xC /tmp/base\` gives you the old code. Lines begin with their new numbers.`,
    since && "An earlier review has read the rest of the change. This is only what is new since.",
  ];
  const size = Math.min(PART_CHARACTERS, conversation.memory.model.context ?? Infinity);
  let images = task.images;
  for await (const part of partsOf(repo, since?.tree ?? start.base, start.tree, files, size)) {
    const left = unread.filter((path) => !part.paths.includes(path));
    const more = left.length > 0 && `Call finish when you are done with this part. ${left.length} more files follow.`;
    const text = [...introduction, part.text.trim(), more].filter(Boolean).join("\n\n");
    stop = await conversation.send(setup.redactor.redactHeld(text), clock, { images });
    if (stop.kind !== "answered" || context.events().finish.outcome === "gave_up") break;
    update({ unread: (unread = left) });
    [introduction, images] = [["## The next part of the diff"], undefined];
  }
  if (files.length > 0) stop = await askForResult(context, stop, clock);
  return { stop, gated: NOTHING_GATED };
}

/** Runs the checks that the change starts, and those that fail on the base too, to tell whose failure it is. */
async function runChecks(
  { runner, setup, emit }: RunContext,
  clock: Clock,
): Promise<Pick<Review, "checks" | "leftToCi">> {
  const { repo, start } = setup;
  const paths = (await changedFiles(repo, start.base, start.tree)).flatMap(({ path, from }) => [path, from ?? path]);
  const limit = { signal: clock.signal, deadline: Date.now() + (clock.deadline - Date.now()) * CHECKS_SHARE };
  const { runs, problems } = await runner.run(start, {
    ...limit,
    checks: checksOf(jobsFor(runner.plan, paths)),
    onStart: ({ name }) => emit({ type: "check_start", tree: "change", name }),
    onResult: (run) => emit({ type: "check", tree: "change", result: summarize(run) }),
  });
  for (const text of problems) emit({ type: "notice", text });
  const failed = runs.filter(({ status }) => status === "failed").map(({ check }) => check);
  const base = await startAt(repo, start.base);
  const before = failed.length > 0 ? (await runner.run(base, { ...limit, checks: failed })).runs : [];
  const checks = runs.map((run) => ({
    ...summarize(run),
    isOld: before.some((old) => old.check === run.check && failsAsBefore(run, old)),
    isUnloaded: loadsNoTest(run),
  }));
  return { checks, leftToCi: runner.plan.skipped.length };
}

function failsAsBefore(run: CheckRun, before: CheckRun): boolean {
  if (before.status !== "failed") return false;
  const [{ failing }, old] = [resultsOf(run), new Set(resultsOf(before).failing.map(({ id }) => id))];
  return failing.length > 0 ? failing.every(({ id }) => old.has(id)) : hasNothingNew(run.output, before.output);
}

function loadsNoTest(run: CheckRun): boolean {
  const { tests, notLoaded } = resultsOf(run);
  return notLoaded.length > 0 && notLoaded.length === tests.size;
}

/** An old failure is not a finding, but its output tells the model whether its own test could run. */
function describeCheck({ name, status, output, isOld }: Review["checks"][number]): string {
  const details = output && `\n${clip(output, isOld ? 600 : 2000)}`;
  return `${name}: ${status.replace("_", " ")}${isOld ? " as it does on the base" : ""}${details}`;
}

function list(heading: string, items: string[]): string {
  return items.length > 0 ? `## ${heading}\n\n${firstFew(items, MAX_LISTED, String).join("\n")}` : "";
}
