import { describeEvent } from "../cli/run/activity.ts";
import { findingsOf } from "../../report/findings.ts";
import { formatCounted } from "../../report/format.ts";
import { oneLine, visible } from "../../report/text.ts";
import { CONCLUSIONS, TONE_ICONS, describeCost, describeLines, describeTokens, explain } from "../../report/wording.ts";
import type { Result } from "../../run/types.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { ANSWERS, VERDICTS } from "../conversation/questions.ts";
import type { ConversationEvent } from "../conversation/types.ts";
import { MarkdownStream } from "./markdown.ts";
import type { Outbox } from "./outbox.ts";
import type { Block } from "./types.ts";

const GATHER_MS = 3000;

export function plain(text: string): Block[] {
  return [{ kind: "plain", text }];
}

/** Tells a chat what happens in its conversation. */
export function relay(conversation: Conversation, outbox: Outbox): void {
  const text = new MarkdownStream();
  let timer: NodeJS.Timeout | undefined;
  let outcome: Result | undefined;
  let withdraw = (): void => {};

  function flush({ all }: { all: boolean }): void {
    clearTimeout(timer);
    timer = undefined;
    outbox.post(text.take({ all }));
  }

  function hear(event: ConversationEvent): void {
    if (event.type === "text") {
      text.add(event.delta);
      timer ??= setTimeout(flush, GATHER_MS, { all: false });
      return;
    }
    if (event.type === "retry" && !event.subagent) text.take({ all: true });
    // A reply ends before its first tool is called.
    if (event.type === "reply" || event.type === "stop") flush({ all: true });
    if (event.type === "outcome") outcome = event.outcome;
    if (event.type === "permission_answer") withdraw();
    if (event.type !== "permission_request") return outbox.post(noticesOf(event, outcome).flatMap(plain));
    const { kind, subject, reason } = event.question;
    withdraw = outbox.ask(
      [
        ...plain(`Allow this ${kind}? No answer in 60 seconds is a no.`),
        { kind: "code", text: visible(subject) },
        ...plain(reason),
      ],
      ANSWERS.map((answer) => ({
        label: answer.charAt(0).toUpperCase() + answer.slice(1),
        answer,
        data: `${answer}:${event.id}`,
      })),
    );
  }

  for (const { event } of conversation.journal.unsaved) hear(event);
  conversation.journal.listen(hear);
}

function noticesOf(event: Exclude<ConversationEvent, { type: "permission_request" }>, outcome?: Result): string[] {
  switch (event.type) {
    case "queued":
      return ["That waits until this turn ends. /cancel stops both."];
    case "notice":
      return [`${TONE_ICONS.warn} ${event.text}`];
    case "permission_answer":
      return [VERDICTS[event.answer]];
    case "turn_end": {
      const spending = `${describeTokens(event.spend)} · ${describeCost(event.spend.cost)}`;
      return [[...(outcome ? verdictOf(outcome) : []), spending].join("\n")];
    }
    case "dropped":
    case "turn_start":
      return [];
    default:
      return describeEvent(event).map(({ mark, text, whole }) => `${mark} ${oneLine(text, whole ? 1000 : 200)}`);
  }
}

function verdictOf(outcome: Result): string[] {
  const { conclusion, proof, change, sandboxed } = outcome;
  if (conclusion === "no_change") return [];
  const { icon, name } = CONCLUSIONS[conclusion];
  const findings = (proof ? findingsOf(proof) : []).map(({ tone, text, names }) =>
    oneLine(`${TONE_ICONS[tone]} ${text}${names.length > 0 ? ": " : ""}${names.join(", ")}`, 500),
  );
  return [
    `${icon} ${name}. ${explain(outcome)}`,
    ...findings,
    change?.leftOut.length ? oneLine(`Left out, because they are protected: ${change.leftOut.join(", ")}`, 500) : "",
    sandboxed ? "" : "Commands ran without a sandbox, in the checkout itself.",
    change
      ? `${formatCounted(change.files.length, "file")} changed (${describeLines(change.files)}). /diff sends the patch.`
      : "",
  ].filter(Boolean);
}
