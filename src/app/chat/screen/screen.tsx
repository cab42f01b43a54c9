import { basename } from "node:path";
import { render } from "ink";
import { painter } from "../../cli/terminal/style.ts";
import { oneLine } from "../../../report/text.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { AppContext } from "../../conversation/context.ts";
import { interrupted } from "../../cli/run/interrupts.ts";
import type { ConversationEvent } from "../../conversation/types.ts";
import { App } from "./app.tsx";
import { readKeys } from "./keys.ts";
import { ScreenState } from "./state.ts";

/** The alternate screen, and bracketed paste so that a pasted line break does not send the message. */
const ENTER = "\x1b[?1049h\x1b[H\x1b[?2004h";
const LEAVE = "\x1b[?2004l\x1b[?1049l";

export async function fullScreenChat(
  conversation: Conversation,
  history: ConversationEvent[],
  app: AppContext,
): Promise<void> {
  const { stdin, stdout } = process;
  const paint = painter(stdout);
  const facts = [basename(app.root), app.model, conversation.listing.id].map((fact) => oneLine(fact, 60)).join(" · ");
  const header = `${paint(["bold", "inverse"], " errand ")} ${app.sandboxed ? "" : paint("yellow", "no sandbox ")}${paint("dim", facts)}`;

  // The turn is stopped and saved first: once raw mode is off, a second Ctrl-C would kill the sandbox with its files.
  const quit = (): void => void conversation.close().finally(() => ink.unmount());
  const state = new ScreenState(conversation, history, paint, quit);
  const leave = (): void => void stdout.write(LEAVE);
  stdout.write(ENTER);
  process.once("exit", leave);
  const stopReading = readKeys(stdin, (key) => state.press(key));
  const ink = render(<App state={state} header={header} />);
  void interrupted(state.show).then(quit);
  try {
    await ink.waitUntilExit();
  } finally {
    stopReading();
    process.off("exit", leave);
    leave();
  }
}
