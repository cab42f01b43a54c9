import type { Review, ReviewFinding, SkipReason } from "../run/review/types.ts";
import type { Result } from "../run/types.ts";
import { firstFew } from "../text.ts";
import { defuse } from "./defuse.ts";
import { prose, sentence } from "./markdown/prose.ts";
import { blocks, bullets, code, fence, fit, folded, link, plain, type Room } from "./markdown/syntax.ts";
import { refusals } from "./sections/details.ts";
import { testListing } from "./sections/evidence.ts";
import { formatCounted, formatDuration, printable, visible } from "./text.ts";
import type { Delivery } from "./types.ts";
import { CHECK_STATUSES, describeCost, describeTokens, NO_SANDBOX } from "./wording.ts";

const SKIP_REASONS: Record<SkipReason, string> = {
  generated: "lock files and generated files",
  binary: "binary",
  large: "too large",
  outside: "outside the working directory",
};

export interface ReviewLayout {
  /** The findings that are comments on their lines. The summary holds the others. */
  inline?: ReviewFinding[];
  /** The pull request's commit by now, if that is not the one that was read. */
  movedTo?: string;
  /** Whether a comment can have the findings fixed, as it cannot on a fork. */
  canFix?: boolean;
  /** How many characters it may have. */
  limit?: number;
}

/** A proved finding as a comment on its lines. */
export function renderInline(finding: ReviewFinding): string {
  return defuse(describeProved(finding, { isInline: true, withTest: true }));
}

/** The body of a review. A clean one is two lines. Mask secrets in the result first. */
export function renderReview(result: Result, review: Review, delivery: Delivery, layout: ReviewLayout = {}): string {
  const { inline = [], movedTo, canFix, limit } = layout;
  const { findings, earlier, checks } = review;
  const proved = findings.filter(({ proof }) => proof);
  const unproved = findings.filter(({ proof }) => !proof);
  const inSummary = proved.filter((finding) => !inline.includes(finding));
  const isOpen = proved.length > 0 || earlier.some(({ state }) => state === "open");
  const isDoubtful =
    unproved.length > 0 ||
    checks.some(({ status, isOld, isUnloaded }) => isUnloaded || (status === "failed" && !isOld));
  const icon = isOpen ? "❌" : result.conclusion !== "reviewed" ? "⏸️" : isDoubtful ? "⚠️" : "✅";
  const states = { fixed: "✅ Fixed", open: "❌ Still failing", unclear: "⚠️ Its test no longer runs" };
  const { spend, ms } = result;

  const render = (room: Room): string =>
    blocks(
      [
        `${icon} **${summarizeReview(review)}**`,
        describeChecks(review, code),
        ...describeUnread(review, (paths) => firstFew(paths, 8 * room, (path) => code(path)).join(", ")),
      ].join(" "),
      result.reason && `⚠️ ${sentence(result.reason)}`,
      movedTo && `⚠️ The pull request has moved on to ${movedTo.slice(0, 7)}, which this review has not read.`,
      !result.sandboxed && `⚠️ ${NO_SANDBOX}`,
      bullets(firstFew(earlier, 30 * room, (one) => `${states[one.state]}: ${plain(one.title)} (${code(one.path)})`)),
      // A test is shown whole or not at all, so the last ones give way when the body is too long.
      ...inSummary.map((one, index) =>
        describeProved(one, { isInline: false, withTest: index < Math.floor(inSummary.length * room) }),
      ),
      unproved.length > 0 &&
        folded(
          `${formatCounted(unproved.length, "unproved finding")}, which may be wrong`,
          blocks(
            ...unproved.flatMap((one) => [
              heading(one),
              prose(printable(one.body)),
              `Unproved: ${sentence(one.whyUnproved ?? "")}`,
            ]),
          ),
        ),
      ...firstFew(
        checks.filter(({ status, isOld, output }) => status === "failed" && !isOld && output),
        3 * room,
        ({ name, output }) =>
          folded("A failed check", blocks(code(name), fence(printable(output.slice(0, 3000 * room))))),
      ),
      refusals(result.refusals, undefined, room) &&
        folded("Refused by the policy", refusals(result.refusals, undefined, room)),
      result.notices.length > 0 &&
        folded("Notices", bullets(firstFew([...new Set(result.notices)], 16 * room, sentence))),
      canFix && proved.length > 0 && `Comment ${code(delivery.phrase ?? "/errand")} to have errand fix what it proved.`,
      [
        spend.requests > 0 ? `${describeCost(spend.cost)} · ${describeTokens(spend)}` : "No tokens were spent",
        formatDuration(ms),
        ...(delivery.runUrl ? [link("Run log", delivery.runUrl)] : []),
      ].join(" · "),
    );
  return fit(render, limit);
}

