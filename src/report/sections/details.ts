import type { ChangedFile } from "../../git/types.ts";
import type { Objection } from "../../policy/types.ts";
import type { Change, Result } from "../../run/types.ts";
import { firstFew } from "../../text.ts";
import { distinctRefusals, groupFindings } from "../findings.ts";
import { sentence } from "../markdown/prose.ts";
import { blocks, bullets, code, fence, folded, type Room } from "../markdown/syntax.ts";
import { formatCounted, headAndTail, printable, visible } from "../text.ts";
import type { Delivery } from "../types.ts";
import { DECISIONS, describeLines, TONE_ICONS } from "../wording.ts";
import { evidence } from "./evidence.ts";

const FOLD_ABOVE = 8;

/** errand's own findings. */
export function details(result: Result, delivery: Delivery, room: Room, { isFolded = false } = {}): string {
  const notices = [...new Set(result.notices)];
  const phrase = delivery.phrase ?? "/errand";
  const proof = evidence(result, room);
  // A follow-up proves the whole branch again. If that passed, the evidence is folded, so that the reply stands out.
  const isRepeat = result.description && result.conclusion === "verified" && !isFolded;
  return blocks(
    proof && (isRepeat ? folded("<b>Evidence</b>", proof) : blocks("**Evidence**", proof)),
    files(result.change, room, result.description && " in the latest run"),
    refusals(result.refusals, delivery.mode === "pr" ? phrase : undefined, room),
    notices.length > 0 && blocks("**Notices**", bullets(firstFew(notices, 16 * room, sentence))),
    delivery.ciNotice && sentence(delivery.ciNotice),
    delivery.pullRequest &&
      result.conclusion === "partial" &&
      `Comment ${code(`${phrase} continue`)} to go on from here.`,
  );
}

/** For the pull request: what a reviewer must see in a few lines, and all the rest folded beneath. */
export function briefDetails(result: Result, delivery: Delivery, room: Room, footer: string): string {
  const groups = result.proof ? groupFindings(result.proof) : [];
  const lines = firstFew(groups, 6 * room, ({ tone, text, findings }) => {
    const names = firstFew(findings, 3, ({ name }) => code(name, 120)).join(", ");
    return `${TONE_ICONS[tone]} ${sentence(text.split("\n")[0] ?? "")}${names && `: ${names}`}`;
  });
  const notRun = firstFew(result.proof?.leftToCi ?? [], 3, ({ name }) => code(name, 120));
  if (notRun.length > 0) lines.push(`${TONE_ICONS.plain} Left to CI: ${notRun.join(", ")}`);
  // What kept the checks from working, such as a failed set-up, is among the notices.
  if (result.proof?.findings.some(({ rule }) => rule === "obstacle" || rule === "fails_on_both"))
    lines.push(...firstFew([...new Set(result.notices)], 3 * room, (text) => `${TONE_ICONS.plain} ${sentence(text)}`));
  const leftOut = result.change?.leftOut.length ? ["🔒 Edits to protected files were left out."] : [];
  const notices = result.notices.length > 0 && formatCounted(new Set(result.notices).size, "notice");
  const contents = ["Checks", "files", notices, "cost"]
    .filter(Boolean)
    .join(", ")
    .replace(/, (?=cost)/, " and ");
  return blocks(
    bullets([...lines, ...leftOut]),
    delivery.ciNotice && sentence(delivery.ciNotice),
    folded(contents, blocks(details(result, { ...delivery, ciNotice: undefined }, room, { isFolded: true }), footer)),
    "<sub>A model wrote the text above the line, and errand measured what is below it.</sub>",
  );
}

/** The files that changed, and the protected ones that were left out. */
function files(change: Change | undefined, room: Room, when = ""): string {
  if (!change) return "";
  const count = change.files.length;
  const [changed, lines] = [`${formatCounted(count, "file")} changed${when}`, describeLines(change.files)];
  const list = bullets(firstFew(change.files, 200 * room, describeFile));
  return blocks(
    count > FOLD_ABOVE && folded(`<b>${changed}</b> ${lines}`, list),
    count > 0 && count <= FOLD_ABOVE && blocks(`**${changed}**${count > 1 ? ` ${lines}` : ""}`, list),
    change.leftOut.length > 0 &&
      `🔒 **Protected, so left out of the change:** ${firstFew(change.leftOut, 20 * room, code).join(", ")}`,
  );
}

function describeFile(file: ChangedFile): string {
  const name = file.from === undefined ? code(file.path) : `${code(file.from)} → ${code(file.path)}`;
  const status = { added: " (new)", deleted: " (deleted)", modified: "", renamed: "" }[file.status];
  return `${name}${file.added === 0 && file.removed === 0 ? "" : ` ${describeLines([file])}`}${status}`;
}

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
