import { clipLine, formatCount } from "../../text.ts";
import type { Failure, FailureReport } from "./failures.ts";
import { foldNoise, foldSimilar } from "./fold.ts";
import { ERROR_LINE, LIBRARY, LOCATION, PASSED, TEST_NOISE, TOTALS } from "./patterns.ts";
import { type Row, sizeOf } from "./rows.ts";

const DETAILED = 20;
/** Of the limit in characters: 1,350 tokens by default, which leaves room for the notes around it. */
const TOKENS_PER_LIMIT = 0.135;
/** Lines are chosen in this order until the budget is spent. A message's first three lines take the ranks from 1 to 3. */
const RANK = { title: 0, message: 1, place: 4, difference: 5, error: 6, otherTitle: 8, detail: 9, background: 20 };

const RULE = /^[\s⎯=_~^-]*(?:\[\d+\/\d+\]⎯*)?$|^(?:_ )+_?$/;
const BOILERPLATE =
  /^\s*(?:(?:failureType|code|name|operator|generatedMessage|diff): |(?:error|stack): \|-$|note: .*`RUST_BACKTRACE|stack backtrace:|\d+: (?:core|std|__rustc)::|Traceback \(most)/;
const SOURCE = /^\s*(?:> *)?(?:\d+ *)?\|/;
const STATEMENT = /^(?:E {2,}|[\w.]*(?:Error|Exception)\b(?::|$))|\bpanicked at /;
const DIFFERENCE = /^E?\s*[-+]\s*\S/;
const FAILING_LINE = /^\s*> /;
/** Says which sign is which in the difference below it. */
const LEGEND = /^\s*[-+] (?:Expected|Received|expected|actual)\b/;

/** A line that could be shown. */
interface Candidate {
  text: string;
  rank: number;
}

/** A long failing run as a list: every failure's name and message, the totals, and then detail while it fits. */
export function summarizeFailures(rows: Row[], { failures, covered }: FailureReport, limit: number): Row[] {
  let tokens = limit * TOKENS_PER_LIMIT;
  const folded = foldNoise(rows, true);
  if (sizeOf(folded) <= limit && costOf(folded) <= tokens) return folded;

  const detailed = failures.slice(0, DETAILED);
  const others = failures.slice(DETAILED);
  const inFull = describeAll(detailed);
  const isTight = costOf(inFull.filter(({ rank }) => rank <= RANK.place)) > tokens;
  const told = new Set(failures.flatMap(({ body }) => body));
  const rest = foldSimilar(
    foldNoise(
      rows.filter(({ text }, index) => !covered.has(index) && !told.has(text)),
      true,
    ),
  );
  const candidates = [
    ...(isTight ? describeAll(withSuitesSaidOnce(detailed)) : inFull),
    ...(others.length > 0 ? [{ text: `[${formatCount(others.length)} more failures]`, rank: RANK.title }] : []),
    ...others.slice(0, 200).map(({ title }) => ({ text: clipLine(title, 200), rank: RANK.otherTitle })),
    ...surroundings(rest.map(({ text }) => text)),
  ];

  const chosen = new Set<Candidate>();
  let characters = limit;
  for (const candidate of candidates.toSorted((one, other) => one.rank - other.rank)) {
    tokens -= costOf([candidate]);
    characters -= candidate.text.length + 1;
    // A name and the first line of its message may pass the budget, but not the limit.
    if (characters < 0 || (tokens < 0 && candidate.rank > RANK.message)) break;
    chosen.add(candidate);
  }
  return candidates.filter((candidate) => chosen.has(candidate)).map(({ text }) => ({ text, cut: true }));
}

/** Writes `…` for the file and suites that a failure shares with the one before it. */
function withSuitesSaidOnce(failures: Failure[]): Failure[] {
  const suiteOf = (failure?: Failure): string | undefined => /^✖ .*(?: [>›] |::)/.exec(failure?.title ?? "")?.[0];
  return failures.map((failure, index) => {
    const suite = suiteOf(failure);
    return suite && suite === suiteOf(failures[index - 1])
      ? { ...failure, title: `✖ … ${failure.title.slice(suite.length)}` }
      : failure;
  });
}

/** Failures that say the same thing in the same place have one cause, so only the first gets its detail. */
function describeAll(failures: Failure[]): Candidate[] {
  const causes = new Set<string>();
  return failures.map(describe).flatMap((candidates) => {
    const essential = candidates.filter(({ rank }) => rank <= RANK.place);
    const cause = JSON.stringify(essential.slice(1));
    if (causes.has(cause)) return essential;
    causes.add(cause);
    return candidates;
  });
}

function describe({ title, body }: Failure): Candidate[] {
  const lines = body
    .map((line) => clipLine(line.trimEnd(), 300).replace(/^thread '.*' (?:\(\d+\) )?(?=panicked)/, ""))
    .filter((line) => !RULE.test(line) && !BOILERPLATE.test(line) && !TEST_NOISE.test(line))
    .filter((line) => !isLibraryFrame(line));
  const isPython = lines.some((line) => /^\s*File "|^E {2,}/.test(line));
  const start = startOfMessage(lines, isPython);
  const places = lines.filter((line) => LOCATION.test(line));
  const place = isPython ? places.at(-1) : places[0];
  const indent = Math.min(...lines.map((line) => line.length - line.trimStart().length));

  const legend = lines.findIndex((line) => LEGEND.test(line));

  let said = 0;
  const ranked = lines.map((line, index): Candidate => {
    const distance = Math.abs(index - start);
    const isMessage = index >= start && !LOCATION.test(line) && !SOURCE.test(line);
    const brief = ` ${line.trim().replace(/^E\s+/, "")}`;
    if (isMessage && LEGEND.test(line)) return { text: brief, rank: RANK.message + said };
    const isContext = legend >= 0 && index > legend && !DIFFERENCE.test(line);
    if (isMessage && !isContext && said < 3) return { text: brief, rank: RANK.message + said++ };
    if (line === place) return { text: brief, rank: RANK.place };
    if (index > start && DIFFERENCE.test(line)) return { text: brief, rank: RANK.difference + distance / 4 };
    if (FAILING_LINE.test(line) || LOCATION.test(line)) return { text: brief, rank: RANK.error + distance / 50 };
    return { text: ` ${line.slice(indent)}`, rank: RANK.detail + distance };
  });
  return [{ text: clipLine(title, 300), rank: RANK.title }, ...ranked];
}

/** Python states an error after its traceback, and after any that led to it; Rust after the test's own output. */
function startOfMessage(lines: string[], isPython: boolean): number {
  const opens = (line: string, index: number): boolean => STATEMENT.test(line) && !lines[index - 1]?.startsWith("E ");
  return Math.max(0, isPython ? lines.findLastIndex(opens) : lines.findIndex(opens));
}

/** What the run printed besides its failures: its totals, errors that no runner claimed, then its end and its start. */
function surroundings(all: string[]): Candidate[] {
  const lines = all
    .map((line) => clipLine(line, 200))
    .filter((line) => !RULE.test(line) && !TEST_NOISE.test(line) && !PASSED.test(line) && !isLibraryFrame(line));
  const errors = new Set<string>();
  return lines.map((text, index) => {
    const fromEnd = lines.length - 1 - index;
    if (fromEnd < 10 && TOTALS.test(text)) return { text, rank: RANK.message };
    if (!ERROR_LINE.test(text) || errors.has(text))
      return { text, rank: RANK.background + Math.min(fromEnd, 2 * index) };
    errors.add(text);
    return { text, rank: RANK.error + errors.size / 2 };
  });
}

function isLibraryFrame(line: string): boolean {
  return /:\d+|, line \d+|^\s*at |\(<anonymous>\)/.test(line) && LIBRARY.test(line) && !ERROR_LINE.test(line);
}

/** In tokens: a little over what real tokenizers count. */
function costOf(lines: { text: string }[]): number {
  const token = /[^\w\s]?[A-Z]?[a-z]{1,9}|[A-Z]{1,4}| (?=\d)|\d{1,3}|[!-/:-@[-`{-~]{1,2}|\s{2,}|[^\0-~]/g;
  return lines.reduce((cost, { text }) => cost + 1 + (text.match(token)?.length ?? 0), 0);
}
