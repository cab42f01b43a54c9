import { clip } from "../text.ts";
import type { Result } from "./types.ts";

/** All of a job's outputs share one megabyte. */
const MAX_SUMMARY = 60_000;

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
