import type { Block } from "./types.ts";

const OPENING = /^\s{0,8}(`{3,}(?=[^`]*$)|~{3,})\s*([\w+#.-]{0,20})/;

/** Parts streamed Markdown into prose and code. A code block is held until it closes, so that it is sent whole. */
export class MarkdownStream {
  #text = "";
  /** Whether `#text` goes on with a line of which a part was taken. */
  #isMidLine = false;

  add(delta: string): void {
    this.#text += delta;
  }

  /** With `all`, the reply has ended, and nothing is held back. */
  take({ all }: { all: boolean }): Block[] {
    const lines = this.#text.split("\n");
    const blocks: Block[] = [];
    const add = (kind: Block["kind"], from: number, to: number, language?: string): void => {
      const text = lines.slice(from, to).join("\n");
      if (text.trim())
        blocks.push({ kind, text: kind === "code" ? text : text.replace(/^\n+/, "").trimEnd(), language });
    };
    // An unfinished line may yet become a fence, and is better sent whole unless it is all there is.
    const isLoneProse = lines.length === 1 && (this.#isMidLine || !/^\s*([`~]|$)/.test(this.#text));
    const end = all || isLoneProse ? lines.length : lines.length - 1;
    let taken = 0;
    let open: { fence: string; language?: string } | undefined;
    for (const [index, line] of lines.slice(0, end).entries()) {
      if (!open) {
        const [, fence, language] = (index === 0 && this.#isMidLine ? null : OPENING.exec(line)) ?? [];
        if (!fence) continue;
        add("prose", taken, index);
        [open, taken] = [{ fence, language }, index];
      } else if (line.trim().startsWith(open.fence) && /^\s*(`+|~+)\s*$/.test(line)) {
        add("code", taken + 1, index, open.language);
        [open, taken] = [undefined, index + 1];
      }
    }
    if (!open || all) {
      add(open ? "code" : "prose", open ? taken + 1 : taken, end, open?.language);
      taken = end;
    }
    this.#text = lines.slice(taken).join("\n");
    this.#isMidLine = !all && isLoneProse;
    return blocks;
  }
}
