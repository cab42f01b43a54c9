import { basename } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { TestReport, TestResult } from "../types.ts";
import type { RawTest, Session } from "./types.ts";

const MAX_TESTS = 200_000;
const MAX_NAME = 1000;
const MAX_MESSAGE = 2000;
const RANK: Record<RawTest["status"], number> = { passed: 0, failed: 1, not_loaded: 1, skipped: 2 };
const FOREIGN_FRAME = /^ +at .*(node:|node_modules\/|errand-reports-|<anonymous>\)$)/;

/** Errors that say that a name or a module does not exist, in Python, JavaScript and Ruby. */
const MISSING_NAME = new RegExp(
  [
    "^(ImportError: cannot import name|ModuleNotFoundError|AttributeError: (module|type object) \\S+ has no attribute)",
    "^TypeError: (\\(0 ?, [\\w$.]+\\)|[\\w$]+(\\.[\\w$]+)?)(\\(\\.\\.\\.\\))? is not a (function|constructor)",
    "^\\w*Error[^:]{0,30}: (Cannot find (module|package)|.{0,300} does not provide an export named)",
    "^(NameError: uninitialized constant|LoadError|NoMethodError: undefined method \\S+ for (module |class |\\S+:(Module|Class)))",
  ].join("|"),
);

/** One report from all that ran under a command. `root` is the checkout's path, which differs between workspaces. */
export function mergeSessions(sessions: Session[], root: string): TestReport | undefined {
  if (sessions.length === 0) return undefined;
  const all = sessions.flatMap((session) => withSameNamesSorted(session.tests));
  const local = (text: string): string => text.replaceAll(`file://${root}/`, "").replaceAll(`${root}/`, "");
  const ids = new Set<string>();
  const repeats = new Map<string, number>();

  const tests = all.slice(0, MAX_TESTS).map((raw): TestResult => {
    const file = raw.file && local(raw.file);
    const title = local(raw.name).slice(0, MAX_NAME);
    const name = [raw.scope ?? file, title].filter(Boolean).join("::");
    const stable = withoutTemporaries(name);
    let id = stable;
    while (ids.has(id)) {
      repeats.set(stable, (repeats.get(stable) ?? 1) + 1);
      id = `${stable} #${repeats.get(stable)}`;
    }
    ids.add(id);
    const test: TestResult = { id, name, status: raw.status };
    if (file && !file.startsWith("/")) test.file = file;
    if (raw.retried && raw.status === "passed") test.retried = true;
    if (raw.message && (raw.status === "failed" || raw.status === "not_loaded")) {
      const message = stripVTControlCharacters(raw.message.slice(0, 4 * MAX_MESSAGE)).trim();
      const lines = message.split("\n").filter((line) => !FOREIGN_FRAME.test(line));
      test.message = local(lines.join("\n")).slice(0, MAX_MESSAGE);
      if (lacksName(raw, lines)) test.missingName = true;
    }
    return test;
  });
  return {
    runners: [...new Set(sessions.map(({ runner }) => runner).filter(Boolean))].sort(),
    tests,
    complete: all.length <= MAX_TESTS && sessions.every(({ complete }) => complete),
  };
}

/** Tests of one name are told apart only by a number, which must not depend on the order in which they ran. */
function withSameNamesSorted(tests: RawTest[]): RawTest[] {
  const groups = new Map<string, RawTest[]>();
  for (const test of tests) {
    const key = withoutTemporaries(`${test.scope ?? test.file}::${test.name.slice(0, MAX_NAME)}`);
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(test);
  }
  return [...groups.values()].flatMap((group) => group.sort((a, b) => RANK[a.status] - RANK[b.status]));
}

/**
 * For a command that passed, as `pytest || pytest --lf` and gotestsum can: the failures of a test that passed later
 * were only tries.
 */
export function withRerunsJoined(sessions: Session[]): Session[] {
  const passedLater = new Map<string, RawTest>();
  const tries = new Set<RawTest>();
  for (const test of sessions.flatMap(({ tests }) => tests).reverse()) {
    const key = `${test.scope ?? test.file}::${test.name}`;
    const later = passedLater.get(key);
    if (test.status === "passed") passedLater.set(key, test);
    if (test.status !== "failed" || !later) continue;
    later.retried = true;
    tries.add(test);
  }
  return sessions.map((session) => ({ ...session, tests: session.tests.filter((test) => !tries.has(test)) }));
}

/** Leaves out of `others` the TAP and JUnit XML in which a hooked runner tells its results a second time. */
export function withoutRepeats(hooked: Session[], others: Session[], root: string): Session[] {
  if (others.length === 0) return others;
  // Each format joins the parts of a name in its own way.
  const letters = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "");
  const known = new Set<string>();
  for (const { name, file = "" } of hooked.flatMap(({ tests }) => tests)) {
    const path = file.replace(`${root}/`, "");
    const last = name.split(/ > |::|\.(?=\w+$)/).at(-1) ?? "";
    for (const form of name ? [name, last, path + name] : [file, path, path.replace(/\.\w+$/, "")])
      known.add(letters(form));
  }
  const runners = new Set(hooked.map(({ runner }) => runner));
  return others.filter(({ runner, tests }) => {
    const repeated = tests.filter(({ name }) => known.has(letters(name)));
    return !runners.has(runner) && (runner.startsWith("cargo") || repeated.length * 2 <= tests.length);
  });
}

/** Gives each test the first of its guesses that exactly one of `paths` ends with. */
export function resolveGuesses(tests: RawTest[], paths: string[]): void {
  const byEnding = new Map<string, string | undefined>();
  for (const path of paths) {
    for (const { index } of path.matchAll(/(?<=^|\/)./g)) {
      const ending = path.slice(index);
      byEnding.set(ending, byEnding.has(ending) ? undefined : path);
    }
  }
  for (const test of tests) {
    const guess = test.guesses?.find((one) => one.startsWith("/") || byEnding.has(one));
    if (guess) test.file = guess.startsWith("/") ? guess : byEnding.get(guess);
  }
}

function withoutTemporaries(name: string): string {
  return name
    .replace(
      /(?<![\w.])(\/private)?\/(tmp|var\/tmp|var\/folders\/[^/]+\/[^/]+\/T)\/(pytest-of-[^/]+\/)?[\w.-]+/g,
      "<tmp>",
    )
    .replace(
      /(?<= at |:)0x[\da-f]{8,}|(?<=\$\$Lambda)(\$\d+)?\/0x[\da-f]+|(?<=[\w;]@)[\da-f]{5,8}(?![\w.-])/g,
      "<address>",
    )
    .replace(/(?<=\.[a-z]{1,4}):\d+(:\d+)?\b/g, "");
}

/** The same error from inside the code under test is a fault of that code, so it must come from the test's own file. */
function lacksName({ file, raisedIn, status }: RawTest, lines: string[]): boolean {
  if (status !== "failed" || !MISSING_NAME.test(lines[0] ?? "")) return false;
  // TAP names no file, so nothing shows that the code under test threw.
  if (!file) return true;
  const origin = raisedIn ?? lines.find((line) => /^ +at /.test(line));
  return origin?.includes(basename(file)) ?? false;
}
