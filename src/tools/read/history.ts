import { diffArrays } from "diff";
import { clipLine } from "../../text.ts";
import type { Window } from "./window.ts";

/** A short window is cheap, and is usually asked for to be copied from. */
const ALWAYS_SHOWN = 1500;
const CONTEXT = 2;
const MAX_EDITS = 500;
const MAX_REMEMBERED_LINES = 200_000;

/** A version of a file, and which of its lines the model has been shown. */
interface Reading {
  lines: string[];
  seen: boolean[];
  /** The window that was last answered with less than its whole text. */
  abridged?: string;
}

/** A line of the file now, with the lines that the model saw and that have gone from just before it. */
interface Comparison {
  seen: boolean[];
  added: Set<number>;
  removed: Map<number, string[]>;
}

/** Remembers what the model has read in this context, so that reading it again costs only what changed. */
export function createReadHistory(): { show(path: string, lines: string[], window: Window): string; forget(): void } {
  const readings = new Map<string, Reading>();
  return {
    forget: () => readings.clear(),
    show(path, lines, window) {
      const { start, end, text } = window;
      const earlier = readings.get(path);
      const comparison = earlier && compare(earlier, lines);
      const range = `${start}-${end}`;
      const changes =
        comparison && text.length > ALWAYS_SHOWN && end - start > 1
          ? describeChanges(lines, window, comparison)
          : undefined;
      // Asking again for what was just abridged means that the model wants the text itself.
      const asksAgain = changes === "" && earlier?.abridged === range;
      const isAbridged = changes !== undefined && changes.length < text.length / 2 && !asksAgain;

      const seen = comparison?.seen ?? lines.map(() => false);
      // Where lines went from outside this window, the model's picture is out of date until it looks there.
      for (const at of comparison?.removed.keys() ?? []) seen.fill(false, Math.max(0, at - 1), at + 1);
      seen.fill(true, start, end);
      readings.delete(path);
      if (lines.length <= MAX_REMEMBERED_LINES)
        readings.set(path, { lines, seen, abridged: isAbridged ? range : undefined });

      if (!isAbridged) return text;
      return changes === ""
        ? "[unchanged since you read it; ask again for the text]"
        : `[as you last read it, except:]\n${changes}`;
    },
  };
}

function compare(earlier: Reading, lines: string[]): Comparison | undefined {
  const parts = diffArrays(earlier.lines, lines, { maxEditLength: MAX_EDITS });
  if (!parts) return undefined;
  const comparison: Comparison = { seen: [], added: new Set(), removed: new Map() };
  let from = 0;
  for (const { added, removed, value } of parts) {
    const at = comparison.seen.length;
    const gone = removed ? value.filter((_, index) => earlier.seen[from + index]) : [];
    if (gone.length > 0) comparison.removed.set(at, gone);
    for (let index = 0; !removed && index < value.length; index++) {
      if (added) comparison.added.add(at + index);
      comparison.seen.push(!added && earlier.seen[from + index] === true);
    }
    if (!added) from += value.length;
  }
  return comparison;
}

/** As a unified diff, in which lines that the model has not seen before count as context. */
function describeChanges(lines: string[], { start, end }: Window, { seen, added, removed }: Comparison): string {
  const isUnseen = (index: number): boolean =>
    index >= start && (index < end ? !seen[index] || removed.has(index) : index === end && removed.has(index));
  const shown: string[] = [];
  let previous = -2;
  for (let index = start; index <= end; index++) {
    if (!Array.from({ length: 2 * CONTEXT + 1 }, (_, step) => index + step - CONTEXT).some(isUnseen)) continue;
    if (index < end && previous !== index - 1) shown.push(`@@ line ${index + 1}`);
    previous = index;
    for (const line of removed.get(index) ?? []) shown.push(`-${line}`);
    if (index < end) shown.push(`${added.has(index) ? "+" : " "}${lines[index]}`);
  }
  return shown.map((line) => clipLine(line, 2000)).join("\n");
}
