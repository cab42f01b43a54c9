import type { Block } from "./types.ts";

const GRAPHEMES = new Intl.Segmenter();
const OPENING = /^\s{0,8}(`{3,}(?=[^`]*$)|~{3,})\s*([\w+#.-]{0,20})/;

/** Divides streamed Markdown into prose and code. A code block is held until it closes, so that it is sent whole. */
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

/** Packs blocks into messages. One that fits in a message is never cut; a longer one becomes several of its kind. */
export function split(blocks: Block[], limit: number): Block[][] {
  const messages: Block[][] = [];
  let room = 0;
  for (const piece of blocks.flatMap((block) => cut(block, limit - overhead(block)))) {
    const size = piece.text.length + overhead(piece);
    if (size > room) {
      messages.push([]);
      room = limit;
    }
    messages.at(-1)?.push(piece);
    room -= size;
  }
  return messages;
}

/** A line break, and for code its two fences. */
function overhead({ kind, language = "" }: Block): number {
  return kind === "code" ? language.length + "```\n\n```\n".length : 1;
}

function cut(block: Block, max: number): Block[] {
  const pieces: string[] = [];
  let rest = block.text;
  while (rest.length > max) {
    const window = rest.slice(0, max + 2);
    const gap = ["\n", " "].map((mark) => window.lastIndexOf(mark, max)).find((at) => at > max / 2);
    const { index = 0 } = GRAPHEMES.segment(window).containing(gap ?? max) ?? {};
    // Only a pile of combining marks makes one character longer than a message.
    const end = index || max - Number(/[\ud800-\udbff]/.test(window.charAt(max - 1)));
    pieces.push(rest.slice(0, end));
    rest = rest.slice(end).replace(/^\n/, "");
  }
  return [...pieces, rest].filter((text) => text.trim()).map((text) => ({ ...block, text }));
}
