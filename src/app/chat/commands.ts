import { messageOf } from "../../errors.ts";
import type { Answer } from "../../policy/types.ts";
import { visible } from "../../report/text.ts";
import { renderDiff } from "../cli/run/result.ts";
import type { Paint } from "../cli/terminal/output.ts";
import type { Conversation } from "../conversation/conversation.ts";

export const ANSWER_KEYS = new Map<string, Answer>([
  ["y", "allow"],
  ["a", "always"],
  ["n", "deny"],
  ["v", "never"],
]);

export const CHOICES = "[y] allow  [a] always  [n] deny  [v] never";

const HELP = `Anything else goes to the agent. A message during a turn waits for the next.
/diff    the change that is not in the working tree yet
/cancel  stop this turn, keeping what is done
/quit    leave; the conversation is saved`;

interface Terminal {
  paint: Paint;
  show(text: string): void;
  quit(): void;
}

/** Acts on what the person entered: a command, or a message. False when it was refused. */
export function handleInput(typed: string, conversation: Conversation, { paint, show, quit }: Terminal): boolean {
  const fail = (error: unknown): void => show(paint("red", visible(messageOf(error))));
  const showDiff = (patch: Buffer): void =>
    show(patch.length > 0 ? renderDiff(patch.toString(), paint) : "Every change is in the working tree: see git diff.");
  const word = typed.trim().toLowerCase();
  try {
    if (word === "/quit" || word === "/exit") quit();
    else if (word === "/cancel") conversation.cancel();
    else if (word === "/diff") conversation.diff().then(showDiff, fail);
    else if (word === "/help") show(HELP);
    else if (/^\/[a-z]+$/.test(word)) show(`There is no command ${word}. ${HELP}`);
    else if (word) conversation.send(typed);
    return true;
  } catch (error) {
    fail(error);
    return false;
  }
}
