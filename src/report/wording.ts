import type { Limit, Stop } from "../agent/types.ts";
import type { ChangedFile } from "../git/types.ts";
import type { Usage } from "../models/types.ts";
import type { CheckResult, TreeName } from "../proof/types.ts";
import type { Conclusion, Phase, Result } from "../run/types.ts";
import { formatCount } from "../text.ts";
import { summarizeProof } from "./findings.ts";
import { formatCost } from "./text.ts";

export type Tone = "good" | "warn" | "bad" | "plain";

interface Label {
  icon: string;
  name: string;
  tone: Tone;
}

export const CONCLUSIONS: Record<Conclusion, Label & { meaning: string }> = {
  verified: {
    icon: "✅",
    name: "Verified",
    tone: "good",
    meaning: "errand ran the checks on this exact change, and they pass.",
  },
  unverified: {
    icon: "⚠️",
    name: "Unverified",
    tone: "warn",
    meaning: "The checks do not prove this change. Review it with care.",
  },
  checks_failed: {
    icon: "❌",
    name: "Checks failed",
    tone: "bad",
    meaning: "errand ran the checks on this change, and they do not pass.",
  },
  reviewed: { icon: "🔍", name: "Reviewed", tone: "plain", meaning: "errand read the change, and pushed nothing." },
  reproduced: { icon: "🐞", name: "Reproduced", tone: "plain", meaning: "A test for the report fails." },
  not_reproduced: { icon: "🔍", name: "Not reproduced", tone: "plain", meaning: "No test for the report fails." },
  partial: { icon: "⏸️", name: "Stopped early", tone: "warn", meaning: "The work is unfinished." },
  blocked: {
    icon: "⛔",
    name: "Blocked",
    tone: "bad",
    meaning: "The policy stopped the work, and nothing was changed.",
  },
  no_change: { icon: "💬", name: "No change", tone: "plain", meaning: "The model replied, and nothing was changed." },
  skipped: { icon: "⏭️", name: "Skipped", tone: "plain", meaning: "There was nothing to do." },
  error: { icon: "🛑", name: "Error", tone: "bad", meaning: "The run could not go on." },
};

/** The ways in which a model ends its work with no change. */
const REPLIES: Partial<Record<NonNullable<Result["outcome"]>, Label & { meaning: string }>> = {
  answer: { icon: "💬", name: "Answer", tone: "plain", meaning: "The model found that nothing needs changing." },
  question: {
    icon: "❓",
    name: "An answer is needed",
    tone: "plain",
    meaning: "The model has a question, and changed nothing.",
  },
  gave_up: { icon: "🏳️", name: "Gave up", tone: "warn", meaning: "The model gave up, and changed nothing." },
};

export function labelOf({ conclusion, outcome }: Result): Label & { meaning: string } {
  if (conclusion === "partial" && outcome === "question")
    return { ...CONCLUSIONS.partial, icon: "❓", name: "An answer is needed" };
  return (conclusion === "no_change" && outcome && REPLIES[outcome]) || CONCLUSIONS[conclusion];
}

export const CHECK_STATUSES: Record<CheckResult["status"], Label> = {
  passed: { icon: "✅", name: "passed", tone: "good" },
  failed: { icon: "❌", name: "failed", tone: "bad" },
  flaky: { icon: "⚠️", name: "passed only on a retry", tone: "warn" },
  timeout: { icon: "⏱️", name: "timed out", tone: "warn" },
  not_started: { icon: "⚠️", name: "could not start", tone: "warn" },
  rewrote: { icon: "⚠️", name: "rewrote tracked files", tone: "warn" },
  not_run: { icon: "➖", name: "not run", tone: "plain" },
};

/** Each completes "the check ran ...". */
export const TREES: Record<TreeName, string> = {
  change: "on the change",
  before: "on the code before",
  newTests: "with the new tests, on the code before",
  oldTests: "with the old tests, on the change",
  oldSettings: "with the old settings, on the change",
};

/** A failure on the code before is expected, so it is not marked as bad. */
export function toneOf(tree: TreeName, { status }: CheckResult): Tone {
  return tree === "before" || tree === "newTests" ? "plain" : CHECK_STATUSES[status].tone;
}

export const PHASES: Record<Phase, string> = {
  preparing: "Preparing",
  working: "Working",
  checking: "Running the checks",
  repairing: "Answering what the checks found",
  bisecting: "Looking for the first bad commit",
  delivering: "Delivering",
};

export const TONE_ICONS: Record<Tone, string> = { good: "✅", warn: "⚠️", bad: "❌", plain: "ℹ️" };

export const DECISIONS = { ask: "needs approval", deny: "was denied" };

export const NO_SANDBOX =
  "Commands ran without a sandbox (`sandbox: off`), so they could reach the network and the job's credentials.";

export const UNKNOWN_PRICE =
  "A model's price is unknown, so the cost limit assumes a high one, or none for a local server. Give the price under `models` in the policy.";

const LIMITS: Record<Limit, string> = { steps: "step", tokens: "token", cost: "cost", timeout: "time" };

/** Why the run ended as it did, in errand's words. */
export function explain(result: Result): string {
  const { conclusion, reason, stop, proof } = result;
  if (reason) return reason;
  if (proof && ["verified", "unverified", "checks_failed"].includes(conclusion)) return summarizeProof(proof);
  return conclusion === "partial" && stop && stop.kind !== "answered" ? describeStop(stop) : labelOf(result).meaning;
}

export function describeStop(stop: Stop): string {
  switch (stop.kind) {
    case "answered":
      return "The model finished.";
    case "limit":
      return `The run reached its ${LIMITS[stop.limit]} limit (\`limits.${stop.limit}\`).`;
    case "cancelled":
      return "The run was cancelled.";
    case "outage":
      return `The model could not be used: ${stop.message}`;
    case "crashed":
      return `The run crashed: ${stop.message}`;
  }
}

export function describeTokens({ input, cached, output }: Omit<Usage, "cacheWrite">): string {
  return `${formatCount(input)} tokens in (${formatCount(cached)} cached), ${formatCount(output)} out`;
}

export function describeCost(cost: number | undefined): string {
  return cost === undefined ? "cost unknown" : formatCost(cost);
}

/** `+12 −3`, over all of these files. */
export function describeLines(files: Pick<ChangedFile, "added" | "removed">[]): string {
  if (files.every((file) => file.added === undefined)) return "binary";
  const sum = (key: "added" | "removed"): string =>
    formatCount(files.reduce((total, file) => total + (file[key] ?? 0), 0));
  return `+${sum("added")} −${sum("removed")}`;
}
