import type { Result } from "../run/types.ts";
import { blocks, BODY_LIMIT, fit } from "./markdown/layout.ts";
import { account, accountIn } from "./sections/account.ts";
import { details } from "./sections/details.ts";
import { headline } from "./sections/headline.ts";
import { usage } from "./sections/usage.ts";
import { head } from "./text.ts";
import { titleOf } from "./title.ts";
import type { Delivery } from "./types.ts";

const TITLE_LIMIT = 120;
const TEMPLATE_LIMIT = 20_000;

/** `closes` is the issue that was asked about, which merging closes only if the proof has earned that.
 * `template` is the repository's own, and is left for people.
 * `earlier` is its description so far, whose account a follow-up keeps unless it gives another. */
export function renderPullRequest(
  outcome: Result,
  delivery: Delivery,
  { closes, template = "", earlier }: { closes?: number; template?: string; earlier?: string } = {},
): { title: string; body: string } {
  const { title = outcome.title, body } = outcome.description ?? {};
  const whole = { ...outcome, title, summary: body ?? outcome.summary };
  const kept = outcome.description && !body ? accountIn(earlier ?? "") : undefined;
  const form = head(template, TEMPLATE_LIMIT).trim();
  // The template comes last, so that nothing it leaves open can swallow the report.
  const verb = outcome.conclusion === "verified" && outcome.proof?.closesIssue ? "Closes" : "Refers to";
  const ending = blocks(closes !== undefined && `${verb} #${closes}`, form && "---", form);
  // The reader is already on the pull request, so the headline points nowhere.
  const report = fit(
    (room) =>
      blocks(
        headline(outcome, delivery, room, { located: false }),
        kept ?? account(whole, room, { titled: false }),
        details(outcome, delivery, room),
        usage(outcome.spend, outcome.ms, delivery.runUrl, room),
      ),
    BODY_LIMIT - ending.length - 2,
  );
  return { title: titleOf(whole, TITLE_LIMIT), body: blocks(report, ending) };
}
