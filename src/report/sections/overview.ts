import { basename } from "node:path";
import type { Spend, Tally } from "../../agent/types.ts";
import type { Result } from "../../run/types.ts";
import { firstFew, formatCount } from "../../text.ts";
import type { PlanItem } from "../../tools/types.ts";
import { prose, sentence } from "../markdown/prose.ts";
import { blocks, bullets, code, fence, link, plain, quote, type Room } from "../markdown/syntax.ts";
import { formatCost, formatCounted, formatDuration, head, shellWord } from "../text.ts";
import { wordsOf } from "../title.ts";
import type { Delivery } from "../types.ts";
import { describeTokens, explain, labelOf, NO_SANDBOX, UNKNOWN_PRICE } from "../wording.ts";

/** The conclusion and its reason, where the change is, and what went wrong on its way there. */
export function headline(result: Result, delivery: Delivery, room: Room, { located = true } = {}): string {
  const { icon, name } = labelOf(result);
  const target = located && destination(delivery);
  const problems = delivery.problems.filter((problem) => problem !== result.reason);
  return blocks(
    `### ${icon} ${name}${target ? ` · ${target}` : ""}`,
    sentence(explain(result)),
    result.outcome === "question" &&
      `To go on, comment ${code(delivery.phrase ?? "/errand")} with the answer. If someone without write access answers, quote their reply in that comment.`,
    ...firstFew(problems, 8 * room, (problem) => `⚠️ ${sentence(problem)}`),
    located && describeLocation(result, delivery),
    !result.sandboxed && `⚠️ ${NO_SANDBOX}`,
  );
}

function destination({ pullRequest, compareUrl, artifact }: Delivery): string | undefined {
  if (pullRequest)
    return link(`${pullRequest.draft ? "Draft pull" : "Pull"} request #${pullRequest.number}`, pullRequest.url);
  if (compareUrl) return link("Open the pull request", compareUrl);
  return artifact?.url && link("Download the patch", artifact.url);
}

function describeLocation({ change, conclusion }: Result, delivery: Delivery): string {
  if (!change?.files.length) return "";
  const { mode, branch, commit, artifact, patch, pullRequest, runUrl } = delivery;
  if (artifact) {
    const run = /\/runs\/(\d+)/.exec(runUrl ?? "")?.[1];
    const download = `gh run download ${run ? `${run} ` : ""}--name ${shellWord(artifact.name)}`;
    const apply = `git apply ${shellWord(basename(change.patchFile))}`;
    return blocks(
      `The change is saved in the artifact ${code(artifact.name)}. To apply it:`,
      fence(`${download}\n${apply}`, "sh"),
    );
  }
  if (commit) return branch && !pullRequest ? `The change is on the branch ${code(branch)}.` : "";
  if (mode === "workspace" && conclusion !== "error") return "The change is applied to the job's checkout.";
  if (pullRequest && conclusion !== "error") return "";
  if (patch === "printed") {
    return 'The change is printed in the step\'s log, under "The change, as a patch". Copy it into a file, without timestamps, and give that to `git apply`.';
  }
  if (!change.patchFile) return "The change is lost: its patch could not be written.";
  if (patch === "lost") {
    return "The change is lost, unless a later step of this job keeps the file that the `patch_file` output names. It could not be printed in the log.";
  }
  return blocks(
    "The change is saved as a patch, which the `patch_file` output names. To apply it:",
    fence(`git apply ${shellWord(change.patchFile)}`, "sh"),
  );
}

/** All that the model says, in one labelled quotation. errand's own words are never quoted. */
export function account(result: Result, room: Room): string {
  // An answer is the whole result, while a summary only introduces a change.
  const limit = (result.conclusion === "no_change" ? 40_000 : 12_000) * room;
  const text = wordsOf(result);
  const kept = head(text, limit);
  const words = prose(kept);
  return blocks(
    words && blocks("**The model says**", quote(words)),
    text.length > limit &&
      `*Cut short: the transcript has the other ${formatCounted(text.length - kept.length, "character")}.*`,
    unfinished(result, room),
  );
}

/** What a run that was stopped had done, and what it had left. */
export function unfinished({ conclusion, plan }: Result, room: Room): string {
  if (conclusion !== "partial" || plan.length === 0) return "";
  return blocks("**Done and left, by the model's plan**", planList(plan, room));
}

/** The model's to-do list, quoted like all its words. */
export function planList(plan: PlanItem[], room: Room): string {
  return quote(bullets(firstFew(plan, 30 * room, ({ text, done }) => `[${done ? "x" : " "}] ${plain(text)}`)));
}

/** The footer: cost, tokens and time, by model when there were several. */
export function usage(spend: Spend, ms: number | undefined, runUrl: string | undefined, room: Room): string {
  const run = runUrl && link("Run log", runUrl);
  if (spend.requests === 0) return blocks("---", line("No tokens were spent", run));
  const [only, second] = spend.models;
  return blocks(
    "---",
    describeTally(spend, "**"),
    second && bullets(firstFew(spend.models, 10 * room, (model) => `${code(model.id)}: ${describeTally(model)}`)),
    spend.cost === undefined && UNKNOWN_PRICE,
    spend.estimated > 0 &&
      `Includes estimates for ${formatCount(spend.estimated)} of ${formatCounted(spend.requests, "request")}, where the provider reported no usage.`,
    line(
      !second && only && code(only.id),
      formatCounted(spend.steps, "step"),
      ms !== undefined && formatDuration(ms),
      run,
    ),
  );
}

function describeTally(tally: Tally, emphasis = ""): string {
  return line(
    `${emphasis}${tally.cost === undefined ? "Cost unknown" : formatCost(tally.cost)}${emphasis}`,
    describeTokens(tally),
  );
}

function line(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}
