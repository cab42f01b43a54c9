import { stripVTControlCharacters } from "node:util";
import wrapAnsi from "wrap-ansi";
import { wrap } from "../../../report/text.ts";
import type { Line } from "../event-formatter.ts";

/** wrap-ansi keeps colours across rows, but is too slow for every frame, and its time grows faster than a line. */
const MAX_PAINTED = 10_000;

/** The rows that a line takes on a screen of this width. */
export function rowsOf({ gutter, text }: Line, columns: number): string[] {
  const width = Math.max(8, columns - stripVTControlCharacters(gutter).length);
  const spaced = text.replaceAll("\t", "    ");
  const rows =
    spaced.length <= MAX_PAINTED && spaced.includes("\x1b")
      ? wrapAnsi(spaced, width, { hard: true, trim: false }).split("\n")
      : wrap(stripVTControlCharacters(spaced), width);
  return rows.map((row) => gutter + row);
}

/** The conversation's lines, of which only those that come into view are ever wrapped. */
export class Scrollback {
  readonly #lines: Line[] = [];
  #wrapped = new WeakMap<Line, string[]>();
  #columns = 80;
  #height = 0;
  /** Rows between the foot of the view and the end. */
  #offset = 0;

  get isScrolled(): boolean {
    return this.#offset > 0;
  }

  add(lines: Line[]): void {
    for (const line of lines) {
      this.#lines.push(line);
      // Keeps the view still while the person is scrolled up.
      if (this.isScrolled) this.#offset += this.#rows(line).length;
    }
  }

  /** Up for a positive number. One row stays in view from page to page. */
  scroll(pages: number): void {
    this.#offset = Math.max(0, this.#offset + pages * Math.max(1, this.#height - 1));
  }

  view(columns: number, height: number, unfinished: Line[]): string[] {
    this.#height = height;
    if (columns !== this.#columns) [this.#columns, this.#wrapped] = [columns, new WeakMap()];
    const upwards = this.isScrolled ? [] : unfinished.flatMap((line) => rowsOf(line, columns)).reverse();
    for (let index = this.#lines.length - 1; upwards.length < this.#offset + height; index--) {
      const line = this.#lines[index];
      if (!line) break;
      for (const row of this.#rows(line).toReversed()) upwards.push(row);
    }
    this.#offset = Math.max(0, Math.min(this.#offset, upwards.length - height));
    return upwards.slice(this.#offset, this.#offset + height).reverse();
  }

  #rows(line: Line): string[] {
    const rows = this.#wrapped.get(line) ?? rowsOf(line, this.#columns);
    this.#wrapped.set(line, rows);
    return rows;
  }
}
