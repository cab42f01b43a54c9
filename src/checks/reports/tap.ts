import type { RawTest, Runner, Session } from "./types.ts";

const POINT = /^((?: {4}){0,20})(not )?ok\b(?: (\d+))?(?: -)?(.*)/;
const SUBTEST = /^((?: {4}){0,20})# Subtest: (.*)/;
const PLAN = /^1\.\.(\d+)(?: +#.*)?$/;
/** After a space, or it may be part of a URL. node-tap and Bats add times, which are no part of a name. */
const DIRECTIVE = /\s#\s*(?=skip|todo|time=|timeout after \d)| (?:# )?in \d+ ?ms(?= #|$)/i;
const MAX_MESSAGE = 4000;

/** Reads each stream of the Test Anything Protocol in a command's output, as tape, node-tap and Bats print it. */
function readOutput(lines: string[]): Session[] {
  const sessions: Session[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const isAnnounced =
      /^TAP version 1[34]$/.test(line) || (PLAN.test(line) && /^(not )?ok\b/.test(lines[at + 1] ?? ""));
    if (!isAnnounced && !/^(not )?ok 1\b/.test(line)) continue;
    const { session, end } = readStream(lines, at);
    if (isAnnounced || session.complete) sessions.push(session);
    at = end;
  }
  return sessions;
}

function readStream(lines: string[], start: number): { session: Session; end: number } {
  const session: Session = { runner: "TAP", tests: [], complete: false };
  // tape prints a test's name as a comment, and then a point for each assertion.
  const isGrouped = lines[start]?.startsWith("TAP") && /^# (?!Subtest)/.test(lines[start + 1] ?? "");
  const subtests: string[] = [];
  let [points, planned, highest, at, groupAt, pointAt] = [0, -1, 0, start, start, -1];
  let group: RawTest | undefined;
  let failure: RawTest | undefined;
  /** The indentation of the open YAML block, whose lines may look like TAP. */
  let yaml: string | undefined;
  for (; at < lines.length; at++) {
    const line = lines[at] ?? "";
    if (/^ +duration_ms: /.test(line)) session.runner = "node:test";
    if (yaml && (line === `${yaml}...` || (line && !line.startsWith(yaml)))) yaml = undefined;
    if (at === pointAt + 1) yaml = /^( +)---$/.exec(line)?.[1];
    const tap = yaml ? " " : line;
    const [point, indent = "", not, number, rest = ""] = POINT.exec(tap) ?? [];
    if (at > start && tap.startsWith("TAP version")) break;
    if (/^ *Bail out!/i.test(tap)) return { session, end: at };
    // A point beyond the plan is this stream's fault, and no start of another.
    const isBeyond = points > 0 && !indent && Number(number) === points + 1;
    if (points === planned && !isBeyond && (point || !/^( |# )/.test(tap) || isGrouped)) break;
    const [subtest, depth = "", title = ""] = SUBTEST.exec(tap) ?? [];
    const plan = PLAN.exec(tap);
    if (plan && planned >= 0) break;
    if (plan) planned = Number(plan[1]);
    else if (subtest) subtests.splice(depth.length / 4, Infinity, title);
    else if (isGrouped && tap.startsWith("# ")) {
      const name = tap.slice(2).replace(/^(SKIP|TODO) /, "");
      group = { name, status: name === tap.slice(2) ? "passed" : "skipped" };
      session.tests.push(group);
      [failure, groupAt] = [undefined, at];
    } else if (point && (number || !rest || rest.startsWith(" ")) && !/^ +\t/.test(rest)) {
      const level = indent.length / 4;
      const [description = "", ...directives] = rest.split(DIRECTIVE);
      const status = directives.some((one) => /^(skip|todo)/i.test(one)) ? "skipped" : not ? "failed" : "passed";
      const test: RawTest = group ?? {
        name: [...subtests.slice(0, level), description.trim() || `test ${number ?? points + 1}`].join(" > "),
        status,
      };
      // Inside a subtest, the other points are assertions.
      if (!group && (level === 0 || subtests.length > level)) session.tests.push(test);
      if (status === "failed") test.status = status;
      if (level === 0) highest = Math.max(highest, Number(number ?? 0), ++points);
      subtests.splice(level);
      [failure, pointAt] = [status === "failed" ? test : undefined, at];
    }
    if (failure && (failure.message ??= "").length < MAX_MESSAGE) failure.message += `${line}\n`;
  }
  session.complete = points === planned && highest <= planned;
  if (group?.status === "passed" && planned < 0) {
    // A test that throws ends tape, which then prints nothing more. Only Node.js says what happened.
    const after = lines.slice(groupAt, at);
    const thrown = after.findIndex((line) => /^\w*Error\b/.test(line));
    if (thrown < 0) session.tests.pop();
    else Object.assign(group, { status: "failed", message: after.slice(thrown, thrown + 50).join("\n") });
  }
  return { session, end: Math.max(start, at - 1) };
}

export const tap: Runner = { readOutput };
