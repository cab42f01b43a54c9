/** What a line looks like, whichever program printed it. */

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"));
}

/** A line that reports a failure, as opposed to one that merely holds the word "error". */
export const ERROR_LINE = anyOf(
  /^\s*(?:✖|●|not ok\b|Failed |panic:|Traceback \(|_{4,} )/,
  /\b(?:FAIL|FAILED|FAILURE|ERROR|FATAL)\b/,
  /(?:^\s*|[:-] )(?:[Ee]rror|fatal)(?::|\[| TS\d)/,
  /^(?:[E#]\s+|\s*)[\w.]*(?:Error|Exception)(?::| \[)/,
  /\bpanicked at /,
);

/** A test, or a file of tests, that passed. */
export const PASSED = anyOf(
  /^\s*(?:[✔✓√] |ok \d+ |PASS |--- PASS: |ok {2}\t)/,
  / \.\.\. ok$/,
  /^\S+::\S.* PASSED\b|^PASSED \S+::/,
  /^(?:\S+\.py )?[.sx]+ +\[ *\d+%\]$/,
);

/** A line of a test run's closing summary. */
export const TOTALS = anyOf(
  /\b\d+ (?:passed|failed|passing|failing|errors?)\b|\b(?:pass|fail) \d/,
  /^(?:Ran \d|FAILED \(|(?:ok {2}|FAIL)\t)/,
);

/** What runners print around each test, whatever its result. */
export const TEST_NOISE = anyOf(
  /^\s*(?:▶ |# Subtest: |=== (?:RUN|PAUSE|CONT|NAME) |1\.\.\d+$)/,
  /^\s+(?:---|\.\.\.|duration_ms: [\d.]+|type: '(?:test|suite)')$/,
);

/** A step of an install or a build that went well. */
export const PROGRESS = anyOf(
  /^\s+(?:Compiling|Checking|Downloading|Downloaded|Fresh) \S+ v\d/,
  /^\s*(?:Requirement already satisfied: |Collecting \S|Using cached |Downloading \S+ \(\d)/,
  /^(?:go: downloading |(?:\[INFO\] )?Download(?:ing|ed) from |Progress: resolved |Get:\d+ http)/,
);

/** A stack frame, or the place of a failure. */
export const LOCATION = anyOf(
  /^\s*(?:at .*:\d+|❯ .*:\d+|--> \S+:\d+|File ".*", line \d+|location: |test at )/,
  /^\S+:\d+:(?: \w+| in \S+)? ?$/,
  /\bpanicked at \S+:$/,
  /^\t\S+\.go:\d+/,
);

/** Code that is not the project's own. */
export const LIBRARY =
  /node_modules|node:|site-packages|\/lib\/python\d|\/rustc\/|\/src\/(?:testing|runtime)\/|\(<anonymous>\)/;
