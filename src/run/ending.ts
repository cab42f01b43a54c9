import type { Limit, Stop } from "../agent/types.ts";
import { DEFAULT_COST_LIMIT, type Policy } from "../policy/types.ts";
import type { Proof } from "../proof/types.ts";
import { formatCount } from "../text.ts";
import type { EventSummary } from "./event-summary.ts";
import type { Gated } from "./gate.ts";
import type { Conclusion, Result } from "./types.ts";

const MOST_TITLE = 120;

export interface Ending {
  stop: Stop;
  gated: Gated;
  proof?: Proof;
}

export const PROVED: Record<Proof["verdict"], Conclusion> = {
  verified: "verified",
  unverified: "unverified",
  failed: "checks_failed",
};

/** All of an outcome that follows from how the work ended. */
export function conclude(
  ending: Ending,
  events: EventSummary,
  policy: Policy,
  fallbackTitle = "",
): Omit<Result, "checks" | "sandboxed" | "ms"> {
  const { stop, gated, proof } = ending;
  const { spend, plan, structured } = events;
  const leftOut =
    gated.change || gated.leftOut.length === 0
      ? []
      : [`Left out, because they are protected: ${gated.leftOut.join(", ")}.`];
  const verdict = judge(ending, events, policy);
  return {
    ...verdict,
    ...wordsOf(events, stop, gated.change ? fallbackTitle : ""),
    stop,
    change: gated.change,
    proof: gated.change && proof,
    spend,
    refusals: [...events.refusals.values()],
    plan,
    notices: [...events.notices, ...gated.notices, ...(verdict.conclusion === "blocked" ? [] : leftOut)],
    structured,
  };
}

/** The first conclusion that fits is the one. */
function judge(
  { stop, gated, proof }: Ending,
  events: EventSummary,
  policy: Policy,
): { conclusion: Conclusion; reason?: string } {
  if (gated.objection) return { conclusion: "error", reason: gated.objection };
  if (stop.kind === "outage" && !events.replied) return { conclusion: "error", reason: stop.message };
  if (stop.kind !== "answered") return { conclusion: "partial", reason: explain(stop, policy) };
  if (gated.unresolved.length > 0) {
    return { conclusion: "partial", reason: `Conflict markers are left in ${gated.unresolved.join(", ")}.` };
  }
  if (gated.change) return { conclusion: PROVED[proof?.verdict ?? "unverified"] };
  if (gated.leftOut.length > 0) {
    const reason = `Only protected files were changed: ${gated.leftOut.join(", ")}. To allow that, list them under "files.unprotect" in ${policy.file}, or take them out of "files.protect".`;
    return { conclusion: "blocked", reason };
  }
  if (gated.hasLostEdits) return { conclusion: "blocked", reason: "None of the edits can be part of a change." };
  if (events.lastRefused)
    return { conclusion: "blocked", reason: "The policy refused the last thing that the model tried." };
  return { conclusion: "no_change" };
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
  const isTitle = title.length > 0 && title.length <= MOST_TITLE && !title.startsWith("```");
  const summary = isTitle ? rest.join("\n").trim() : answer;
  const later = stop.kind !== "answered" && remark !== answer ? remark : "";
  return { title: isTitle ? title : fallback, summary: [summary, later].filter(Boolean).join("\n\n") };
}
