import { node } from "./node.ts";
import type { Runner } from "./types.ts";

/** Listens to the events that reporters get. Mocha takes one `--reporter`, so a flag would replace the project's own. */
const hook = String.raw`onLoad(/\/lib\/mocha\.c?js$/, (Mocha) => {
  if (!Mocha || !Mocha.Runner || !Mocha.prototype) return;
  const { loadFilesAsync, run } = Mocha.prototype, reports = new WeakMap();
  const reportOf = (mocha) => reports.get(mocha) || reports.set(mocha, begin("mocha")).get(mocha);

  // The first file that does not load ends the run.
  if (loadFilesAsync) Mocha.prototype.loadFilesAsync = function () {
    const report = reportOf(this);
    let file;
    this.suite.on("pre-require", (context, loading) => (file = loading || file));
    const loading = loadFilesAsync.apply(this, arguments);
    if (report) loading.catch((error) => {
      report.test({ name: "", file, status: "not_loaded", message: describe(error) });
      report.end();
    });
    return loading;
  };

  Mocha.prototype.run = function () {
    const report = reportOf(this);
    if (!report) return run.apply(this, arguments);
    reports.delete(this);
    // Every file still loads, because one may hold hooks or globals for all.
    for (const kind of only ? ["suites", "tests"] : []) {
      this.suite[kind] = this.suite[kind].filter(({ file }) => !file || isWanted(file));
    }
    const runner = run.apply(this, arguments);
    for (const [event, status] of [["pass", "passed"], ["fail", "failed"], ["pending", "skipped"]]) {
      runner.on(event, (test, error) => {
        const file = test.file || (test.parent && test.parent.file) || undefined;
        const retried = status === "passed" && test.currentRetry() > 0;
        report.test({ name: test.titlePath().join(" > "), file, status, message: error && describe(error), retried });
      });
    }
    // Ahead of the listener that exits.
    return runner.prependOnceListener("end", report.end);
  };
});`;

export const mocha: Runner = { runtime: node, hook };
