import { createInterface } from "node:readline";
import { EXIT } from "../cli/exit-codes.ts";
import { inert, painter } from "../cli/terminal/style.ts";
import type { Answer } from "../../policy/types.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { interrupted } from "../conversation/shutdown.ts";
import type { ConversationEvent } from "../conversation/types.ts";
import { Narrator, joined } from "./narrator.ts";
import { ANSWER_KEYS, CHOICES, enter } from "./requests.ts";

const ANSWER_WORDS = new Map<string, Answer>([
  ...ANSWER_KEYS,
  ...[...ANSWER_KEYS.values()].map((answer) => [answer, answer] as const),
  ["yes", "allow"],
  ["no", "deny"],
]);

/** One message a line. At the end of the input it finishes every turn, and exits as the last one would in `run`. */
export async function chatInLines(conversation: Conversation, history: ConversationEvent[]): Promise<void> {
  const { stdin, stdout } = process;
  const { questions, journal } = conversation;
  const isTyped = stdin.isTTY && stdout.isTTY;
  const paint = painter(stdout);
  const narrator = new Narrator(paint);
  const input = createInterface({ input: stdin, output: isTyped ? stdout : undefined, crlfDelay: Infinity });
  const lines: string[] = [];
  let hasEnded = false;
  let hasQuit = false;
  let wake = (): void => {};

  function show(text: string): void {
    const erase = isTyped && process.env.TERM !== "dumb" ? "\r\x1b[K" : "";
    stdout.write(`${erase}${inert(text)}\n`);
    if (isTyped && !hasEnded && (input.line || !conversation.isBusy || questions.open)) input.prompt(true);
  }
  function quit(): void {
    hasQuit = true;
    conversation.cancel();
    input.close();
    wake();
  }
  function tell(event: ConversationEvent, isLive: boolean): void {
    const told = narrator.tell(event);
    // The terminal has echoed the message already.
    if (told.length > 0 && !(isLive && isTyped && event.type === "turn_start")) show(told.map(joined).join("\n"));
  }

  for (const event of isTyped ? history : journal.unsaved.map((one) => one.event)) tell(event, false);
  journal.listen((event) => {
    tell(event, true);
    if (event.type === "turn_end" && !isTyped)
      process.exitCode = EXIT[event.applied?.problem ? "not_applied" : event.conclusion];
    if (event.type !== "permission_request") return;
    if (hasEnded) queueMicrotask(() => questions.answer(event.id, "lapsed"));
    else show(`${paint(["bold", "yellow"], `Allow this ${event.question.kind}?`)} ${CHOICES}`);
  });

  // Only a line that comes after a question can answer it.
  input.on("line", (line) => {
    const word = line.trim().toLowerCase();
    const answer = ANSWER_WORDS.get(word);
    if (questions.open && answer) questions.answer(questions.open.id, answer);
    else if (word === "/cancel" || (isTyped && word.startsWith("/"))) enter(line, conversation, { paint, show, quit });
    else lines.push(line.replace(/^\ufeff/, ""));
    wake();
  });
  input.on("close", () => {
    hasEnded = true;
    if (isTyped) stdout.write("\n");
    if (questions.open) questions.answer(questions.open.id, "lapsed");
    wake();
  });
  input.on("SIGINT", () => (conversation.isBusy ? conversation.cancel() : quit()));
  void interrupted().then(quit);

  input.setPrompt(paint("cyan", "❯ "));
  while (!hasQuit && !(hasEnded && lines.length === 0)) {
    const line = lines.shift();
    if (line === undefined) {
      if (isTyped) input.prompt(true);
      await new Promise<void>((resolve) => (wake = resolve));
    } else {
      if (!enter(line, conversation, { paint, show, quit }) && !isTyped) process.exitCode = EXIT.error;
      await conversation.idle();
    }
  }
  await conversation.idle();
}
