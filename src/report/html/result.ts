import { parsePatch } from "diff";
import type { Objection } from "../../policy/types.ts";
import type { CheckResult, Finding, TreeName } from "../../proof/types.ts";
import type { Result } from "../../run/types.ts";
import type { PlanItem } from "../../tools/types.ts";
import { groupFindings } from "../findings.ts";
import { formatDuration, visible } from "../text.ts";
import { wordsOf } from "../title.ts";
import { CHECK_STATUSES, DECISIONS, describeLines, TONE_ICONS, toneOf, TREES } from "../wording.ts";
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

/** Files start folded once this many lines are on show. */
const OPEN_LINES = 400;

export function accountView(result: Result): Content {
  const text = wordsOf(result);
  return [text && modelWords(text), result.conclusion === "partial" && planView(result.plan)];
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

/** A git patch, file by file. It may be cut anywhere, so only each file's header goes through a parser. */
function diffView(diff: string): Content {
  let shown = 0;
  return diff
    .split(/(?<=\n)(?=diff --git )/)
    .filter((part) => part.trim())
    .map((part) => {
      const lines = part.replace(/\r?\n$/, "").split(/\r?\n/);
      const start = lines.findIndex((line) => line.startsWith("@@ ") || line === "GIT binary patch");
      const header = start < 0 ? lines : lines.slice(0, start);
      const hunks = lines[start]?.startsWith("@@ ") ? lines.slice(start) : [];
      const count = (sign: string): number => hunks.filter((line) => line.startsWith(sign)).length;
      const size = start >= 0 && describeLines([hunks.length > 0 ? { added: count("+"), removed: count("-") } : {}]);
      const notes = header.filter((line) => !/^(diff --git|index|---|\+\+\+) /.test(line));
      shown += hunks.length;
      const body = markup`<div class="diff">${numbered([...notes, ...hunks])}</div>`;
      return disclosure(codeSpan(nameOf(header)), size, body, { open: shown <= OPEN_LINES });
    });
}

function nameOf(header: string[]): string {
  const [file] = parsePatch(header.filter((line) => /^(diff --git|rename) /.test(line)).join("\n"));
  return file?.newFileName?.replace(/^b\//, "") ?? header[0] ?? "";
}

/** Removed lines carry their old number, and all others their new one. */
function numbered(lines: string[]): Markup[] {
  let [before, after] = [0, 0];
  return lines.map((line) => {
    const row = (kind: string, number?: number): Markup =>
      markup`<div class="${kind}" data-line="${number}"><span>${visible(line)}</span></div>`;
    if (line.startsWith("+")) return row("added", after++);
    if (line.startsWith("-")) return row("removed", before++);
    if (line.startsWith(" ")) {
      before++;
      return row("same", after++);
    }
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    return row("meta");
  });
}
