import type { Objection } from "../../policy/types.ts";
import type { CheckResult, ProofRow } from "../../proof/types.ts";
import type { Result } from "../../run/types.ts";
import type { PlanItem } from "../../tools/types.ts";
import { findingsOf } from "../findings.ts";
import { formatDuration } from "../format.ts";
import { wordsOf } from "../title.ts";
import { CHECK_STATUSES, DECISIONS, PROOF_ROWS, TONE_ICONS } from "../wording.ts";
import { diffView } from "./diff.ts";
import {
  badge,
  codeSpan,
  type Content,
  disclosure,
  list,
  type Markup,
  markup,
  message,
  modelWords,
  preformatted,
} from "./markup.ts";

export function accountView(outcome: Result): Content {
  const text = wordsOf(outcome);
  return [text && modelWords(text), outcome.conclusion === "partial" && planView(outcome.plan)];
}

export function planView(plan: PlanItem[]): Content {
  return list(plan.map(({ text, done }) => [badge(done ? "good" : "plain", done ? "done" : "left"), " ", text]));
}

/** What the proof shows, then every check of every run. */
export function proofView({ proof, change, checks }: Result): Content {
  if (!proof) return change && checks.length > 0 && list(checks.map((command) => [codeSpan(command), " was not run."]));
  const findings = findingsOf(proof).map(({ tone, text, names }) => {
    const named = names.map((name, index) => [index === 0 ? ": " : ", ", codeSpan(name)]);
    return markup`<p class="message">${TONE_ICONS[tone]} ${message(text)}${named}</p>`;
  });
  const rows = Object.keys(PROOF_ROWS) as ProofRow[];
  return [findings, rows.map((row) => proof[row]?.checks.map((result) => checkView(row, result)))];
}

export function checkView(row: ProofRow, { command, status, ms, output }: CheckResult): Markup {
  // The new tests are meant to fail without the fix.
  const tone = row === "newTests" ? "plain" : CHECK_STATUSES[status].tone;
  return disclosure(
    markup`${codeSpan(command)} <span class="quiet">${PROOF_ROWS[row]}</span>`,
    [badge(tone, CHECK_STATUSES[status].name), status !== "not_run" && formatDuration(ms)],
    output ? preformatted(output) : markup`<p class="quiet">No output was kept.</p>`,
    { tone },
  );
}

export function refusalView({ decision, subject, reason, mend }: Objection): Markup {
  const remedy = mend && markup` The policy line that allows it: ${codeSpan(mend)}`;
  return markup`<p class="note bad">${codeSpan(subject)} ${DECISIONS[decision]}. ${message(reason)}${remedy}</p>`;
}

export function changeView({ change }: Result, diff: string): Content {
  const leftOut = change?.leftOut.map(
    (path) => markup`<p class="note warn">${codeSpan(path)} is protected, so it was left out.</p>`,
  );
  return [leftOut, diffView(diff)];
}
