import { createInterface } from "node:readline";
import type { Answer } from "../../policy/types.ts";
import type { RunFlags } from "../../run/local.ts";
import { EXIT } from "../cli/exit-codes.ts";
import { interrupted } from "../cli/terminal/input.ts";
import { inert, painter } from "../cli/terminal/output.ts";
import { type AppContext, createAppContext } from "../conversation/context.ts";
import { beginConversation, type Conversation, resumeConversation } from "../conversation/conversation.ts";
import { fromTranscript } from "../conversation/from-transcript.ts";
import type { ConversationEvent } from "../conversation/types.ts";
import { ANSWER_KEYS, CHOICES, handleInput } from "./commands.ts";
import { EventFormatter, lineText } from "./event-formatter.ts";

interface Flags extends RunFlags {
  resume?: string;
  from?: string;
  plain?: boolean;
}

export async function chat(flags: Flags): Promise<void> {
  const { stdin, stdout, env } = process;
  const hasScreen = !flags.plain && stdin.isTTY && stdout.isTTY && env.TERM !== "dumb";
  const [app, screen] = await Promise.all([createAppContext(flags), hasScreen && import("./screen/screen.tsx")]);
  const conversation = await choose(app, flags);
  const { id } = conversation.listing;
  try {
    const earlier = [...(await app.store.eventsAfter(id, 0)), ...conversation.eventLog.unsaved];
    const history = earlier.map(({ event }) => event);
    if (screen) await screen.fullScreenChat(conversation, history, app);
    else await plainChat(conversation, history);
  } finally {
    await conversation.close();
  }
  if (conversation.progress.turns > 0) console.error(`To go on: errand chat --resume ${id}`);
}

async function choose(app: AppContext, { resume, from }: Flags): Promise<Conversation> {
  if (resume !== undefined) return resumeConversation(app, (await app.store.find(resume)).id, true);
  return from === undefined ? beginConversation(app, "chat") : fromTranscript(app, from);
}

const ANSWER_WORDS = new Map<string, Answer>([
  ...ANSWER_KEYS,
  ...[...ANSWER_KEYS.values()].map((answer) => [answer, answer] as const),
  ["yes", "allow"],
  ["no", "deny"],
]);

/** One message a line. At the end of the input it finishes every turn, and exits as the last one would in `run`. */
async function plainChat(conversation: Conversation, history: ConversationEvent[]): Promise<void> {
  const { stdin, stdout } = process;
  const { questions, eventLog } = conversation;
  const isTyped = stdin.isTTY && stdout.isTTY;
  const paint = painter(stdout);
  const formatter = new EventFormatter(paint);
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
  function print(event: ConversationEvent, isLive: boolean): void {
    const formatted = formatter.format(event);
    // The terminal has echoed the message already.
    if (formatted.length > 0 && !(isLive && isTyped && event.type === "turn_start"))
      show(formatted.map(lineText).join("\n"));
  }

  for (const event of isTyped ? history : eventLog.unsaved.map((one) => one.event)) print(event, false);
  eventLog.listen((event) => {
    print(event, true);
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
    else if (word === "/cancel" || (isTyped && word.startsWith("/")))
      handleInput(line, conversation, { paint, show, quit });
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
      if (!handleInput(line, conversation, { paint, show, quit }) && !isTyped) process.exitCode = EXIT.error;
      await conversation.idle();
    }
  }
  await conversation.idle();
}
