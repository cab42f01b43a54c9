import { ModelError } from "../models/error.ts";
import type { Message } from "../models/types.ts";
import { clip } from "../text.ts";
import type { PlanItem } from "../tools/types.ts";
import { BYTES_PER_TOKEN, Context } from "./context.ts";
import { Halt } from "./halt.ts";
import { requestReply, type Step } from "./request.ts";

/** Past this, prices step up and recall falls off, however large the window is. */
const MAX_TOKENS = 200_000;

const SUMMARISER =
  "You are partway through a coding task, and your context is about to be cleared. From the log of your work, " +
  "write the notes that you need to go on: what you learned (exact paths, names and errors), what you changed, " +
  "what failed, and what is left. Be brief. The task and the diff are kept for you.";

export function isFull(context: Context, window = Infinity): boolean {
  const room = Math.min(0.75 * window, MAX_TOKENS);
  // A context that opened nearly full would otherwise be compacted at every step, to no gain.
  return context.size.likely > room && context.growth > 0.2 * room;
}

/** Characters that take up this share of the window. */
function share(window: number | undefined, fraction: number): number {
  return Math.floor(Math.min(window ?? Infinity, MAX_TOKENS / 2) * fraction * BYTES_PER_TOKEN);
}

/**
 * The model's own notes on a history. It reads a plain log rather than the history itself, which may no longer fit
 * and whose reasoning must not be quoted.
 */
export async function summarize(step: Step, asked: string[], log: string, window: number | undefined): Promise<string> {
  const task = asked.join("\n\n");
  const room = Math.max(share(window, 0.1), share(window, 0.7) - task.length);
  const text = `# Task\n${task}\n\n# Log\n${clip(log, room, 0.25)}\n\nWrite your notes now.`;
  const context = new Context(SUMMARISER, [], [{ role: "user", text }]);
  const output = Math.min(step.model.maxOutput, Math.ceil(share(window, 0.1) / BYTES_PER_TOKEN));
  try {
    const reply = await requestReply(
      { ...step, emit: (event) => event.type !== "text" && step.emit(event) },
      context,
      output,
    );
    return clip(reply.message.text.trim(), share(window, 0.1));
  } catch (error) {
    // The latest steps and the diff are enough to go on with.
    if (error instanceof ModelError && error.failure.action === "compact") return "";
    if (error instanceof Halt && error.stop.kind === "limit" && error.stop.limit === "cost") return "";
    throw error;
  }
}

export function logOf(messages: readonly Message[]): string {
  return messages
    .map((message) => {
      if (message.role === "user") return `Message: ${clip(message.text, 2000)}`;
      if (message.role === "tool") return `Result: ${clip(message.text, 1500)}`;
      const calls = message.calls.map(({ name, args }) => `You called ${name} ${clip(JSON.stringify(args), 600)}`);
      return [message.text && `You said: ${message.text}`, ...calls].filter(Boolean).join("\n");
    })
    .join("\n");
}

export interface Handoff {
  asked: string[];
  notes: string;
  plan: PlanItem[];
  diff: string;
  log: string;
}

/** The first message of a fresh context. */
export function openingOf({ asked, notes, plan, diff, log }: Handoff, window: number | undefined): string {
  const sections = [
    ["Notes on the work so far", notes],
    ["Plan", plan.map(({ text, done }) => `[${done ? "x" : " "}] ${text}`).join("\n")],
    ["Changes so far, already in the files", clip(diff, share(window, 0.12))],
    ["Latest steps", clip(log, Math.min(6000, share(window, 0.1)), 0)],
  ];
  const filled = sections.filter(([, body]) => body).map(([title, body]) => `# ${title}\n${body}`);
  return [...asked, ...filled].join("\n\n");
}
