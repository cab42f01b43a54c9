import type { Block } from "./types.ts";

const GRAPHEMES = new Intl.Segmenter();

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

function cut(block: Block, most: number): Block[] {
  const pieces: string[] = [];
  let rest = block.text;
  while (rest.length > most) {
    const window = rest.slice(0, most + 2);
    const gap = ["\n", " "].map((mark) => window.lastIndexOf(mark, most)).find((at) => at > most / 2);
    const { index = 0 } = GRAPHEMES.segment(window).containing(gap ?? most) ?? {};
    // Only a pile of combining marks makes one character longer than a message.
    const end = index || most - Number(/[\ud800-\udbff]/.test(window.charAt(most - 1)));
    pieces.push(rest.slice(0, end));
    rest = rest.slice(end).replace(/^\n/, "");
  }
  return [...pieces, rest].filter((text) => text.trim()).map((text) => ({ ...block, text }));
}