/** One plain sentence. `now` names what was reviewed. */
export function summarizeReview(review: Review, now = review.commit.slice(0, 7)): string {
  const { findings, earlier, since, files, unread } = review;
  const proved = findings.filter(({ proof }) => proof).length;
  const then = since?.slice(0, 7);
  if (then && files === 0)
    return then === now ? `errand has reviewed ${now} already.` : `${now} has nothing new to read since ${then}.`;
  if (proved === 0 && files > 0 && unread.length === files) return `errand did not finish reviewing ${now}.`;
  const bug = earlier.length > 0 ? "new bug" : "bug";
  const found =
    proved > 0 ? `proved ${formatCounted(proved, bug)}` : `${findings.length > 0 ? "proved" : "found"} no ${bug}`;
  return `errand ${found} in ${then ? `the changes from ${then} to ${now}` : now}.`;
}

export function describeChecks({ checks, leftToCi, since, files }: Review, quote: (name: string) => string): string {
  if (checks.length === 0) return since && files === 0 ? "" : "No check ran.";
  const others = checks.filter(({ status }) => status !== "passed");
  const parts = [
    `${checks.length - others.length} of ${formatCounted(checks.length + leftToCi, "check")} passed`,
    ...firstFew(
      others,
      8,
      ({ name, status, isOld, isUnloaded }) =>
        `${quote(name)} ${isOld ? "fails on the base too" : CHECK_STATUSES[status].name}${isUnloaded ? ", and none of its tests loads" : ""}`,
    ),
    ...(leftToCi > 0 ? [`${leftToCi} left to CI`] : []),
  ];
  return `${parts.join("; ")}.`;
}

/** What was not looked at, in one sentence for each reason. */
export function describeUnread({ unread, skipped }: Review, list: (paths: string[]) => string): string[] {
  const groups = Object.entries(SKIP_REASONS).map(([key, name]) => ({
    label: `Left out (${name})`,
    paths: skipped.filter(({ reason }) => reason === key).map(({ path }) => path),
  }));
  return [{ label: "Not read to the end", paths: unread }, ...groups]
    .filter(({ paths }) => paths.length > 0)
    .map(({ label, paths }) => `${label}: ${list(paths)}.`);
}

export function describeEvidence({ passesOnBase, isOld, suggestion }: NonNullable<ReviewFinding["proof"]>): string {
  const passes = [passesOnBase && "on the base", suggestion !== undefined && "with the suggestion"].filter(Boolean);
  return `This test fails here${isOld ? " as it does on the base" : ""}, and passes ${passes.join(" and ")}`;
}

export function linesOf({ line, endLine }: ReviewFinding): string {
  return endLine > line ? `${line}-${endLine}` : String(line);
}

function heading(finding: ReviewFinding): string {
  return `**${plain(finding.title)}** (${code(`${finding.path}:${linesOf(finding)}`)})`;
}

function describeProved(
  finding: ReviewFinding,
  { isInline, withTest }: { isInline: boolean; withTest: boolean },
): string {
  const { title, body, proof } = finding;
  if (!proof) return "";
  const { suggestion, test, output } = proof;
  const evidence = blocks(testListing(test), "Output:", fence(printable(output)));
  return blocks(
    isInline ? `**${plain(title)}**` : heading(finding),
    prose(printable(body)),
    suggestion !== undefined && describeSuggestion(finding, suggestion, isInline),
    withTest ? folded(describeEvidence(proof), evidence) : "Its test does not fit here. The run's transcript has it.",
  );
}

/** One click commits a suggestion block, so only text that a comment shows unaltered gets one. */
function describeSuggestion(finding: ReviewFinding, text: string, isInline: boolean): string {
  const isExact = defuse(visible(text)) === text && text.trimEnd() === text;
  const label = `Suggested for ${finding.endLine > finding.line ? "lines" : "line"} ${linesOf(finding)}:`;
  const block = fence(visible(text));
  return blocks(
    label,
    isInline && isExact ? block.replace("text\n", "suggestion\n").replace(/\n\n(?=`+$)/, "\n") : block,
  );
}
