import { inert } from "./style.ts";

const FRAME_MS = 80;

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
