import { node } from "./node.ts";
import type { Runner } from "./types.ts";

/** Joins the run when any built-in reporter starts. A `--reporter` flag would replace those of the project's settings. */
const hook = String.raw`if (/\/vitest\/vitest\.mjs$/.test(main)) beforeMain(async () => {
  const join = (vitest) => {
    const report = begin("vitest");
    if (!report) return;
    let isWhole = true, isDone = false;
    const visit = (task, names, file) => {
      const { state, errors = [], retryCount } = task.result || {}, { tasks } = task;
      const message = errors.map((error) => describe({ message: error.message, stack: error.stack })).join("\n");
      const record = (status, name = names.join(" > ")) => report.test({ name, file, status, message, retried: retryCount > 0 });
      if (tasks) {
        if (errors.length > 0) record(task.filepath && tasks.length === 0 ? "not_loaded" : "failed", task.filepath && "");
        else if (["run", "queued"].includes(state)) isWhole = false;
        for (const child of tasks) visit(child, [...names, child.name], file);
      } else if (state === "pass" || state === "fail") record(state === "fail" ? "failed" : task.fails ? "skipped" : "passed");
      else if ([state, task.mode].some((one) => one === "skip" || one === "todo")) record("skipped");
      else isWhole = false;
    };
    const finish = () => {
      if (isDone) return;
      isDone = true;
      for (const file of vitest.state.getFiles()) visit(file, file.projectName ? [file.projectName] : [], file.filepath);
      const errors = vitest.state.getUnhandledErrors();
      if (errors.length > 0 && !vitest.config.dangerouslyIgnoreUnhandledErrors) {
        report.test({ name: "Unhandled errors", status: "failed", message: errors.map(describe).join("\n") });
      }
      if (isWhole) report.end();
    };
    // The second replaced the first in Vitest 3.
    vitest.reporters.push({ onFinished: finish, onTestRunEnd: finish });

    if (only) vitest.config.passWithNoTests = true;
    for (const project of only ? vitest.projects : []) {
      const glob = project.globTestFiles;
      project.globTestFiles = async (...args) => {
        const found = await glob.apply(project, args);
        return Array.isArray(found) ? found.filter(isWanted) : { ...found, testFiles: found.testFiles.filter(isWanted) };
      };
    }
  };

  const reporters = (await importBeside("dist/node.js")).ReportersMap || (await importBeside("dist/reporters.js")).ReportersMap;
  for (const { prototype } of Object.values(reporters)) {
    const onInit = prototype.onInit;
    if (onInit) prototype.onInit = function (vitest) {
      join(vitest);
      return onInit.apply(this, arguments);
    };
  }
});`;

export const vitest: Runner = { runtime: node, hook };
