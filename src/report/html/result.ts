import type { Objection } from "../../policy/types.ts";
import type { CheckResult, Finding, TreeName } from "../../proof/types.ts";
import type { Result } from "../../run/types.ts";
import type { PlanItem } from "../../tools/types.ts";
import { groupFindings } from "../findings.ts";
import { formatDuration } from "../format.ts";
import { wordsOf } from "../title.ts";
import { CHECK_STATUSES, DECISIONS, TONE_ICONS, TREES, toneOf } from "../wording.ts";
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

/** What the proof shows, then the checks on the change. The runs on other trees are in the timeline. */
export function proofView({ proof, change, checks }: Result): Content {
  if (!proof) return change && checks.length > 0 && list(checks.map((name) => [codeSpan(name), " was not run."]));
  const groups = groupFindings(proof).map(({ tone, text, findings }) => [
    markup`<p class="message">${TONE_ICONS[tone]} ${message(text)}${findings.length > 0 && ":"}</p>`,
    list(findings.map(findingView)),
  ]);
  const left = proof.leftToCi.map(({ name, reason }) => [codeSpan(name), " was left to CI. ", message(reason)]);
  return [groups, proof.checks.map((result) => checkView("change", result)), list(left)];
}

function findingView({ name, output, why, ...forms }: Finding): Content {
  const texts = [output, forms.old && `Old:\n${forms.old}`, forms.new && `New:\n${forms.new}`].filter(Boolean);
  const title = markup`${codeSpan(name)}${why && markup` The model's reason: ${why}`}`;
  return texts.length > 0 ? disclosure(title, false, preformatted(texts.join("\n\n"))) : title;
}

export function checkView(tree: TreeName, result: CheckResult): Markup {
  const { name, status, ms, output } = result;
  const tone = toneOf(tree, result);
  return disclosure(
    markup`${codeSpan(name)} <span class="quiet">${TREES[tree]}</span>`,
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
