import { node } from "./node.ts";
import type { Runner } from "./types.ts";

/** Wraps `runCLI`, through which every way of starting Jest goes. A `--reporters` flag would replace the project's own. */
const hook = String.raw`{
  let report;
  const replacing = (exports, name, value) => Object.create(exports, { [name]: { value, enumerable: true } });

  onLoad(/\/@jest\/core\/build\/(jest|index)\.js$/, (core) => replacing(core, "runCLI", async (argv, ...rest) => {
    const isListing = ["listTests", "showConfig", "clearCache"].some((flag) => argv[flag]);
    if (isListing || isBusy) return core.runCLI(argv, ...rest);
    report = begin("jest");
    // Patterns add up, so a command that has its own cannot be narrowed.
    if (only && ![argv._, argv.testPathPattern, argv.testPathPatterns].some((list) => list && list.length)) {
      argv = { ...argv, passWithNoTests: true, _: only.map((file) => file.replace(/[^\w/-]/g, ".") + "$") };
    }
    const outcome = await core.runCLI(argv, ...rest);
    if (!outcome.results.wasInterrupted) report.end();
    report = undefined;
    return outcome;
  }));

  const STATUS = { passed: "passed", failed: "failed" };
  onLoad(/\/@jest\/test-result\/build\/index\.js$/, (helpers) => replacing(helpers, "addResult", (all, result) => {
    const { testFilePath: file, testResults, testExecError, failureMessage, displayName } = result;
    const project = displayName ? [displayName.name || displayName] : [];
    for (const { ancestorTitles, title, status, failureMessages, failing, invocations } of report ? testResults : []) {
      const name = [...project, ...ancestorTitles, title].join(" > "), isExpected = failing && status === "passed";
      report.test({ name, file, status: isExpected ? "skipped" : STATUS[status] || "skipped", message: failureMessages.join("\n"), retried: invocations > 1 });
    }
    if (report && testExecError) {
      report.test({ name: "", file, status: testResults.length > 0 ? "failed" : "not_loaded", message: failureMessage || describe(testExecError) });
    }
    return helpers.addResult(all, result);
  }));
}`;

export const jest: Runner = { runtime: node, hook };
