import { formatDuration } from "../../../report/text.ts";
import { CHECK_STATUSES, type Tone, toneOf, TREES } from "../../../report/wording.ts";
import type { RunEvent } from "../../../run/types.ts";
import type { Style } from "../terminal/output.ts";

interface Line {
  mark: string;
  style: Style;
  /** Untrusted. */
  text: string;
  /** It may take more than one row of the screen. */
  whole?: boolean;
}

export const TONES = {
  good: { mark: "✓", style: "green" },
  warn: { mark: "!", style: "yellow" },
  bad: { mark: "✗", style: "red" },
  plain: { mark: "·", style: "dim" },
} as const satisfies Record<Tone, Pick<Line, "mark" | "style">>;

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

export function spinnerAt(ms: number): string {
  return SPINNER.charAt(Math.floor(ms / 100) % SPINNER.length);
}

/** The lines that an event adds to the terminal. */
export function describeEvent(event: RunEvent): Line[] {
  switch (event.type) {
    case "tool_call":
      return ["todo_write", "finish"].includes(event.call.name)
        ? []
        : [{ mark: "›", style: "blue", text: event.label }];
    case "tool_result": {
      if (!event.isError || event.refused) return [];
      const lines = event.text.trim().split("\n");
      return [{ mark: " ", style: "dim", text: (event.name === "bash" ? lines.at(-1) : lines[0]) ?? "" }];
    }
    case "refusal":
      return [{ ...TONES.warn, text: `Refused. ${event.refusal.reason}`, whole: true }];
    case "plan":
      return event.items.map(({ text, done }) => ({ mark: done ? "[x]" : "[ ]", style: "dim", text }));
    case "still_running":
      return [{ ...TONES.plain, text: `Still running after ${formatDuration(event.seconds * 1000)}: ${event.label}` }];
    case "retry":
      return [{ ...TONES.warn, text: `Retrying in ${formatDuration(event.waitMs)}. ${event.message}`, whole: true }];
    case "context":
      if (event.reason === "start") return [];
      return [{ ...TONES.plain, text: `${event.model} goes on from notes, in a fresh context.` }];
    case "check": {
      const { name, status, ms } = event.result;
      if (status === "not_run") return [];
      const text = `${name} ${CHECK_STATUSES[status].name} ${TREES[event.tree]} (${formatDuration(ms)})`;
      return [{ ...TONES[toneOf(event.tree, event.result)], text, whole: true }];
    }
    default:
      return [];
  }
}
