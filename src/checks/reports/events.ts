import { z } from "zod";
import { CUT_SHORT, type Session } from "./types.ts";

const text = z.string().optional();
const status = z.enum(["passed", "failed", "skipped", "not_loaded"]);
const Event = z.object({
  session: z.string(),
  runner: text,
  test: z.object({ name: z.string(), status, file: text, scope: text, message: text, raisedIn: text }).optional(),
  end: z.boolean().optional(),
});

/** Reads the lines of JSON that hooks append to one file: a session's `runner`, each `test`, and its `end`. */
export function readEvents(lines: string[]): Session[] {
  const sessions = new Map<string, Session>();
  for (const line of lines) {
    if (!line) continue;
    const event = parse(line);
    if (event?.runner) sessions.set(event.session, { runner: event.runner, tests: [], complete: false });
    const session = event && sessions.get(event.session);
    // What follows damage cannot be trusted, and throwing on each of a million bad lines would be slow.
    if (!event || !session) return [...sessions.values(), CUT_SHORT];
    if (event.test) session.tests.push(event.test);
    if (event.end) session.complete = true;
  }
  return [...sessions.values()];
}

function parse(line: string): z.infer<typeof Event> | undefined {
  try {
    return Event.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
