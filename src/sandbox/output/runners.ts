/** How one family of test runners or compilers reports a failure. */
export interface Runner {
  /** Makes a function that is shown each line in turn, and names the failure that the line introduces. */
  reader(lines: string[]): (line: string, index: number) => string | undefined;
  /** The lines about it, when they are not simply those up to `end`. */
  body?(lines: string[], index: number, end: number, name: string): string[];
  /** Whether it is a suite that failed only because a test in it did. */
  isGroup?(name: string, body: string[], all: { name: string }[]): boolean;
  /** Failures listed one under the other share the message that follows the last. */
  sharesBody?: boolean;
  /** It only lists failures, whose messages are better told elsewhere. */
  lists?: boolean;
  /** The heading itself holds the message, so it is shown as it is. */
  titled?: boolean;
}

const matching = (pattern: RegExp): Runner["reader"] => {
  return () => (line) => pattern.exec(line)?.[1];
};

const indentOf = (line: string): number => line.length - line.trimStart().length;

/** The lines after a heading that are blank or indented further than it. */
function indentedBody(lines: string[], index: number, end: number): string[] {
  const body = lines.slice(index + 1, end);
  const depth = indentOf(lines[index] ?? "");
  const stop = body.findIndex((line) => line.trim() !== "" && indentOf(line) <= depth);
  return stop < 0 ? body : body.slice(0, stop);
}

/** node:test's spec reporter, and the many scripts that imitate it. */
const spec: Runner = {
  reader(lines) {
    // The closing list leaves out the suites, and has every message.
    const list = lines.indexOf("✖ failing tests:");
    return (line, index) => {
      if (index <= list || /^✖ (?:\d+ problems? |failing tests:)|# TODO/.test(line)) return undefined;
      const name = /^\s*✖ (.+?)(?: \([\d.]+m?s\))?$/.exec(line)?.[1];
      const file = name && /^test at (.+):\d+:\d+$/.exec(lines[index - 1] ?? "")?.[1];
      return file && !name.endsWith(file) ? `${file} > ${name}` : name;
    };
  },
  body(lines, index, end) {
    const place = lines[index - 1] ?? "";
    return [...indentedBody(lines, index, end), ...(place.startsWith("test at ") ? [place] : [])];
  },
};

const tap: Runner = {
  reader(lines) {
    // A suite's verdict follows those of its tests, so reading backwards meets the suite first.
    const names = new Map<number, string>();
    const suites: string[] = [];
    for (let index = lines.length - 1; index >= 0; index--) {
      const [, indent = "", name] = /^( *)not ok(?: \d+)?(?: -)? (.+)/.exec(lines[index] ?? "") ?? [];
      if (name === undefined || /# (?:TODO|SKIP)/i.test(name)) continue;
      suites.length = Math.floor(indent.length / 4);
      suites.push(name);
      names.set(index, suites.filter(Boolean).join(" > "));
    }
    return (_line, index) => names.get(index);
  },
  body: (lines, index, end) =>
    indentedBody(lines, index, end).map((line) => line.replace(/^(\s*)error: (?!\|)/, "$1  ")),
  isGroup: (_name, body) => body.some((line) => line.includes("failureType: 'subtestsFailed'")),
};

const vitest: Runner = {
  reader: () => (line) => /^ FAIL {2}(\S.*? > .+|\S.*(?= \[ .* \]$))/.exec(line.replace(/^ FAIL {3}/, " FAIL  "))?.[1],
  sharesBody: true,
};

const jest: Runner = {
  reader() {
    let file = "";
    return (line) => {
      file = /^ ?(?:FAIL|PASS) +(\S.*?)(?: \([\d.]+ m?s.*\))?$/.exec(line)?.[1] ?? file;
      const name = /^ {2}● (?!Console$)(.+)/.exec(line)?.[1];
      return name && file ? `${file} › ${name}` : undefined;
    };
  },
};

const mocha: Runner = {
  reader(lines) {
    let listing = false;
    return (line, index) => {
      listing ||= /^ {2}\d+ failing$/.test(line);
      if (!listing || !/^ {2}\d+\) /.test(line)) return undefined;
      const parts = lines.slice(index, index + mochaTitleLength(lines, index)).map((part) => part.trim());
      return parts.join(" ").replace(/^\d+\) |:$/g, "");
    };
  },
  body: (lines, index, end) => lines.slice(index + mochaTitleLength(lines, index), end),
};

function mochaTitleLength(lines: string[], index: number): number {
  return lines.slice(index, index + 10).findIndex((line) => line.endsWith(":")) + 1 || 1;
}

