import { styleText } from "node:util";
import { visible } from "../../../report/text.ts";

export type Style = Parameters<typeof styleText>[0];
export type Paint = (style: Style, text: string) => string;
const FRAME_MS = 80;

/** Colours only where the stream shows them. Node applies NO_COLOR and FORCE_COLOR. */
export function painter(stream: NodeJS.WriteStream): Paint {
  const isColoured = styleText("red", "x", { stream }) !== "x";
  return (style, text) => (isColoured && text ? styleText(style, text, { validateStream: false }) : text);
}

/** Inside a workflow, breaks up `::command::` and `##[command]`, which the runner would execute. */
export function inert(text: string): string {
  return process.env.GITHUB_ACTIONS ? text.replace(/(?<=^[^\S\n]*:)(?=:)|(?<=##)(?=\[)/gm, "\u200b") : text;
}

/** JSON that reads back the same, and that neither a runner nor a terminal acts on. */
export function inertJson(value: unknown, indent?: number): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(/#(?=#\[)|[\x7f-\x9f]/g, escape);
}

export function printError(message: string): void {
  process.stderr.write(`${painter(process.stderr)(["bold", "red"], "error:")} ${inert(visible(message))}\n`);
}

/** Lines that scroll, above a few that are redrawn in place. Where the stream is no terminal, only the former. */
export class Screen {
  readonly isLive: boolean;
  readonly #stream: NodeJS.WriteStream;
  #rows: (() => string[]) | undefined;
  #drawn = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
    this.isLive = stream.isTTY === true && process.env.TERM !== "dumb";
  }

  get columns(): number {
    return this.isLive ? Math.max(this.#stream.columns || 80, 20) : Infinity;
  }

  print(text: string): void {
    this.#draw(`${inert(text)}\n`);
  }

  /** Keeps these rows at the foot of the screen, until it is called with none. */
  keep(rows?: () => string[]): void {
    if (!this.isLive) return;
    this.#rows = rows;
    clearInterval(this.#timer);
    if (rows) this.#timer = setInterval(() => this.#draw(""), FRAME_MS).unref();
    this.#draw("");
  }

  #draw(above: string): void {
    const erase = this.#drawn === 0 ? "" : `\r\x1b[K${"\x1b[A\x1b[K".repeat(this.#drawn - 1)}`;
    const rows = this.#rows?.().slice(1 - (this.#stream.rows || 24)) ?? [];
    this.#drawn = rows.length;
    // Wrapping is off for them, so that each takes one row whatever it holds.
    this.#stream.write(`${erase}${above}${rows.length > 0 ? `\x1b[?7l${rows.join("\n")}\x1b[?7h` : ""}`);
  }
}
