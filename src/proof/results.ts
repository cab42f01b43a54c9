import type { CheckRun, TestResult } from "../checks/types.ts";
import type { CheckResult } from "./types.ts";

export type Test = Omit<TestResult, "status"> & { status: TestResult["status"] | "flaky" };

/** A check's run together with its retry. */
export interface Results {
  status: CheckRun["status"] | "flaky";
  output: string;
  /** Whether the runners reported to their end. Without that, `tests` is no list of what exists. */
  isWhole: boolean;
  tests: Map<string, Test>;
  failing: Test[];
  notLoaded: Test[];
}

export function resultsOf({ status, output, report, retry }: CheckRun): Results {
  const isFlaky = status === "failed" && retry?.status === "passed";
  const [kept, other] = isFlaky ? [retry.report, report] : [report, retry?.report];
  const others = new Map(other?.tests.map((test) => [test.id, test]));
  const tests = (kept?.tests ?? []).map((test): Test => {
    const both = [test.status, others.get(test.id)?.status];
    return test.retried || (both.includes("passed") && both.includes("failed")) ? { ...test, status: "flaky" } : test;
  });
  return {
    status: isFlaky ? "flaky" : status,
    output,
    isWhole: kept?.complete ?? false,
    tests: new Map(tests.map((test) => [test.id, test])),
    failing: tests.filter(fails),
    notLoaded: tests.filter((test) => test.status === "not_loaded"),
  };
}

export function passes(subject: { status: string } | undefined): boolean {
  return subject?.status === "passed" || subject?.status === "flaky";
}

export function fails(subject: { status: string } | undefined): boolean {
  return subject?.status === "failed" || subject?.status === "not_loaded";
}

/** Whether a check failed for a reason that no test in its report accounts for, such as a linter in the same script. */
export function failsBesideTests(results: Results | undefined): boolean {
  return results?.status === "failed" && results.failing.length === 0;
}

/** Whether the test is in the file, package or crate that did not load. */
export function isIn(test: Test, notLoaded: Test): boolean {
  if (test.file !== undefined && test.file === notLoaded.file) return true;
  // A compiler's error may name a whole package whose tests go by their own target.
  return test.id.startsWith(`${notLoaded.id}::`) || (!test.file && !notLoaded.file && !notLoaded.id.includes("/"));
}

/**
 * How a test that is known from one tree fares on another. `failed` means that it loaded and then failed, which is
 * what evidence needs. Undefined means that it did not run there.
 */
export function outcomeOn(results: Results | undefined, test: Test): Pick<Test, "status" | "message"> | undefined {
  if (!results) return undefined;
  const found = results.tests.get(test.id) ?? results.notLoaded.find((entry) => isIn(test, entry));
  if (found?.missingName) return { status: "not_loaded", message: found.message };
  if (found || results.isWhole || (results.status !== "failed" && results.status !== "timeout")) return found;
  // The check failed before its runner could report, as when a compiler runs first.
  return { status: "not_loaded", message: results.output };
}

export function summarize(run: CheckRun): CheckResult {
  const { status, output, tests } = resultsOf(run);
  const summary = { name: run.check.name, status, ms: run.ms, output };
  const count = run.report && { tests: [...tests.values()].filter((test) => test.status !== "skipped").length };
  const rewrote = status === "passed" && run.rewrote.length > 0;
  return { ...summary, ...count, ...(rewrote && { status: "rewrote", output: run.rewrote.slice(0, 50).join("\n") }) };
}

/** Lines that differ from run to run, or when code moves, without meaning anything else. */
const INCIDENTAL =
  /\/tmp\/\S+|\b0x[\da-f]+|\b\d\d:\d\d:\d\d\S*|\b\d+(\.\d+)? ?(ms|µs|ns|s|sec|seconds?)\b|duration_ms:? [\d.]+|(:\d+){1,2}\b|\(\d+,\d+\)|\b[lL]ine \d+|^[\s>]*\d+(:\d+| *\|)/g;
const TOTALS = /\b\d+ (?:previous |other |source )?(error|warning|problem|issue|file|offense|violation|fixable)s?\b/g;

function comparable(output: string): string[] {
  const lines = output.split("\n").map((line) => line.replace(INCIDENTAL, "").replace(/\s+/g, " ").trim());
  return lines.filter(Boolean);
}

/** Whether every line of a failure was in the earlier one too. Silence, or output that was cut, cannot tell. */
export function hasNothingNew(output: string, earlier: string): boolean {
  const [now, before] = [comparable(output), comparable(earlier)];
  if (now.length === 0 || /^\[(…|[\d,]+ more failures)/m.test(output)) return false;
  // With fewer complaints, the totals differ too.
  const key = (line: string): string => (now.length < before.length ? line.replace(TOTALS, "$1") : line);
  const left = new Map<string, number>();
  for (const line of before) left.set(key(line), (left.get(key(line)) ?? 0) + 1);
  return now.every((line) => {
    const count = left.get(key(line)) ?? 0;
    left.set(key(line), count - 1);
    return count > 0;
  });
}

/** Where a stack begins, in JavaScript and Java, Go, and Rust. Python's follows an empty line or begins with `File`. */
const STACK = /\n(?:\s+at |goroutine \d|stack backtrace:)/;
const PYTHON_STACK = /\n(?:\n| +File ")/;

/** Whether it is the same test with the same message. Its stack is left out, since that changes with the code. */
export function failsAlike(a: TestResult, b: TestResult): boolean {
  const messageOf = ({ message = "", file }: TestResult): string => {
    const [text = ""] = message.split(file?.endsWith(".py") ? PYTHON_STACK : STACK);
    return comparable(text.replace(/\(\d+\) panicked at .*/g, "panicked")).join("\n");
  };
  return a.id === b.id && messageOf(a) === messageOf(b);
}
