import type { Objection } from "../../policy/types.ts";
import { blocks, bullets, firstFew, type Room } from "../markdown/layout.ts";
import { code, fence } from "../markdown/literal.ts";
import { sentence } from "../markdown/prose.ts";
import { headAndTail, printable } from "../text.ts";

/** What the policy refused, each with the line that would allow it. `phrase` is absent where nobody can reply. */
export function refusals(all: Objection[], phrase: string | undefined, room: Room): string {
  const distinct = [...new Map(all.map((refusal) => [`${refusal.kind} ${refusal.subject}`, refusal])).values()];
  if (distinct.length === 0) return "";
  // Those that a reply would allow come first, so that they are the last to go unseen.
  const asks = distinct.filter(({ decision }) => decision === "ask");
  const ordered = [...asks, ...distinct.filter(({ decision }) => decision !== "ask")];
  const shown = firstFew(ordered, 20 * room, (refusal) => describeRefusal(refusal, room));
  return blocks(
    "**Refused by the policy**",
    bullets(shown),
    phrase !== undefined && asks.length > 0 && `Comment ${code(`${phrase} allow`)} to go on with what needs approval.`,
  );
}

function describeRefusal({ decision, kind, subject, reason, mend }: Objection, room: Room): string {
  const verdict = decision === "ask" ? "needs approval" : "was denied";
  // Whoever approves a command must see all of it, with its line breaks.
  const short = subject.length <= 120 && !/[\r\n]/.test(subject);
  return blocks(
    short ? `${code(subject)} ${verdict}. ${sentence(reason)}` : `This ${kind} ${verdict}. ${sentence(reason)}`,
    !short && fence(headAndTail(subject, (decision === "ask" ? 8000 : 600) * room)),
    mend &&
      `To allow it: ${mend.includes("\n") ? `\n\n${fence(printable(mend.slice(0, 500)), "yaml")}` : code(mend, 500)}`,
  );
}
