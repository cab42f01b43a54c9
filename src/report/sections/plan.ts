import type { PlanItem } from "../../tools/types.ts";
import { bullets, firstFew, quote, type Room } from "../markdown/layout.ts";
import { plain } from "../markdown/literal.ts";

/** The model's to-do list, quoted like all its words. */
export function planList(plan: PlanItem[], room: Room): string {
  return quote(bullets(firstFew(plan, 30 * room, ({ text, done }) => `[${done ? "x" : " "}] ${plain(text)}`)));
}
