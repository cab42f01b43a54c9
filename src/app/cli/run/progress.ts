import type { Spend } from "../../../agent/types.ts";
import { formatDuration, oneLine, printable, wrap } from "../../../report/text.ts";
import { describeCost, PHASES } from "../../../report/wording.ts";
import type { RunEvent } from "../../../run/types.ts";
import type { Redactor } from "../../../secrets/redactor.ts";
import { formatCount } from "../../../text.ts";
import { painter, Screen } from "../terminal/output.ts";
import { describeEvent, spinnerAt } from "./activity.ts";

/** A run as it happens, on standard error: the model's text, its actions, and a live line with the spending. */
export class Progress {
  readonly #screen = new Screen(process.stderr);
  readonly #paint = painter(process.stderr);
  readonly #redactor: Redactor;
  readonly #quiet: boolean;
  #doing = PHASES.preparing;
  #spend: Spend | undefined;
  /** The line that the model is still writing. */
  #line = "";
  /** Held back while a question is open, so that nothing comes between it and the answer. */
  #held: string[] | undefined;

  constructor(redactor: Redactor, quiet: boolean) {
    this.#redactor = redactor;
    this.#quiet = quiet;
    if (!quiet) this.#screen.keep(() => this.#liveRows());
  }

  /** Whether the model's answer is on the screen already. */
  get isShown(): boolean {
    return this.#screen.isLive && !this.#quiet;
  }

  add(event: RunEvent): void {
    if (this.#quiet) return;
    if (event.type === "usage") this.#spend = event.total;
    else if (event.type === "phase") this.#doing = PHASES[event.phase];
    else if (event.type === "setup_step") this.say(`Setting up: ${this.#brief(event.name, 60)}`);
    else if (event.type === "check_start") this.#doing = `Running ${this.#brief(event.name, 30)}`;
    else if (event.type === "text") this.#stream(event.delta);
    else if (event.type === "reply" && !event.subagent && this.#line) this.#stream("\n");
    else if (event.type === "retry" && !event.subagent) this.#line = "";

    const indent = "subagent" in event && event.subagent ? "  ↳ " : "";
    const width = this.#screen.columns - indent.length - 2;
    for (const { mark, style, text, whole } of describeEvent(event)) {
      const line = this.#brief(text, whole ? 2000 : Math.min(width - mark.length, 200));
      const rows = whole ? wrap(line, width - mark.length) : [line];
      this.#print(`${indent}${this.#paint(style, `${mark} ${rows.join(`\n${indent}  `)}`)}`);
    }
  }

  say(text: string): void {
    this.#print(this.#paint("dim", text));
  }

  /** Shows a question, and nothing after it until the answer settles. */
  async interrupt<T>(question: string, answer: Promise<T>): Promise<T> {
    this.#screen.print(question);
    const held: string[] = (this.#held = []);
    try {
      return await answer;
    } finally {
      this.#held = undefined;
      for (const text of held) this.#print(text);
    }
  }

  close(): void {
    this.#screen.keep();
    if (this.#line) this.#stream("\n");
  }

  #print(text: string): void {
    if (this.#held) this.#held.push(text);
    else this.#screen.print(text);
  }

  #stream(delta: string): void {
    const [first = "", ...more] = delta.split("\n");
    const lines = [this.#line + first, ...more];
    this.#line = lines.pop() ?? "";
    for (const line of lines) this.#print(this.#speech(line).join("\n"));
  }

  /** The bar marks the model's words, so that they cannot pass for errand's. */
  #speech(line: string): string[] {
    const rows = this.#redactor.redact(printable(line)).split("\n");
    return rows.flatMap((row) => wrap(row, this.#screen.columns - 3)).map((row) => `${this.#paint("dim", "│")} ${row}`);
  }

  #liveRows(): string[] {
    const { input = 0, output = 0, cost = undefined } = this.#spend ?? { cost: 0 };
    const elapsed = performance.now();
    const status = [
      this.#held ? "Waiting for you" : this.#doing,
      formatDuration(Math.floor(elapsed / 1000) * 1000).replace(/\.0|m(?=s)/, ""),
      `${formatCount(input)} in, ${formatCount(output)} out`,
      describeCost(cost),
    ];
    const writing = this.#line && !this.#held ? this.#speech(this.#line) : [];
    return [...writing, this.#paint("cyan", `${spinnerAt(elapsed)} ${status.join(" · ")}`)];
  }

  #brief(text: string, limit: number): string {
    return oneLine(this.#redactor.redact(printable(text)), limit);
  }
}
