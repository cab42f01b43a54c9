import type { Spend } from "../agent/types.ts";
import { clip } from "../text.ts";
import type { Causes, Change, Conclusion, Result } from "./types.ts";

export const NO_SPEND: Spend = {
  input: 0,
  cached: 0,
  cacheWrite: 0,
  output: 0,
  requests: 0,
  cost: 0,
  steps: 0,
  estimated: 0,
  models: [],
};

/** All of a job's outputs share one megabyte. */
const MAX_SUMMARY = 60_000;
const BY_VERDICT = { verified: "verified", unverified: "unverified", failed: "checks_failed" } as const;

/** The one place where a conclusion is decided. Call it again whenever a result's causes, change or proof are altered. */
export function conclude(facts: Omit<Result, "conclusion" | "reason">): Result {
  const { causes = {}, change, proof } = facts;
  const cause = (["skipped", "error", "partial", "no_change"] as const).find((name) => causes[name] !== undefined);
  const { triage, stop } = facts;
  // A reproduction stands however the run ended, and to reach a limit is an ordinary end for a triage.
  if (triage && (!cause || (cause === "partial" && (triage.reproduction || stop?.kind === "limit"))))
    return { ...facts, conclusion: triage.reproduction ? "reproduced" : "not_reproduced", reason: causes.partial };
  if (cause) return { ...facts, conclusion: cause, reason: causes[cause] };
  if (facts.review) return { ...facts, conclusion: "reviewed", reason: undefined };
  if (change) return { ...facts, conclusion: BY_VERDICT[proof?.verdict ?? "unverified"], reason: undefined };
  return { ...facts, conclusion: causes.blocked ? "blocked" : "no_change", reason: causes.blocked };
}

/** The result with one more cause, such as a push that failed after the work was done. */
export function withCause(result: Result, cause: keyof Causes, reason: string): Result {
  return conclude({ ...result, causes: { ...result.causes, [cause]: reason } });
}

/** The result of a run that ended before any work. */
export function earlyResult(cause: keyof Causes, reason: string): Result {
  const empty = { title: "", summary: "", checks: [], refusals: [], plan: [], notices: [] };
  return conclude({ ...empty, causes: { [cause]: reason }, spend: NO_SPEND, sandboxed: true, ms: 0 });
}

/** Whether there is a change that passed the gate. */
export function isDeliverable(result: Result): result is Result & { change: Change } {
  return (
    result.change !== undefined && ["partial", "checks_failed", "unverified", "verified"].includes(result.conclusion)
  );
}

/** Such a change only records that its branch was proved again. */
export function isEmpty({ files, start }: Change): boolean {
  return files.length === 0 && !start.merging;
}

export function failsStep(conclusion: Conclusion): boolean {
  return ["error", "partial", "checks_failed", "blocked"].includes(conclusion);
}

export interface Delivered {
  branch?: string;
  commit?: string;
  pullRequest?: { number: number; url: string };
}

/** The action's outputs, which `errand run --json` prints too. */
export function outputsOf(result: Result, { branch, commit, pullRequest }: Delivered = {}): Record<string, string> {
  const { spend, structured, review } = result;
  return {
    conclusion: result.conclusion,
    summary: clip([result.reason, result.title, result.summary].filter(Boolean).join("\n\n"), MAX_SUMMARY, 1),
    branch_name: branch ?? "",
    commit_sha: commit ?? "",
    pr_number: String(pullRequest?.number ?? ""),
    pr_url: pullRequest?.url ?? "",
    input_tokens: String(spend.input),
    cached_tokens: String(spend.cached),
    output_tokens: String(spend.output),
    cost: spend.cost === undefined ? "" : spend.cost.toFixed(8).replace(/\.?0+$/, ""),
    patch_file: result.change?.patchFile ?? "",
    transcript_file: result.transcriptFile ?? "",
    structured_output: structured === undefined ? "" : JSON.stringify(structured),
    findings: review
      ? JSON.stringify(review.findings.map(({ path, line, title, proof }) => ({ path, line, title, proved: !!proof })))
      : "",
  };
}
