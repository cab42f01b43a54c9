import type { Result, Triage } from "../run/types.ts";
import { firstFew } from "../text.ts";
import { sentence } from "./markdown/prose.ts";
import { blocks, bullets, code, fence, fit, folded, type Room } from "./markdown/syntax.ts";
import { testListing } from "./sections/evidence.ts";
import { account, usage } from "./sections/overview.ts";
import { formatCounted, headAndTail, printable } from "./text.ts";
import { wordsOf } from "./title.ts";
import type { Delivery } from "./types.ts";
import { labelOf, NO_SANDBOX } from "./wording.ts";

/** The model's words get this share of the length that they have beside a change. */
const WORDS_SHARE = 0.2;
/** A test of more lines than this is folded. */
const OPEN_LINES = 40;

/** The comment on a triaged issue. Commits and issues are written bare, since every forge links those itself. */
export function renderTriage(result: Result, triage: Triage, delivery: Delivery): string {
  const { reproduction, attempts, duplicates, trigger } = triage;
  const { icon, name } = labelOf(result);
  const place = `${code(triage.branch)} at ${short(triage.commit)}`;
  const isAboutCode = reproduction || result.outcome !== "answer" || attempts.length > 0;
  const remarks = [...(result.reason ? [result.reason] : []), ...delivery.problems, ...result.notices];
  return fit((room) =>
    blocks(
      isAboutCode ? `### ${icon} ${name} on ${place}` : "### 💬 Answer",
      reproduction !== null && describeOrigin(triage),
      !reproduction &&
        result.reason &&
        "errand was stopped before it could tell, so this says nothing about the report.",
      account(result, WORDS_SHARE * room),
      reproduction ? evidence(reproduction, room) : tried(attempts, room),
      duplicates.length > 0 &&
        `This may be the same as ${duplicates.map(({ number, isOpen }) => `#${number}${isOpen ? "" : " (closed)"}`).join(" or ")}.`,
      reproduction !== null &&
        `A maintainer can add the label ${code(trigger.label)} or comment ${code(trigger.phrase)}, and errand will begin a fix from this test.`,
      remarks.length > 0 && folded("For maintainers", blocks(...firstFew(remarks, 8 * room, sentence))),
      !result.sandboxed && `⚠️ ${NO_SANDBOX}`,
      usage(result.spend, result.ms, delivery.runUrl, room),
    ),
  );
}

/** A question or a request that got its labels, with nothing to read. */
export function isOnlyLabelled(result: Result): boolean {
  const { triage, outcome } = result;
  if (!triage || outcome !== "answer" || triage.labels.length === 0) return false;
  return !triage.reproduction && triage.attempts.length + triage.duplicates.length === 0 && !wordsOf(result);
}

function short(commit: string): string {
  return commit.slice(0, 12);
}

function describeOrigin({ commit, bisection }: Triage): string {
  if (!bisection) return "The run ended before errand could try older commits.";
  const { good, between, isRoot, isFinished, subject, date, tried } = bisection;
  const bad = short(bisection.bad);
  const when = date ? ` (${date})` : "";
  if (good && between === 0)
    return `**The first bad commit is** ${bad}${subject ? `, ${code(subject, 120)}` : ""}${when}. The test passes on its parent, and fails on it in the same way.`;
  if (good) {
    const why = isFinished
      ? "On the commits between them that errand tried, it does not load or fails in another way."
      : "The run ended before errand could narrow that down.";
    return `The test passes on ${short(good)} and fails on ${short(bisection.bad)}, ${formatCounted(between + 1, "commit")} later. ${why}`;
  }
  if (isRoot) return `The test fails on the first commit too, so this may never have worked.`;
  const reach = bisection.bad === commit ? "" : `It fails in the same way as far back as ${bad}${when}. `;
  if (!isFinished) return `The search ended before errand found a commit where the test passes. ${reach}`.trim();
  return tried === 0
    ? "No older commit could be tried."
    : `errand found no commit where the test passes. ${reach}On the older commits that errand tried, it does not load or fails in another way.`;
}

function evidence({ test, output }: NonNullable<Triage["reproduction"]>, room: Room): string {
  const listing = testListing(test);
  return blocks(
    "**This test failed twice on a fresh checkout**",
    listing.split("\n").length > OPEN_LINES ? folded("The test", listing) : listing,
    "Output:",
    fence(headAndTail(printable(output), 1500 * room)),
  );
}

function tried(attempts: Triage["attempts"], room: Room): string {
  const lines = new Set(attempts.map(({ command, result }) => `${code(command)}: ${sentence(result)}`));
  return lines.size > 0 ? blocks("**What errand ran**", bullets(firstFew([...lines], 3 * room, String))) : "";
}
