import { ERROR_LINE, TOTALS } from "../sandbox/output/patterns.ts";

/** In characters. A shorter stretch is easier to read again than to look up. */
const WORTH_FOLDING = 200;
/** A shorter line, such as a closing brace, does not say where to look. */
const TELLING = 12;
/** Nor does a line that stands in more places than this. */
const MAX_PLACES = 20;
/** A script's own verdict comes last, in words that no pattern knows. */
const CLOSING_LINES = 3;

export interface Repeats {
  /** The log, with a note in place of each stretch that the model has already been shown. */
  fold(log: string): string;
  forget(): void;
}

/**
 * A command that is run again prints much the same, which need not be paid for twice. A folded stretch
 * keeps its first and last line, and the first leads to one text only: whatever followed it wherever it was shown.
 */
export function createRepeats(): Repeats {
  /** Lines as they were shown. A gap ends each output and stands for each note, so that no note refers to another. */
  const shown: (string | undefined)[] = [];
  const places = new Map<string, number[]>();

  function add(line: string | undefined): void {
    if (line && line.trim().length >= TELLING) {
      const earlier = places.get(line) ?? [];
      if (earlier.length <= MAX_PLACES) places.set(line, [...earlier, shown.length]);
    }
    shown.push(line);
  }

  /** The index of the last line of the stretch from `first` on which all earlier showings agree. */
  function endOfRepeat(lines: string[], first: number): number {
    let starts = places.get(lines[first] ?? "") ?? [];
    if (starts.length > MAX_PLACES) return first;
    for (let last = first; ; last++) {
      const step = last + 1 - first;
      starts = starts.filter((start) => shown[start + step] !== undefined);
      if (starts.length === 0 || starts.some((start) => shown[start + step] !== lines[last + 1])) return last;
      if (last >= lines.length - CLOSING_LINES || (last > first && isResult(lines[last] ?? ""))) return last;
    }
  }

  return {
    fold(log) {
      const lines = log.split("\n");
      const kept: string[] = [];
      for (let index = 0; index < lines.length; index++) {
        const last = endOfRepeat(lines, index);
        const between = lines.slice(index + 1, last);
        kept.push(lines[index] ?? "");
        add(lines[index]);
        if (between.length < 2 || between.join("\n").length < WORTH_FOLDING) continue;
        kept.push(`[${between.length} lines, the same as before]`);
        add(undefined);
        index = last - 1;
      }
      add(undefined);
      return kept.join("\n");
    },
    forget() {
      shown.length = 0;
      places.clear();
    },
  };
}

/** What failed, why, and how many: the model must not have to look back to learn that it still does. */
function isResult(line: string): boolean {
  const start = line.slice(0, 500);
  return ERROR_LINE.test(start) || TOTALS.test(start) || start.startsWith("E  ");
}
