import { PassThrough } from "node:stream";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { readKeys } from "../../../src/app/chat/screen/keys.ts";
import { rowsOf } from "../../../src/app/chat/screen/rows.ts";
import { ScreenState } from "../../../src/app/chat/screen/state.ts";
import { EventLog } from "../../../src/app/conversation/event-log.ts";
import { Questions } from "../../../src/app/conversation/questions.ts";
import { createRedactor } from "../../../src/secrets/redactor.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

function openScreen() {
  const eventLog = new EventLog(0, async () => []);
  const questions = new Questions(createRedactor([]), (event) => eventLog.add(event));
  const conversation = { eventLog, questions, send: vi.fn(), cancel: vi.fn() };
  const state = new ScreenState(conversation, [], (_, text) => text, vi.fn());
  const stdin = Object.assign(new PassThrough(), { setRawMode: () => stdin });
  readKeys(stdin, (key) => state.press(key));
  return {
    ...conversation,
    draft: state.draft,
    ask: () => questions.approve({ kind: "command", subject: "touch a", reason: "" }, new AbortController().signal),
    /** Each piece arrives by itself, a tenth of a second after the last. */
    type(...pieces) {
      for (const piece of pieces) {
        vi.advanceTimersByTime(100);
        stdin.emit("data", Buffer.from(piece));
      }
    },
  };
}

test.each([
  ["Delete takes the next character", ["abc", "\x1b[D", "\x1b[D", "\x1b[3~"], "ac"],
  ["keys that arrive together each count", ["one two\x17thre\x7f\x7fn\x01>"], ">one thn"],
  ["a key with no meaning types nothing", ["a", "\x1b[27;2;13~", "\x1b[25;5~", "\x1b[13;2u", "\x1bx", "1"], "a1"],
  ["Alt-Enter and a backslash begin a line", ["a", "\x1b\r", "b\\\r", "c"], "a\nb\nc"],
  ["a paste is text, wherever it is cut", ["\x1b[200~a\r", "\n\x1b[31mb\x03\r", "c\x1b[2", "01~", "d"], "a\nb\ncd"],
])("%s", (_, pieces, text) => {
  const { type, draft, send } = openScreen();
  type(...pieces);
  expect(draft.text).toBe(text);
  expect(send).not.toHaveBeenCalled();
});

test("Esc alone stops the turn", async () => {
  const { type, cancel } = openScreen();
  type("\x1b");
  await vi.waitFor(() => expect(cancel).toHaveBeenCalled());
});

test("only a key after a pause answers a question, whenever the typing began", async () => {
  const { type, ask, questions, draft } = openScreen();
  type(..."be");
  const answer = ask();
  type(..."gun anyway");
  vi.advanceTimersByTime(1000);
  type(..."wait, why?");
  vi.advanceTimersByTime(1000);
  type("\x1b[200~y\x1b[201~");
  expect(questions.open).toBeDefined();
  expect(draft.text).toBe("begun anywayy");
  vi.advanceTimersByTime(1000);
  type("n");
  expect(await answer).toBe("deny");
});

test("a line of a minified file is wrapped at once", () => {
  const began = performance.now();
  const rows = rowsOf({ gutter: "", text: `\x1b[32m${"x".repeat(500_000)}\x1b[39m` }, 100);
  expect(rows).toHaveLength(5000);
  expect(performance.now() - began).toBeLessThan(2000);
});
