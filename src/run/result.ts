import type { Spend } from "../agent/types.ts";
import type { Change, Conclusion, Result } from "./types.ts";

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

/** The outcome of a run that ended before any work. */
export function earlyResult(conclusion: "skipped" | "error", reason: string): Result {
  return {
    conclusion,
    title: "",
    summary: "",
    reason,
    checks: [],
    spend: NO_SPEND,
    refusals: [],
    plan: [],
    notices: [],
    sandboxed: true,
    ms: 0,
  };
}

/** Whether there is a change that passed the gate. */
export function isDeliverable(outcome: Result): outcome is Result & { change: Change } {
  return (
    outcome.change !== undefined && ["partial", "checks_failed", "unverified", "verified"].includes(outcome.conclusion)
  );
}

export function failsStep(conclusion: Conclusion): boolean {
  return ["error", "partial", "checks_failed", "blocked"].includes(conclusion);
}
