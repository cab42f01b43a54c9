import type { Result } from "../run/types.ts";
import { defuse } from "./defuse.ts";
import { blocks, fit } from "./markdown/layout.ts";
import { prose } from "./markdown/prose.ts";
import { account } from "./sections/account.ts";
import { details } from "./sections/details.ts";
import { headline } from "./sections/headline.ts";
import { usage } from "./sections/usage.ts";
import { head } from "./text.ts";
import { renderTriage } from "./triage.ts";
import type { Delivery } from "./types.ts";

/** The run's final comment. Mask secrets in the outcome first: once escaped or cut, they are no longer recognised. */
export function renderComment(outcome: Result, delivery: Delivery): string {
  if (outcome.triage && outcome.conclusion !== "error") return renderTriage(outcome, outcome.triage, delivery);
  return fit((room) =>
    blocks(
      headline(outcome, delivery, room),
      account(outcome, room),
      details(outcome, delivery, room),
      usage(outcome.spend, outcome.ms, delivery.runUrl, room),
    ),
  );
}

/** The answer in a review thread: what the model says it did, and what errand pushed. */
export function renderThreadReply(
  { change, threads }: Result,
  { commit }: Delivery,
  { id, path }: { id: number; path: string },
): string {
  const said = threads?.find((thread) => thread.id === id)?.reply ?? "";
  const isChanged = change?.files.some((file) => file.path === path || file.from === path);
  const fact = commit
    ? `errand pushed ${commit}, which ${isChanged ? "changes" : "does not change"} this file.`
    : "errand pushed no commit.";
  return defuse(blocks(prose(head(said, 4000)) || "The model gave no answer to this comment.", `<sub>${fact}</sub>`));
}
