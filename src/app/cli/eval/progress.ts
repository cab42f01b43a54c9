import { formatDuration, oneLine } from "../../../report/text.ts";
import type { Tone } from "../../../report/wording.ts";
import type { Redactor } from "../../../secrets/redactor.ts";
import { spinnerAt, TONES } from "../run/activity.ts";
import { painter, Screen } from "../terminal/output.ts";

/** On standard error: a line for each commit and attempt, and in a terminal a live one for what is under way. */
export class Progress {
  readonly #screen = new Screen(process.stderr);
  readonly #paint = painter(process.stderr);
  readonly #redactor: Redactor;
  readonly #quiet: boolean;
  #status: string[] = [];

  constructor(redactor: Redactor, quiet: boolean) {
    this.#redactor = redactor;
    this.#quiet = quiet;
    if (!quiet) this.#screen.keep(() => [this.#liveRow()]);
  }

  show(...status: string[]): void {
    this.#status = status;
  }

  say(tone: Tone, text: string, indent = ""): void {
    const { mark, style } = TONES[tone];
    if (!this.#quiet) this.#screen.print(indent + this.#paint(style, `${mark} ${this.#brief(text, 500)}`));
  }

  close(): void {
    this.#screen.keep();
  }

  #liveRow(): string {
    const elapsed = performance.now();
    const parts = [formatDuration(Math.max(10, Math.floor(elapsed / 1000)) * 1000), ...this.#status];
    return this.#paint(
      "cyan",
      `${spinnerAt(elapsed)} ${this.#brief(parts.slice(elapsed < 10_000 ? 1 : 0).join(" · "), 200)}`,
    );
  }

  #brief(text: string, limit: number): string {
    return oneLine(this.#redactor.redact(text), limit);
  }
}
