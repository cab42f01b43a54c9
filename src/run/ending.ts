import type { Limit, Stop } from "../agent/types.ts";
import { DEFAULT_COST_LIMIT, type Policy } from "../policy/types.ts";
import type { Proof } from "../proof/types.ts";
import { formatCount } from "../text.ts";
import type { EventSummary } from "./event-summary.ts";
import type { Gated } from "./gate.ts";
import { conclude, earlyResult } from "./result.ts";
import type { Causes, Result } from "./types.ts";

const MAX_TITLE_LENGTH = 120;

/** How a job ended: why the model stopped, what it changed, and what the checks showed. */
export interface Ending {
  stop: Stop;
  gated: Gated;
  proof?: Proof;
}

/** The result of work that ended in this way. The session adds its checks, its sandbox and its duration. */
export function resultOf(ending: Ending, events: EventSummary, policy: Policy, fallbackTitle = ""): Result {
  const { stop, gated, proof } = ending;
  const { change, leftOut } = gated;
  const causes = causesOf(ending, events, policy);
  const isLeftOutUntold = !change && leftOut.length > 0 && (causes.error ?? causes.partial) !== undefined;
  const notices = [...events.notices, ...gated.notices];
  if (isLeftOutUntold) notices.push(`Left out, because they are protected: ${leftOut.join(", ")}.`);
  return conclude({
    ...earlyResult("skipped", ""),
    ...wordsOf(events, stop, change ? fallbackTitle : ""),
    causes,
    stop,
    change,
    proof: change && proof,
    spend: events.spend,
    refusals: [...events.refusals.values()],
    plan: events.plan,
    notices,
    structured: events.structured,
  });
}

function causesOf({ stop, gated }: Ending, events: EventSummary, policy: Policy): Causes {
  const causes: Causes = {};
  if (gated.objection) causes.error = gated.objection;
  else if (stop.kind === "outage" && !events.replied) causes.error = stop.message;

  if (stop.kind !== "answered") causes.partial = explain(stop, policy);
  else if (gated.unresolved.length > 0) causes.partial = `Conflict markers are left in ${gated.unresolved.join(", ")}.`;

  if (gated.change) return causes;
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

/** An answer's first line is the title and the rest the summary. A stopped run has only the model's last remark. */
function wordsOf({ answer, remark }: EventSummary, stop: Stop, fallback: string): { title: string; summary: string } {
  const [first = "", ...rest] = answer.split(/\r?\n/);
  const title = first
    .trim()
    .replace(/^#+\s+/, "")
    .replace(/^\*\*((?:commit )?title:?)\*\*/i, "$1")
    .replace(/^\*\*([^*]*)\*\*$/, "$1")
    .replace(/^(commit )?title:\s*/i, "")
    .trim();
  const isTitle = title.length > 0 && title.length <= MAX_TITLE_LENGTH && !title.startsWith("```");
  const summary = isTitle ? rest.join("\n").trim() : answer;
  const later = stop.kind !== "answered" && remark !== answer ? remark : "";
  return { title: isTitle ? title : fallback, summary: [summary, later].filter(Boolean).join("\n\n") };
}
