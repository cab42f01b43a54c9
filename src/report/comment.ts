import type { Result } from "../run/types.ts";
import { blocks, fit } from "./markdown/layout.ts";
import { account } from "./sections/account.ts";
import { details } from "./sections/details.ts";
import { headline } from "./sections/headline.ts";
import { usage } from "./sections/usage.ts";
import type { Delivery } from "./types.ts";

/** The run's final comment. Mask secrets in the outcome first: once escaped or cut, they are no longer recognised. */
export function renderComment(outcome: Result, delivery: Delivery): string {
  return fit((room) =>
    blocks(
      headline(outcome, delivery, room),
      account(outcome, room, { titled: true }),
      details(outcome, delivery, room),
      usage(outcome.spend, outcome.ms, delivery.runUrl, room),
    ),
  );
}
