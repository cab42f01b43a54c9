import type { Failure, FailureReport } from "./failures.ts";
import { foldRoutine, foldSimilar } from "./fold.ts";
import { clip, count, type Row } from "./rows.ts";
import { LIBRARY, PASSED, PLACE, TEST_CHATTER, TROUBLE } from "./signs.ts";

const DETAILED = 20;
/** Of the limit in characters: 1,350 tokens by default, which leaves room for the notes around it. */
const TOKENS_PER_LIMIT = 0.135;
const RULE = /^[\s⎯=_~^-]*(?:\[\d+\/\d+\]⎯*)?$|^(?:_ )+_?$/;
const BOILERPLATE =
  /^\s*(?:(?:failureType|code|name|operator|generatedMessage|diff): |(?:error|stack): \|-$|note: run with `RUST_BACKTRACE|Traceback \(most|[{}]$)/;
const SOURCE = /^\s*>? *\d* *\|/;
const STATEMENT = /^(?:E {2,}|[\w.]*(?:Error|Exception)\b(?::|$))/;

/** A line that could be shown. Lower ranks are more useful. */
interface Candidate {
  text: string;
  rank: number;
}

/** A long failing run as a list: every failure's name and message, the totals, and then detail while it fits. */
export function digest(rows: Row[], { failures, covered }: FailureReport, limit: number): Row[] {
  const others = failures.slice(DETAILED);
  const rest = foldSimilar(foldRoutine(rows.filter((_, index) => !covered.has(index))));
  const candidates = [
    ...failures.slice(0, DETAILED).flatMap(describe),
    ...(others.length > 0 ? [{ text: `[${count(others.length)} more failures]`, rank: 0 }] : []),
    ...others.slice(0, 200).map(({ title }) => ({ text: clip(title, 200), rank: 6 })),
    ...surroundings(rest.map(({ text }) => text)),
  ];

  const chosen = new Set<Candidate>();
  let tokens = limit * TOKENS_PER_LIMIT;
  let characters = limit;
  for (const candidate of candidates.toSorted((one, other) => one.rank - other.rank)) {
    tokens -= estimateTokens(candidate.text);
    characters -= candidate.text.length + 1;
    // Names and messages may pass the budget for detail, but not the limit.
    if (characters < 0 || (tokens < 0 && candidate.rank > 1)) break;
    chosen.add(candidate);
  }
  return candidates.filter((candidate) => chosen.has(candidate)).map(({ text }) => ({ text, cut: true }));
}

function describe({ title, body }: Failure): Candidate[] {
  const lines = body
    .map((line) => clip(line.trimEnd(), 300))
    .filter((line) => !RULE.test(line) && !BOILERPLATE.test(line) && !TEST_CHATTER.test(line))
    .filter((line) => !(/:\d+|, line \d+|^\s*at /.test(line) && LIBRARY.test(line) && !TROUBLE.test(line)));
  // Python states the error after its traceback, Rust after the test's own output, and the others first.
  const stated = lines.findIndex((line) => STATEMENT.test(line) || line.includes("panicked at "));
  const start = Math.max(0, stated);
  const places = lines.filter((line) => PLACE.test(line));
  const place = places[0]?.includes('File "') ? places.at(-1) : places[0];
  const indent = Math.min(...lines.map((line) => line.length - line.trimStart().length));

  let said = 0;
  const ranked = lines.map((line, index): Candidate => {
    const isMessage = index >= start && !PLACE.test(line) && !SOURCE.test(line);
    if (isMessage && said < 3) return { text: ` ${line.trim().replace(/^E\s+/, "")}`, rank: ++said };
    if (line === place) return { text: ` ${line.trim()}`, rank: 4 };
    return { text: ` ${line.slice(indent)}`, rank: 7 + Math.abs(index - start) };
  });
  return [{ text: clip(title, 300), rank: 0 }, ...ranked];
}

/** What the run printed besides its failures: the totals at its end, and trouble that no runner claimed. */
function surroundings(all: string[]): Candidate[] {
  const lines = all.map((line) => clip(line, 200)).filter((line) => !RULE.test(line) && !TEST_CHATTER.test(line));
  const seen = new Set<string>();
  return lines.flatMap((text, index) => {
    const fromEnd = lines.length - 1 - index;
    if (PASSED.test(text) || seen.has(text)) return [];
    if (
      fromEnd < 10 &&
      /\d+ (?:passed|failed|passing|failing|errors?)\b|\b(?:pass|fail) \d|^Ran \d|^FAILED \(/.test(text)
    ) {
      return [{ text, rank: 1 }];
    }
    if (fromEnd >= 3 && !TROUBLE.test(text)) return [];
    seen.add(text);
    return [{ text, rank: 5 + seen.size / 2 }];
  });
}

/** A little over what real tokenizers count. */
function estimateTokens(text: string): number {
  return (
    1 +
    (text.match(/[^\w\s]?[A-Z]?[a-z]{1,9}|[A-Z]{1,4}| ?\d{1,3}|(?<= )(?=\d)|[!-/:-@[-`{-~]{1,2}|\s{2,}|[^\0-~]/g)
      ?.length ?? 0)
  );
}
