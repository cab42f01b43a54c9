import { oneLine, printable, visible } from "../../report/text.ts";
import type { RunEvent } from "../../run/types.ts";
import { describeEvent } from "../cli/run/activity.ts";
import { renderResult } from "../cli/run/result.ts";
import type { Paint } from "../cli/terminal/output.ts";
import { ANSWER_LABELS } from "../conversation/questions.ts";
import type { ConversationEvent } from "../conversation/types.ts";

const OUTPUT_LINES = 3;

/** Both parts may hold errand's own colour codes, and no other escapes. The gutter is repeated on each wrapped row. */
export interface Line {
  gutter: string;
  text: string;
}

export function lineText({ gutter, text }: Line): string {
  return gutter + text;
}

export function plainLines(text: string, gutter = ""): Line[] {
  return text.split("\n").map((line) => ({ gutter, text: line }));
}

/** Formats a conversation's events as lines for a terminal. */
export class EventFormatter {
  readonly #paint: Paint;
  /** The line that the model is still writing. */
  #open = "";
  #ending: Extract<RunEvent, { type: "outcome" }> | undefined;

  constructor(paint: Paint) {
    this.#paint = paint;
  }

  get unfinished(): Line[] {
    return this.#open ? this.#modelText(this.#open) : [];
  }

  format(event: ConversationEvent): Line[] {
    if (event.type === "text") {
      const end = event.delta.lastIndexOf("\n");
      const done = end < 0 ? undefined : this.#open + event.delta.slice(0, end);
      this.#open = (end < 0 ? this.#open : "") + event.delta.slice(end + 1);
      return done === undefined ? [] : this.#modelText(done.replace(/\r$/, ""));
    }
    const lines = this.#linesOf(event);
    if (!["reply", "retry", "stop", "turn_start"].includes(event.type)) return lines;
    const rest = this.unfinished;
    this.#open = "";
    return [...rest, ...lines];
  }

  #linesOf(event: ConversationEvent): Line[] {
    const paint = this.#paint;
    const each = (text: string, style: Parameters<Paint>[0], gutter = ""): Line[] =>
      text.split("\n").map((line) => ({ gutter, text: paint(style, line) }));
    switch (event.type) {
      case "turn_start":
        return [...plainLines(""), ...each(printable(event.text), "bold", paint("cyan", "❯ "))];
      case "queued":
        return each(`Waits its turn: ${oneLine(event.text, 60)}`, "dim");
      case "dropped":
        return each("Dropped a waiting message.", "dim");
      case "notice":
        return each(`! ${printable(event.text)}`, "yellow");
      case "permission_request": {
        // The subject is shown in full, because the person approves exactly this text.
        const bar = paint("yellow", "┃ ");
        return [
          ...each(visible(event.question.subject), "bold", bar),
          ...each(visible(event.question.reason), "dim", bar),
        ];
      }
      case "permission_answer":
        return each(ANSWER_LABELS[event.answer], "dim");
      case "outcome":
        this.#ending = event;
        return [];
      case "turn_end":
        return this.#result(event);
      default:
        return this.#activity(event);
    }
  }

  #activity(event: RunEvent): Line[] {
    const gutter = "subagent" in event && event.subagent ? "  ↳ " : "";
    if (event.type === "tool_result" && event.name === "bash" && !event.refused) {
      const last = printable(event.text.slice(-2000)).trim().split("\n").filter(Boolean).slice(-OUTPUT_LINES);
      return last.map((line) => ({ gutter: `${gutter}  `, text: this.#paint("dim", oneLine(line, 160)) }));
    }
    return describeEvent(event).map(({ mark, style, text, whole }) => ({
      gutter,
      text: this.#paint(style, `${mark} ${oneLine(text, whole ? 2000 : 200)}`),
    }));
  }

  /** Like the end of `errand run`, but with only this turn's spending, and without notices or temporary files. */
  #result({ spend, applied = { isWhole: false } }: Extract<ConversationEvent, { type: "turn_end" }>): Line[] {
    if (!this.#ending) return [];
    const { outcome: whole, diff } = this.#ending;
    this.#ending = undefined;
    const result = {
      ...whole,
      spend: { ...whole.spend, cost: undefined, ...spend, steps: spend.requests },
      change: whole.change && { ...whole.change, patchFile: "the conversation." },
      notices: [],
      transcriptFile: undefined,
    };
    return plainLines(`\n${renderResult({ result, diff, applied }, this.#paint, false)}`);
  }

  /** The bar marks the model's words, so that they cannot pass for errand's. */
  #modelText(text: string): Line[] {
    return plainLines(printable(text), this.#paint("dim", "│ "));
  }
}
