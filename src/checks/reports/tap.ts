import type { RawTest, Runner, Session } from "./types.ts";

const POINT = /^((?: {4}){0,20})(not )?ok\b(?: (\d+))?(?: -)?(.*)/;
const SUBTEST = /^((?: {4}){0,20})# Subtest: (.*)/;
const PLAN = /^1\.\.(\d+)(?: +#.*)?$/;
const MAX_MESSAGE = 4000;

/** Reads each stream of the Test Anything Protocol in a command's output, as tape, node-tap and Bats print it. */
function readOutput(lines: string[]): Session[] {
  const sessions: Session[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const isAnnounced =
      /^TAP version 1[34]$/.test(line) || (PLAN.test(line) && /^(not )?ok 1\b/.test(lines[at + 1] ?? ""));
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
  let [points, planned, at] = [0, -1, start];
  let group: RawTest | undefined;
  let failure: RawTest | undefined;
  for (; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const [point, indent = "", not, number, rest = ""] = POINT.exec(line) ?? [];
    if (at > start && line.startsWith("TAP version")) break;
    if (line.startsWith("Bail out!")) return { session, end: at };
    if (points === planned && (point || !/^( |# )/.test(line) || isGrouped)) break;
    if (/^ +duration_ms: /.test(line)) session.runner = "node:test";
    const [subtest, depth = "", title = ""] = SUBTEST.exec(line) ?? [];
    const plan = PLAN.exec(line);
    if (plan) planned = Number(plan[1]);
    else if (subtest) subtests.splice(depth.length / 4, Infinity, title);
    else if (isGrouped && line.startsWith("# ")) {
      const name = line.slice(2).replace(/^(SKIP|TODO) /, "");
      group = { name, status: name === line.slice(2) ? "passed" : "skipped" };
      session.tests.push(group);
      failure = undefined;
    } else if (point && (number || !rest || rest.startsWith(" ")) && !/^ +\t/.test(rest)) {
      const level = indent.length / 4;
      const [description = "", directive = ""] = rest.split(/(?<!\\)# ?(?=skip|todo|time=)/i, 2);
      const status = /^(skip|todo)/i.test(directive) ? "skipped" : not ? "failed" : "passed";
      const test: RawTest = group ?? {
        name: [...subtests.slice(0, level), description.trim() || `test ${number ?? points + 1}`].join(" > "),
        status,
      };
      // Inside a subtest, the other points are assertions.
      if (!group && (level === 0 || subtests.length > level)) session.tests.push(test);
      if (status === "failed") test.status = status;
      if (level === 0) points++;
      subtests.splice(level);
      failure = status === "failed" ? test : undefined;
    }
    if (failure && (failure.message ??= "").length < MAX_MESSAGE) failure.message += `${line}\n`;
  }
  session.complete = points === planned;
  return { session, end: Math.max(start, at - 1) };
}

export const tap: Runner = { readOutput };
