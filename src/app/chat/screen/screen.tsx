import { basename } from "node:path";
import { Box, render, Text, useStdout } from "ink";
import { type ReactNode, useEffect, useReducer } from "react";
import type { Objection } from "../../../policy/types.ts";
import { formatCounted, oneLine, visible } from "../../../report/text.ts";
import { describeCost } from "../../../report/wording.ts";
import { formatCount } from "../../../text.ts";
import { spinnerAt } from "../../cli/run/activity.ts";
import { interrupted } from "../../cli/terminal/input.ts";
import { painter } from "../../cli/terminal/output.ts";
import type { AppContext } from "../../conversation/context.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { ConversationEvent } from "../../conversation/types.ts";
import { CHOICES } from "../commands.ts";
import { plainLines } from "../event-formatter.ts";
import { readKeys } from "./keys.ts";
import { rowsOf } from "./rows.ts";
import { firstCharacter, ScreenState } from "./state.ts";

/** The alternate screen, and bracketed paste so that a pasted line break does not send the message. */
const ENTER = "\x1b[?1049h\x1b[H\x1b[?2004h";
const LEAVE = "\x1b[?2004l\x1b[?1049l";
const FRAME_MS = 100;
const MAX_PANEL_ROWS = 6;
/** The header, the status line and the box's two borders. */
const FIXED_ROWS = 4;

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

function App({ state, header }: { state: ScreenState; header: string }): ReactNode {
  const { stdout } = useStdout();
  const { conversation, scrollback, formatter } = state;
  useRedraws(state, stdout);

  // Ink clears the whole terminal for each frame that fills its last row.
  const [columns, height] = [stdout.columns || 80, Math.max(FIXED_ROWS + 2, (stdout.rows || 24) - 1)];
  const room = Math.max(1, Math.min(MAX_PANEL_ROWS, Math.floor((height - FIXED_ROWS) / 3)));
  const question = conversation.questions.open?.question;
  const box = question ? questionRows(state, question, columns - 4, room) : draftRows(state, columns - 4, room);
  const plan = planRows(state, room);
  const free = Math.max(0, height - FIXED_ROWS - box.length - plan.length);

  return (
    <Box flexDirection="column" width={columns} height={height} overflow="hidden">
      <Rows rows={[header]} />
      <Box flexDirection="column" flexGrow={1}>
        <Rows rows={scrollback.view(columns, free, formatter.unfinished)} />
      </Box>
      <Rows rows={plan} />
      <Box flexDirection="column" borderStyle="round" borderColor={question ? "yellow" : "gray"} paddingX={1}>
        <Rows rows={box} />
      </Box>
      <Box justifyContent="space-between" columnGap={2} paddingX={1} height={1}>
        <Rows rows={[activity(state)]} />
        <Box flexShrink={0}>
          <Text dimColor>{spending(state)}</Text>
        </Box>
      </Box>
    </Box>
  );
}

function Rows({ rows }: { rows: string[] }): ReactNode {
  return rows.map((row, index) => (
    <Text key={index} wrap="truncate">
      {row || " "}
    </Text>
  ));
}

/** Draws soon after a change, however many come at once, and steadily while a turn runs. */
function useRedraws(state: ScreenState, stdout: NodeJS.WriteStream): void {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    let pending: NodeJS.Timeout | undefined;
    const draw = (): void => {
      pending = undefined;
      redraw();
    };
    state.onChange = () => void (pending ??= setTimeout(draw, 10));
    const spin = setInterval(() => state.conversation.isBusy && redraw(), FRAME_MS);
    stdout.on("resize", redraw);
    return () => {
      state.onChange = () => {};
      clearTimeout(pending);
      clearInterval(spin);
      stdout.off("resize", redraw);
    };
  }, [state, stdout]);
}

function draftRows({ draft, paint }: ScreenState, columns: number, room: number): string[] {
  // Only the part near the cursor can be in view.
  const [before, after] = [draft.before.slice(-columns * room), draft.after.slice(0, columns * room)];
  const under = firstCharacter(after).replace(/^\n/, "");
  const cursor = `\x1b[7m${under || " "}\x1b[27m`;
  const rest = draft.text ? after.slice(under.length) : paint("dim", "Say what to do, or /help");
  const wrapped = (text: string): string[] => plainLines(text).flatMap((line) => rowsOf(line, columns - 2));
  const first = Math.max(0, wrapped(before + cursor).length - room);
  return wrapped(before + cursor + rest)
    .slice(first, first + room)
    .map((row, index) => `${index === 0 ? paint("cyan", "❯") : " "} ${row}`);
}

function questionRows({ paint }: ScreenState, { kind, subject }: Objection, columns: number, room: number): string[] {
  const rows = plainLines(visible(subject)).flatMap((line) => rowsOf(line, columns));
  const shown = rows.length <= room ? rows : rows.slice(0, room - 1);
  const more = formatCounted(rows.length - shown.length, "more row");
  return [
    paint(["bold", "yellow"], `Allow this ${kind}?`),
    ...shown,
    ...(shown.length < rows.length ? [paint("yellow", `… and ${more}: all of it is above (PgUp)`)] : []),
    ...rowsOf({ gutter: "", text: paint("bold", CHOICES) }, columns),
  ];
}

/** A long plan shows from just before its first open item. */
function planRows({ plan, paint }: ScreenState, room: number): string[] {
  const next = plan.findIndex(({ done }) => !done);
  if (plan.length === 0) return [];
  const first = Math.max(0, Math.min(next < 0 ? Infinity : next - 1, plan.length - (room - 1)));
  const items = plan.map(({ text, done }, index) =>
    done
      ? paint("dim", ` ✓ ${oneLine(text, 200)}`)
      : ` ${index === next ? paint("cyan", "▸") : "·"} ${oneLine(text, 200)}`,
  );
  const title = ` Plan ${plan.filter(({ done }) => done).length}/${plan.length}`;
  return [paint("bold", title), ...items.slice(first, first + room - 1)];
}

function activity({ conversation, scrollback, paint, status, turnStartedAt, askedAt }: ScreenState): string {
  const seconds = (since: number): number => Math.floor((Date.now() - since) / 1000);
  if (conversation.questions.open)
    return paint("yellow", `Denied in ${Math.max(0, 60 - seconds(askedAt))}s · Esc stops the turn`);
  if (scrollback.isScrolled) return paint("yellow", "Scrolled up · PgDn goes back");
  if (!conversation.isBusy) return paint("dim", "Enter sends · PgUp scrolls · Ctrl-D quits");
  const waiting = conversation.waiting > 0 ? ` · ${conversation.waiting} waiting` : "";
  return `${paint("cyan", `${spinnerAt(Date.now())} ${status} ${seconds(turnStartedAt)}s`)}${paint("dim", `${waiting} · Esc stops`)}`;
}

function spending({ conversation }: ScreenState): string {
  const { input, output, cost } = conversation.progress.spent;
  return `${formatCount(input)} in, ${formatCount(output)} out · ${describeCost(cost)}`;
}
