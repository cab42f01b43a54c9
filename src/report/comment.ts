import type { Result } from "../run/types.ts";
import { defuse } from "./defuse.ts";
import { prose } from "./markdown/prose.ts";
import { blocks, fit } from "./markdown/syntax.ts";
import { details } from "./sections/details.ts";
import { account, headline, usage } from "./sections/overview.ts";
import { head } from "./text.ts";
import { renderTriage } from "./triage.ts";
import type { Delivery } from "./types.ts";

/** The run's final comment. Mask secrets in the result first: once escaped or cut, they are no longer recognised. */
export function renderComment(result: Result, delivery: Delivery): string {
  if (result.triage && result.conclusion !== "error") return renderTriage(result, result.triage, delivery);
  return fit((room) =>
    blocks(
      headline(result, delivery, room),
      account(result, room),
      details(result, delivery, room),
      usage(result.spend, result.ms, delivery.runUrl, room),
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
