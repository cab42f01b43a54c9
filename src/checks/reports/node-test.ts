import { node } from "./node.ts";
import type { Runner } from "./types.ts";

/**
 * Listens to the documented events of the TestsStream in each test file's own process. A `--test-reporter` flag would
 * clash with the command's own, and would show a file that calls `process.exit(0)` as a pass.
 */
const hook = String.raw`{
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  let report = isChild ? begin("node:test") : undefined;
  if (report && !isWanted(main)) {
    report.end();
    process.exit(0);
  }
  // With --test-isolation=none, one process runs all the files.
  const isShared = !isChild && process.execArgv.includes("--test");
  let hasTests = false, hasFailed = false, isPlanned = false, isDrained = false, crash;

  const watch = () => {
    process.on("uncaughtExceptionMonitor", (error) => (crash = crash || error));
    process.on("beforeExit", () => (isDrained = true));
    process.on("exit", (code) => {
      const whole = { name: "", file: isShared ? undefined : main, message: crash && describe(crash) };
      // A file without tests is one test, as it is for the runner.
      if (code === 0 && !hasTests && isDrained) report.test({ ...whole, status: "passed" });
      const didRun = hasTests || !crash || crash.code === "ERR_ASSERTION";
      if (code !== 0 && !hasFailed) report.test({ ...whole, status: didRun ? "failed" : "not_loaded" });
      if (hasTests ? isPlanned : isDrained || crash) report.end();
    });
  };
  if (report) watch();

  const listen = (stream) => {
    const names = [];
    hasTests = true;
    stream.on("test:start", ({ nesting, name }) => names.splice(nesting, Infinity, name));
    stream.on("test:plan", ({ nesting }) => (isPlanned = isPlanned || nesting === 0));
    for (const outcome of ["pass", "fail"]) stream.on("test:" + outcome, ({ nesting, name, skip, todo, expectFailure, file, details = {} }) => {
      const { error, type } = details, marks = [skip, todo, outcome === "pass" && expectFailure];
      const isSkipped = marks.some((mark) => mark !== undefined && mark !== false);
      if (type === "suite" && !isSkipped && (!error || error.failureType === "subtestsFailed")) return;
      const status = isSkipped ? "skipped" : outcome === "pass" ? "passed" : "failed";
      hasFailed = hasFailed || status === "failed";
      const message = error && describe(error.cause || error);
      report.test({ name: [...names.slice(0, nesting), name].join(" > "), file: isShared ? file : main, status, message });
    });
  };

  const { prototype } = require("stream").Readable, push = prototype.push;
  prototype.push = function (event) {
    if (event && event.type === "test:enqueue" && this.constructor.name === "TestsStream") {
      prototype.push = push;
      // The process that starts the others has a test for each file.
      const isParent = !isChild && path.resolve(event.data.name) === (event.data.file || path.resolve(event.data.name));
      if (!isParent && !isChild && (report = begin("node:test"))) watch();
      if (report) listen(this);
    }
    return push.apply(this, arguments);
  };
}`;

export const nodeTest: Runner = { runtime: node, hook };
