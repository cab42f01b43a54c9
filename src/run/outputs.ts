import { clip } from "../text.ts";
import type { Result } from "./types.ts";

/** All of a job's outputs share one megabyte. */
const MOST_SUMMARY = 60_000;

export interface Delivered {
  branch?: string;
  commit?: string;
  pullRequest?: { number: number; url: string };
}

/** The action's outputs, which `errand run --json` prints too. */
export function outputsOf(outcome: Result, { branch, commit, pullRequest }: Delivered = {}): Record<string, string> {
  const { spend, structured } = outcome;
  return {
    conclusion: outcome.conclusion,
    summary: clip([outcome.reason, outcome.title, outcome.summary].filter(Boolean).join("\n\n"), MOST_SUMMARY, 1),
    branch_name: branch ?? "",
    commit_sha: commit ?? "",
    pr_number: String(pullRequest?.number ?? ""),
    pr_url: pullRequest?.url ?? "",
    input_tokens: String(spend.input),
    cached_tokens: String(spend.cached),
    output_tokens: String(spend.output),
    cost: spend.cost === undefined ? "" : spend.cost.toFixed(8).replace(/\.?0+$/, ""),
    patch_file: outcome.change?.patchFile ?? "",
    transcript_file: outcome.transcriptFile ?? "",
    structured_output: structured === undefined ? "" : JSON.stringify(structured),
  };
}
