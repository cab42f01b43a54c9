import { node } from "./node.ts";
import type { Runner } from "./types.ts";

/** Listens to the events that AVA's own reporters get. `--tap` would replace its output, and names no files. */
const hook = String.raw`if (/\/ava\/(entrypoints\/)?cli\.m?js$/.test(main)) beforeMain(async () => {
  const loaded = await importBeside(main.includes("/entrypoints/") ? "../lib/api.js" : "lib/api.js");
  const { prototype } = loaded.default, run = prototype.run;

  prototype.run = async function (options = {}) {
    const report = begin("ava");
    if (!report) return run.call(this, options);
    const declaring = new Set();
    let isWhole = true;
    const listen = ({ type, title = "", testFile: file, err, skip, todo, knownFailing }) => {
      const details = ((err && err.formattedDetails) || []).map(({ label, formatted }) => label + "\n" + formatted);
      const message = err && (err.type === "ava" && !err.formattedCause ? [err.message, ...details].join("\n") : describe(err));
      const record = (status) => report.test({ name: title, file, status, message });
      if (type === "declared-test") declaring.add(file);
      else if (type === "test-passed") record(knownFailing ? "skipped" : "passed");
      else if (type === "selected-test" && (skip || todo)) record("skipped");
      else if (["test-failed", "hook-failed", "unhandled-rejection"].includes(type)) record("failed");
      else if (type === "uncaught-exception") record(declaring.has(file) ? "failed" : "not_loaded");
      else if (["process-exit", "timeout", "interrupt"].includes(type)) isWhole = false;
    };
    // AVA 8 wraps each event as { name, data }.
    const on = (emitter, name, listener) => void emitter.on(name, (event) => listener(event.name === name ? event.data : event));
    on(this, "run", (plan) => on(plan.status, "stateChange", listen));

    // AVA fails when it has no file, so one is kept.
    const testFileSelector = (files) => (files.some(isWanted) ? files.filter(isWanted) : files.slice(0, 1));
    const canNarrow = only && ![options.files, options.filter].some((list) => list && list.length);
    const status = await run.call(this, canNarrow ? { ...options, testFileSelector } : options);
    const { remainingTests, failedTests, failedHooks } = status.stats;
    if (isWhole && (remainingTests === 0 || failedTests + failedHooks > 0)) report.end();
    return status;
  };
});`;

export const ava: Runner = { runtime: node, hook };
