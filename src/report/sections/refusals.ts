import type { Objection } from "../../policy/types.ts";
import { distinctRefusals } from "../findings.ts";
import { blocks, bullets, firstFew, type Room } from "../markdown/layout.ts";
import { code, fence } from "../markdown/literal.ts";
import { sentence } from "../markdown/prose.ts";
import { headAndTail, printable, visible } from "../text.ts";
import { DECISIONS } from "../wording.ts";

/** What the policy refused, each with the line that would allow it. `phrase` is absent where nobody can reply. */
export function refusals(all: Objection[], phrase: string | undefined, room: Room): string {
  if (all.length === 0) return "";
  const ordered = distinctRefusals(all);
  const shown = firstFew(ordered, 20 * room, (refusal) => describeRefusal(refusal, room));
  return blocks(
    "**Refused by the policy**",
    bullets(shown),
    phrase !== undefined &&
      ordered[0]?.decision === "ask" &&
      `Comment ${code(`${phrase} allow`)} to go on with what needs approval.`,
  );
}

function describeRefusal({ decision, kind, subject, reason, mend }: Objection, room: Room): string {
  const verdict = DECISIONS[decision];
  // Whoever approves a command must see all of it, with its line breaks.
  const short = subject.length <= 120 && !/[\r\n]/.test(subject);
  return blocks(
    short ? `${code(subject)} ${verdict}. ${sentence(reason)}` : `This ${kind} ${verdict}. ${sentence(reason)}`,
    !short && fence(headAndTail(visible(subject), (decision === "ask" ? 8000 : 600) * room)),
    mend &&
      `The policy line that allows it: ${mend.includes("\n") ? `\n\n${fence(printable(mend.slice(0, 500)), "yaml")}` : code(mend, 500)}`,
  );
}
