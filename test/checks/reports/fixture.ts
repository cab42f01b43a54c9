import { runWithReport } from "../../../src/checks/reports/run.ts";
import { NO_SANDBOX, openWork } from "../../sandbox/fixture.ts";
import { makeRepo } from "../../support/repo.ts";

/** A workspace with these files. Its `check` gives a run's output, its report, and the statuses by id. */
export async function project(files, settings = {}) {
  const work = await openWork(makeRepo(files), { sandbox: NO_SANDBOX ? "off" : "required", ...settings });
  const check = async (command, options = {}) => {
    const limits = { timeoutMs: 100_000, signal: new AbortController().signal };
    const { result, report } = await runWithReport(work.workspace, command, { ...limits, ...options });
    const tests = Object.fromEntries(report?.tests.map((test) => [test.id, test]) ?? []);
    const statuses = Object.fromEntries(report?.tests.map((test) => [test.id, test.status]) ?? []);
    return { exitCode: result.exitCode, output: result.output.text, report, tests, statuses };
  };
  return { ...work, check };
}
