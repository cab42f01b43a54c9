import type { Result } from "../../run/types.ts";
import type { PlanItem } from "../../tools/types.ts";
import { formatCounted } from "../format.ts";
import { blocks, quote, type Room } from "../markdown/layout.ts";
import { prose } from "../markdown/prose.ts";
import { head } from "../text.ts";
import { wordsOf } from "../title.ts";
import { planList } from "./plan.ts";

/** All that the model says, in one labelled quotation. errand's own words are never quoted. */
export function account(outcome: Result, room: Room, { titled }: { titled: boolean }): string {
  // An answer is the whole result, while a summary only introduces a change.
  const limit = (outcome.conclusion === "no_change" ? 40_000 : 12_000) * room;
  const text = titled ? wordsOf(outcome) : outcome.summary;
  const kept = head(text, limit);
  const words = prose(kept);
  return blocks(
    words && blocks("**The model says**", quote(words)),
    text.length > limit &&
      `*Cut short: the transcript has the other ${formatCounted(text.length - kept.length, "character")}.*`,
    unfinished(outcome.conclusion === "partial" ? outcome.plan : [], room),
  );
}

/** The first account in a text that errand wrote, as it stands there. */
export function accountIn(report: string): string | undefined {
  const found = /^\*\*The model says\*\*\n\n>.*(\n>.*)*/m.exec(report.replaceAll("\r\n", "\n"))?.[0];
  return found && head(found, 15_000);
}

function unfinished(plan: PlanItem[], room: Room): string {
  return plan.length > 0 ? blocks("**Done and left, by the model's plan**", planList(plan, room)) : "";
}
