import { type Interface, type Key as Keypress, emitKeypressEvents } from "node:readline";

/** How long an Esc waits for the rest of a sequence. */
const ESCAPE_MS = 50;
const PASTE_END = "\x1b[201~";
const UNFINISHED_SEQUENCE = /^\x1b\[[\d;:]*$/;

export interface Key {
  /** Node's name for the key, such as `left` or `return`; `ctrl-a` for a letter with Ctrl; `paste`; or empty. */
  name: string;
  meta: boolean;
  /** What it adds to a message. */
  text: string;
}

/**
 * Reads the terminal's keys until the returned function is called. Node decodes them, because Ink takes Delete for
 * Backspace, joins keys that arrive together, and throws on some that it does not know.
 */
export function readKeys(stdin: NodeJS.ReadStream, onKey: (key: Key) => void): () => void {
  let pasted: string[] | undefined;
  let isInSequence = false;

  function onKeypress(typed: string | undefined, { name = "", ctrl, meta = false, sequence = "" }: Keypress): void {
    if (pasted !== undefined) {
      pasted.push(sequence);
      // Over a slow connection the closing mark can come as several keys.
      if (!pasted.slice(-PASTE_END.length).join("").endsWith(PASTE_END)) return;
      onKey({ name: "paste", meta: false, text: pasted.join("").slice(0, -PASTE_END.length) });
      pasted = undefined;
    } else if (name === "paste-start") pasted = [];
    // Node gives up on a sequence of three numbers, as some terminals send for Shift-Enter, and passes the rest as text.
    else if (isInSequence) isInSequence = /^[\d;:]$/.test(sequence);
    else if (UNFINISHED_SEQUENCE.test(sequence)) isInSequence = true;
    else onKey({ name: ctrl && name.length === 1 ? `ctrl-${name}` : name, meta, text: ctrl ? "" : (typed ?? "") });
  }

  emitKeypressEvents(stdin, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  // A terminal that is closed also sends SIGHUP, which ends the chat.
  stdin.on("error", () => {});
  stdin.setRawMode(true).on("keypress", onKeypress).resume();
  return () => void stdin.off("keypress", onKeypress).setRawMode(false).pause();
}
