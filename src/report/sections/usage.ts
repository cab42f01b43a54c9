import type { Spend, Tally } from "../../agent/types.ts";
import { firstFew, formatCount } from "../../text.ts";
import { formatCost, formatCounted, formatDuration } from "../format.ts";
import { blocks, bullets, type Room } from "../markdown/layout.ts";
import { code, link } from "../markdown/literal.ts";
import { describeTokens, UNKNOWN_PRICE } from "../wording.ts";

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