const PYTEST_SUMMARY = /^(?:FAILED|ERROR) (\S+\.py(?:::[^\s[]+(?:\[.*?\](?= - |$))?)?)(?: - (.*))?$/;

/** A failure's section is headed by its short name; the closing summary has the full one, but cuts the message. */
const pytestSection: Runner = {
  reader(lines) {
    const ids = new Map<string, string[]>();
    for (const line of lines) {
      const id = line.length < 1000 ? PYTEST_SUMMARY.exec(line)?.[1] : undefined;
      if (id === undefined) continue;
      const short = id.replace(/^.*?\.py::/, "").replace(/::(?=[^[\]]*(?:\[|$))/g, ".");
      ids.set(short, [...(ids.get(short)?.slice(0, 100) ?? []), id]);
    }
    return (line) => {
      const short = /^_+ (?:ERROR (?:collecting|at \w+ of) )?([^\s_].*?|_\w.*?) _+$/.exec(line)?.[1];
      if (short === undefined || (!ids.has(short) && !line.startsWith("___"))) return undefined;
      return ids.get(short)?.shift() ?? short;
    };
  },
};

const pytestSummary: Runner = {
  reader: matching(PYTEST_SUMMARY),
  body: (lines, index) => [PYTEST_SUMMARY.exec(lines[index] ?? "")?.[2] ?? ""],
  lists: true,
};

const unittest: Runner = { reader: matching(/^(?:FAIL|ERROR): (\w+ \([\w.]+\).*)/) };

const go: Runner = {
  reader: matching(/^\s*--- FAIL: (\S+) \(/),
  body(lines, index, end, name) {
    const after = lines[index + 1]?.startsWith("panic: ")
      ? lines.slice(index + 1, end)
      : indentedBody(lines, index, end);
    // With -v a test's log comes before its verdict, under the line that announced it.
    const before = lines.slice(Math.max(0, index - 2000), index);
    const start = before.findLastIndex((line) => line.startsWith("=== ") && line.endsWith(` ${name}`));
    const logged = start < 0 ? [] : indentedBody(before, start, before.length);
    return [...logged.filter((line) => !/^\s*--- /.test(line)), ...after];
  },
  isGroup: (name, body, all) =>
    body.length === 0 && all.slice(0, 2000).some((other) => other.name.startsWith(`${name}/`)),
};

const cargo: Runner = { reader: matching(/^---- (.+?)(?: \(line \d+\))? stdout ----$/) };

/** Lines that name a failure and say no more. */
const verdicts: Runner = {
  reader: () => (line) =>
    (
      /^test (.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. FAILED$/.exec(line) ??
      /^(\S+\.py::\S.*?) (?:FAILED|ERROR)(?: +\[ *\d+%\])?$/.exec(line) ??
      /^FAIL\t(\S+ \[(?:build|setup) failed\])$/.exec(line) ??
      /^rspec \S+ # (.+)/.exec(line)
    )?.[1],
  body: () => [],
};

/** Gradle, Maven and dotnet. */
const managed: Runner = {
  reader: () => (line) =>
    (
      /^(\S+ > .+) FAILED$/.exec(line) ??
      /^\[ERROR\] (?!Tests run)(\S+) +(?:-- )?Time elapsed: .* <<< (?:FAILURE|ERROR)!$/.exec(line) ??
      /^ {2}Failed (\S.*) \[[^\]]*s\]$/.exec(line)
    )?.[1],
};

/** tsc, gcc, clang, mypy, pyright, go build and rustc. A name leaves out the line, which any edit above it moves. */
const compiler: Runner = {
  reader: () => (line) => {
    const [, file, message] =
      /^\s*([^\s:(]+\.\w+)(?:\(\d+,\d+\):|:\d+(?::\d+)?(?::| -)) (?:fatal )?(error\b.*)/.exec(line) ??
      /^([^\s:]+\.go):\d+:\d+: (.+)/.exec(line) ??
      [];
    return file ? `${file}: ${message}` : /^(error\[E\d+\]: .+)/.exec(line)?.[1];
  },
  body: (lines, index, end) => {
    const body = lines.slice(index + 1, end);
    const stop = body.findIndex((line) => /^[^\s\d]/.test(line));
    return stop < 0 ? body : body.slice(0, stop);
  },
  titled: true,
};

/** The first that names a line has it. */
export const RUNNERS = [
  spec,
  tap,
  vitest,
  jest,
  mocha,
  pytestSection,
  pytestSummary,
  unittest,
  go,
  cargo,
  verdicts,
  managed,
  compiler,
];
