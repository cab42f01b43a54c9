import { PASSED } from "./patterns.ts";
import type { Row } from "./rows.ts";
import { type Runner, RUNNERS } from "./runners.ts";

const MAX_BODY = 400;
/** Longer lines are data, and would make the patterns slow. */
const MAX_HEADING = 1000;
/** What follows a runner's last failure: its totals, or the next section. */
const SECTION =
  /^(?:={3,} .* ={3,}$|=== RUN |ℹ |# (?:tests|Subtest)|\s*(?:Test Files|Test Suites:|Tests:?) |test result: |failures:$|Ran \d+ tests?|(?:FAIL|PASS|ok)(?:\s|$)|Found \d+ errors?|✖ failing tests:)/;

export interface Failure {
  /** The same in every run: no timing and no line number. */
  name: string;
  /** How it is introduced to the model. */
  title: string;
  /** What the runner said about it. */
  body: string[];
}

export interface FailureReport {
  failures: Failure[];
  /** The indexes of the rows that `failures` stand for. */
  covered: Set<number>;
}

interface Heading {
  runner: Runner;
  name: string;
  index: number;
}

/** The failing tests and compiler errors that the output reports, in the order of their first mention. */
export function findFailures(rows: Row[]): FailureReport {
  const lines = rows.map(({ text }) => text);
  const headings = findHeadings(lines);
  const covered = new Set<number>();
  const byName = new Map<string, Failure[]>();
  const failures: Failure[] = [];
  let shared: string[] = [];

  const found = headings.toReversed().map(({ runner, name, index }, position, reversed) => {
    const next = reversed[position - 1];
    const end = endOfBody(lines, index, next?.index ?? lines.length);
    const own = runner.body?.(lines, index, end, name) ?? lines.slice(index + 1, end);
    for (let at = index; at < Math.min(end, index + 1 + own.length); at++) covered.add(at);
    shared = runner.sharesBody && next?.index === index + 1 ? shared : own;
    return { runner, name, title: runner.titled ? (lines[index] ?? name) : `✖ ${name}`, body: shared };
  });

  for (const { runner, ...failure } of found.toReversed()) {
    if (runner.isGroup?.(failure.name, failure.body, headings)) continue;
    const sameName = byName.get(failure.name) ?? [];
    // Many runners name a failure twice: as it happens, and again with its message.
    const earlier = sameName.slice(0, 20).find((other) => runner.lists || isRepeat(other, failure));
    if (earlier && !hasText(earlier.body)) earlier.body = failure.body;
    if (earlier) continue;
    sameName.push(failure);
    byName.set(failure.name, sameName);
    failures.push(failure);
    // Tests in different suites may share a name, and one more of them failing is news.
    if (sameName.length > 1) failure.name += ` (${sameName.length})`;
  }
  return { failures, covered };
}

function findHeadings(lines: string[]): Heading[] {
  const headings: Heading[] = [];
  const readers = RUNNERS.map((runner) => ({ runner, read: runner.reader(lines) }));
  for (const [index, line] of lines.entries()) {
    if (line.length > MAX_HEADING) continue;
    for (const { runner, read } of readers) {
      const name = read(line, index);
      if (name === undefined) continue;
      headings.push({ runner, name: name.trim(), index });
      break;
    }
  }
  return headings;
}

function endOfBody(lines: string[], heading: number, next: number): number {
  const last = Math.min(next, heading + MAX_BODY);
  for (let index = heading + 1; index < last; index++) {
    const line = lines[index]?.slice(0, MAX_HEADING) ?? "";
    if (SECTION.test(line) || PASSED.test(line)) return index;
  }
  return last;
}

function isRepeat(one: Failure, other: Failure): boolean {
  const start = ({ body }: Failure): string =>
    body
      .map((line) => line.trim())
      .filter(Boolean)
      .slice(0, 3)
      .join("\n");
  return one.title === other.title && (!hasText(one.body) || !hasText(other.body) || start(one) === start(other));
}

function hasText(body: string[]): boolean {
  return body.some((line) => line.trim() !== "");
}
