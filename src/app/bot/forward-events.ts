import { listFindings } from "../../report/findings.ts";
import { formatCounted, oneLine, visible } from "../../report/text.ts";
import { labelOf, TONE_ICONS, describeCost, describeLines, describeTokens, explain } from "../../report/wording.ts";
import type { Result } from "../../run/types.ts";
import { describeEvent } from "../cli/run/activity.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { ANSWERS, ANSWER_LABELS } from "../conversation/questions.ts";
import type { ConversationEvent } from "../conversation/types.ts";
import { MarkdownStream } from "./blocks.ts";
import type { SendQueue } from "./send-queue.ts";
import type { Block } from "./types.ts";

const BATCH_MS = 3000;

export function plain(text: string): Block[] {
  return [{ kind: "plain", text }];
}

/** Sends a conversation's events to its chat as messages. */
export function forwardEvents(conversation: Conversation, sendQueue: SendQueue): void {
  const text = new MarkdownStream();
  let timer: NodeJS.Timeout | undefined;
  let result: Result | undefined;
  let removeButtons = (): void => {};

  function flush({ all }: { all: boolean }): void {
    clearTimeout(timer);
    timer = undefined;
    sendQueue.post(text.take({ all }));
  }

  function onEvent(event: ConversationEvent): void {
    if (event.type === "text") {
      text.add(event.delta);
      timer ??= setTimeout(flush, BATCH_MS, { all: false });
      return;
    }
    if (event.type === "retry" && !event.subagent) text.take({ all: true });
    // A reply ends before its first tool is called.
    if (event.type === "reply" || event.type === "stop") flush({ all: true });
    if (event.type === "outcome") result = event.outcome;
    if (event.type === "permission_answer") removeButtons();
    if (event.type !== "permission_request") return sendQueue.post(noticesOf(event, result).flatMap(plain));
    const { kind, subject, reason } = event.question;
    removeButtons = sendQueue.ask(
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

  for (const { event } of conversation.eventLog.unsaved) onEvent(event);
  conversation.eventLog.listen(onEvent);
}

function noticesOf(event: Exclude<ConversationEvent, { type: "permission_request" }>, result?: Result): string[] {
  switch (event.type) {
    case "queued":
      return ["That waits until this turn ends. /cancel stops both."];
    case "notice":
      return [`${TONE_ICONS.warn} ${event.text}`];
    case "permission_answer":
      return [ANSWER_LABELS[event.answer]];
    case "turn_end": {
      const spending = `${describeTokens(event.spend)} · ${describeCost(event.spend.cost)}`;
      return [[...(result ? describeResult(result) : []), spending].join("\n")];
    }
    case "dropped":
    case "turn_start":
      return [];
    default:
      return describeEvent(event).map(({ mark, text, whole }) => `${mark} ${oneLine(text, whole ? 1000 : 200)}`);
  }
}

function describeResult(result: Result): string[] {
  const { conclusion, proof, change, sandboxed } = result;
  if (conclusion === "no_change") return [];
  const { icon, name } = labelOf(result);
  const findings = (proof ? listFindings(proof) : []).map(({ tone, text, names }) =>
    oneLine(`${TONE_ICONS[tone]} ${text}${names.length > 0 ? ": " : ""}${names.join(", ")}`, 500),
  );
  return [
    `${icon} ${name}. ${explain(result)}`,
    ...findings,
    change?.leftOut.length ? oneLine(`Left out, because they are protected: ${change.leftOut.join(", ")}`, 500) : "",
    sandboxed ? "" : "Commands ran without a sandbox, in the checkout itself.",
    change
      ? `${formatCounted(change.files.length, "file")} changed (${describeLines(change.files)}). /diff sends the patch.`
      : "",
  ].filter(Boolean);
}
