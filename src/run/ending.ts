import type { Clock, Limit, Stop } from "../agent/types.ts";
import { DEFAULT_COST_LIMIT } from "../policy/defaults.ts";
import type { Policy } from "../policy/types.ts";
import type { Claim, Proof } from "../proof/types.ts";
import { keptKind, needsEvidence } from "../proof/verdict.ts";
import { formatCount } from "../text.ts";
import type { RunContext } from "./context.ts";
import type { EventSummary } from "./event-summary.ts";
import type { Gated } from "./gate.ts";
import { conclude, earlyResult, isEmpty } from "./result.ts";
import type { Causes, Result, Task } from "./types.ts";

const MAX_TITLE_LENGTH = 120;
/** A first line in the first person, of several sentences, or too long for a subject. */
const NARRATION = /^(?:(?:I|We|Thanks)\b|.*?\p{Ll}{2}\. \p{Lu}|.{90})/u;

/** How a job ended: why the model stopped, what it changed, and what the checks showed. */
export interface Ending {
  stop: Stop;
  gated: Gated;
  proof?: Proof;
}

/** The result of work that ended in this way. The session adds its checks, its sandbox and its duration. */
export function resultOf(ending: Ending, events: EventSummary, policy: Policy, task: Partial<Task> = {}): Result {
  const { stop, gated, proof } = ending;
  const { change, leftOut } = gated;
  const { finish } = events;
  const causes = causesOf(ending, events, policy);
  const isLeftOutUntold =
    !change && leftOut.length > 0 && ((causes.error ?? causes.partial) !== undefined || !causes.blocked);
  const notices = [...events.notices, ...gated.notices];
  if (isLeftOutUntold) notices.push(`Left out, because they are protected: ${leftOut.join(", ")}.`);
  return conclude({
    ...earlyResult("skipped", ""),
    ...(change && isEmpty(change)
      ? { title: "Run the checks again", summary: finish.reply ?? "" }
      : wordsOf(events, stop, change ? (task.title ?? "") : "", task.isFollowUp)),
    description: task.isFollowUp
      ? { title: finish.title, body: finish.outcome === "done" ? finish.body : undefined }
      : undefined,
    outcome: finish.outcome,
    threads: finish.threads,
    claim: claimOf(task, events),
    causes,
    stop,
    change,
    proof: change && proof,
    review: events.review,
    triage: events.triage,
    spend: events.spend,
    refusals: [...events.refusals.values()],
    plan: events.plan,
    notices,
    structured: events.structured,
  });
}

/** Asks once for the structured output, if the model ended without giving it. */
export async function askForResult({ conversation, owesResult }: RunContext, stop: Stop, clock: Clock): Promise<Stop> {
  if (stop.kind !== "answered" || !owesResult()) return stop;
  return conversation.send("Call submit_result with the result.", clock, { from: "errand" });
}

/** What the task and the model's calls of `finish` say about the change. */
export function claimOf({ claim, when }: Partial<Task>, { finish }: EventSummary): Claim {
  const changedTests = [...(finish.changed_tests ?? []), ...(claim?.changedTests ?? [])];
  // Only an earlier `fix` or `feature` carries over, because only those need evidence.
  const kind = keptKind(needsEvidence(claim?.kind) ? claim?.kind : undefined, finish.kind);
  return { ...claim, when, kind, changedTests, command: finish.command };
}

function causesOf({ stop, gated }: Ending, events: EventSummary, policy: Policy): Causes {
  const causes: Causes = {};
  if (gated.objection) causes.error = gated.objection;
  else if (stop.kind === "outage" && !events.replied) causes.error = stop.message;

  if (events.triage?.isCapped && stop.kind === "limit" && (stop.limit === "cost" || stop.limit === "tokens")) {
    causes.partial = `The run stopped at the ceiling for one that a non-writer started: "triage.cost", and a tenth of "limits.tokens". For the usual limits, comment \`${policy.trigger.phrase} triage\`.`;
  } else if (stop.kind !== "answered") causes.partial = explain(stop, policy);
  else if (gated.unresolved.length > 0) causes.partial = `Conflict markers are left in ${gated.unresolved.join(", ")}.`;

  const { outcome } = events.finish;
  if (gated.change && outcome === "question") causes.partial ??= "The model needs an answer before it can go on.";
  if ((gated.change ?? events.review) && outcome === "gave_up") causes.partial ??= "The model gave up.";
  if (gated.change || outcome === "answer" || outcome === "question") return causes;
  if (gated.leftOut.length > 0) {
    causes.blocked = `Only protected files were changed: ${gated.leftOut.join(", ")}. To allow that, list them under "files.unprotect" in ${policy.file}, or take them out of "files.protect".`;
  } else if (gated.hasLostEdits) causes.blocked = "None of the edits can be part of a change.";
  else if (events.lastRefused) causes.blocked = "The policy refused the last thing that the model tried.";
  return causes;
}

function explain(stop: Exclude<Stop, { kind: "answered" }>, { limits, file }: Policy): string {
  const ceilings: Record<Limit, string> = {
    steps: `its limit of ${limits.steps} steps`,
    tokens: `its limit of ${formatCount(limits.tokens)} tokens, which the next request could have crossed`,
    cost: `its limit of $${limits.cost ?? DEFAULT_COST_LIMIT}, which the next request could have crossed`,
    timeout: "its time limit",
  };
  switch (stop.kind) {
    case "limit": {
      const input = { steps: "", tokens: "", cost: 'the "max_cost" input or ', timeout: 'the "timeout" input or ' }[
        stop.limit
      ];
      return `The run stopped at ${ceilings[stop.limit]}. To allow more, raise ${input}"limits.${stop.limit}" in ${file}.`;
    }
    case "cancelled":
      return "The run was cancelled.";
    case "outage":
      return `The model failed. ${stop.message}`;
    case "crashed":
      return `The run ended abruptly: ${stop.message}`;
  }
}

type Words = Pick<Result, "title" | "summary">;

/** What the model says of this run. One that was stopped has its last remark added. */
function wordsOf({ finish, answer, remark }: EventSummary, stop: Stop, fallback: string, isFollowUp = false): Words {
  const join = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join("\n\n");
  const reply = answer || finish.reply;
  // A reply to a review is often talk to the reviewer, which would make a poor subject for the commit.
  if (reply && stop.kind === "answered" && finish.threads?.length && NARRATION.test(reply))
    return { title: "Address review comments", summary: reply };
  const { title, summary } =
    (reply && isFollowUp) || (!finish.title && !finish.body)
      ? titled(reply ?? "", finish.title ?? fallback)
      : { title: finish.title ?? fallback, summary: join(finish.body ?? finish.reply, answer) };
  return { title, summary: join(summary, stop.kind !== "answered" && remark !== answer ? remark : "") };
}

/** A plain reply's first line is its title, if it can be one. */
function titled(answer: string, fallback: string): Words {
  const [first = "", ...rest] = answer.split(/\r?\n/);
  const title = first
    .trim()
    .replace(/^#+\s+/, "")
    .replace(/^\*\*((?:commit )?title:?)\*\*/i, "$1")
    .replace(/^\*\*([^*]*)\*\*$/, "$1")
    .replace(/^(commit )?title:\s*/i, "")
    .trim();
  const isTitle = title.length > 0 && title.length <= MAX_TITLE_LENGTH && !title.startsWith("```");
  return isTitle ? { title, summary: rest.join("\n").trim() } : { title: fallback, summary: answer };
}
