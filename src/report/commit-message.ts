import type { Result } from "../run/types.ts";
import { defuse, unmention } from "./defuse.ts";
import { blocks } from "./markdown/layout.ts";
import { head, oneLine } from "./text.ts";
import { titleOf } from "./title.ts";
import { CHECK_STATUSES } from "./wording.ts";

const SUBJECT_LIMIT = 72;
const SUMMARY_LIMIT = 4000;

/** The model's title and summary, then errand's findings. Those come last, where git looks for trailers. */
export function renderCommitMessage(outcome: Result): string {
  const summary = head(outcome.summary, SUMMARY_LIMIT)
    .trim()
    // `git am` takes the first group for the start of the patch, and a search of the log the last for errand's own.
    .replace(/^(?=---|diff -|Index: |From |Errand-)/gim, "> ");
  const checks = (outcome.proof?.checks ?? []).slice(0, 20);
  const trailers = [
    `Errand-Conclusion: ${outcome.conclusion}`,
    ...checks.map(({ name, status }) => `Errand-Check: ${oneLine(name, 120)} (${CHECK_STATUSES[status].name})`),
    ...outcome.spend.models.slice(0, 10).map(({ id }) => `Errand-Model: ${oneLine(id, 120)}`),
  ];
  const cut = outcome.summary.length > SUMMARY_LIMIT && "[cut short]";
  return `${defuse(unmention(blocks(titleOf(outcome, SUBJECT_LIMIT), summary, cut, trailers.join("\n"))))}\n`;
}
