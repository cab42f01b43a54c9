import type { Result } from "../../run/types.ts";
import { firstFew } from "../../text.ts";
import type { PlanItem } from "../../tools/types.ts";
import { formatCounted } from "../format.ts";
import { blocks, bullets, quote, type Room } from "../markdown/layout.ts";
import { plain } from "../markdown/literal.ts";
import { prose } from "../markdown/prose.ts";
import { head } from "../text.ts";
import { wordsOf } from "../title.ts";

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
