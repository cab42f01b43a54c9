import type { Result } from "../run/types.ts";
import { blocks, BODY_LIMIT, fit } from "./markdown/layout.ts";
import { account } from "./sections/account.ts";
import { details } from "./sections/details.ts";
import { headline } from "./sections/headline.ts";
import { usage } from "./sections/usage.ts";
import { head } from "./text.ts";
import { titleOf } from "./title.ts";
import type { Delivery } from "./types.ts";

const TITLE_LIMIT = 120;
const TEMPLATE_LIMIT = 20_000;

/** `closes` is the one issue that merging may close. `template` is the repository's own, and is left for people. */
export function renderPullRequest(
  outcome: Result,
  delivery: Delivery,
  { closes, template = "" }: { closes?: number; template?: string } = {},
): { title: string; body: string } {
  const form = head(template, TEMPLATE_LIMIT).trim();
  // The template comes last, so that nothing it leaves open can swallow the report.
  const ending = blocks(closes !== undefined && `Closes #${closes}`, form && "---", form);
  // The reader is already on the pull request, so the headline points nowhere.
  const report = fit(
    (room) =>
      blocks(
        headline(outcome, delivery, room, { located: false }),
        account(outcome, room, { titled: false }),
        details(outcome, delivery, room),
        usage(outcome.spend, outcome.ms, delivery.runUrl, room),
      ),
    BODY_LIMIT - ending.length - 2,
  );
  return { title: titleOf(outcome, TITLE_LIMIT), body: blocks(report, ending) };
}
