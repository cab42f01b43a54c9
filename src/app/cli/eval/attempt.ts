import { copyFileSync } from "node:fs";
import { treeOf } from "../../../git/trees.ts";
import type { Model } from "../../../models/types.ts";
import { DEFAULT_COST_LIMIT } from "../../../policy/defaults.ts";
import type { PastChange } from "../../../proof/history.ts";
import type { Attempt } from "../../../report/scores.ts";
import { describeStop } from "../../../report/wording.ts";
import { openSession } from "../../../run/session.ts";
import { hasPrice } from "../../../run/settings.ts";
import type { Result, RunEvent } from "../../../run/types.ts";
import type { Judge } from "./judge.ts";
import { openPast, type Project } from "./project.ts";

interface AttemptSettings {
  project: Project;
  change: PastChange;
  text: string;
  judge: Judge;
  model: Model;
  /** What is left under the shared ceiling, in US dollars. */
  budget: number;
  /** Where to keep the transcript. */
  transcript: string;
  signal: AbortSignal;
  onEvent(event: RunEvent): void;
  onJudging(): void;
}

/** Why an attempt says nothing about the model. `isLasting`: its other attempts would end the same way. */
export type Unfinished = { cause: "ceiling" } | { cause: "failure"; message: string; isLasting: boolean };

/** An ordinary run on the commit's parent, judged by the commit's tests. It rejects on an abort. */
export async function attempt(settings: AttemptSettings): Promise<NonNullable<Attempt["end"]> | Unfinished> {
  const { project, change, text, judge, model, budget, signal } = settings;
  const { limits } = project.policy;
  const isBudgetLower = budget < (limits.cost ?? DEFAULT_COST_LIMIT);
  // Without a price the limit cannot be lowered, so the whole of it must be left.
  if (budget <= 0 || (isBudgetLower && !hasPrice(model))) return { cause: "ceiling" };
  const policy = { ...project.policy, limits: { ...limits, cost: isBudgetLower ? budget : limits.cost } };

  const past = await openPast(project, change.parent);
  try {
    const start = { commit: change.parent, base: change.parent, tree: await treeOf(past.repo, change.parent) };
    let hasReplied = false;
    const onEvent = (event: RunEvent): void => {
      // A model that writes until the time limit has failed the task, unlike one that cannot be reached.
      hasReplied ||= event.type === "reply" || event.type === "text";
      settings.onEvent(event);
    };
    const session = openSession({ ...past, policy, start, models: [model], onEvent });
    const result = await session.perform({ text }, { signal });
    await session.close();
    if (result.transcriptFile) copyFileSync(result.transcriptFile, settings.transcript);
    signal.throwIfAborted();
    const unfinished = whyUnfinished(result, isBudgetLower, hasReplied);
    if (unfinished) return unfinished;

    settings.onJudging();
    const { conclusion, stop, spend, ms } = result;
    const failure = result.change
      ? await judge.assess(past.repo, result.change.tree)
      : (result.causes?.error ?? "It changed nothing.");
    const stopped = stop && stop.kind !== "answered" ? `${describeStop(stop)} ` : "";
    const why = failure === undefined ? "" : project.redactor.redact(stopped + failure);
    return { conclusion, solved: failure === undefined, why, steps: spend.steps, ms };
  } finally {
    await past.close();
  }
}

function whyUnfinished(
  { stop, reason = "" }: Result,
  isBudgetLower: boolean,
  hasReplied: boolean,
): Unfinished | undefined {
  if (stop?.kind === "limit" && stop.limit === "cost" && isBudgetLower) return { cause: "ceiling" };
  if (stop?.kind === "outage" && !stop.byModel)
    return { cause: "failure", message: stop.message, isLasting: stop.permanent || !hasReplied };
  if (stop?.kind === "limit" && !hasReplied)
    return { cause: "failure", message: `It never replied. ${reason}`, isLasting: true };
  if (!stop || stop.kind === "crashed") return { cause: "failure", message: reason, isLasting: false };
  return undefined;
}
