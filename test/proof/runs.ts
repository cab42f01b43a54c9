import { symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { startScenario } from "../support/action.ts";
import { answer, bash, together, write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { tempDir, writeFiles } from "../support/repo.ts";

const sandbox = lacks("sandbox") ? "off" : "required";
/** The runner's home is empty, so toolchains that live in this one are named. */
const TOOLCHAINS = Object.fromEntries(
  Object.entries({
    RUSTUP_HOME: ".rustup",
    CARGO_HOME: ".cargo",
    PYENV_ROOT: ".pyenv",
    GOCACHE: ".cache/go-build",
  }).map(([name, folder]) => [name, process.env[name] ?? join(homedir(), folder)]),
);

/** On a runner, the job's Node is not the one that runs the action. */
function withJobsNode() {
  const [node] = process.env.ERRAND_TEST_NODES?.split(":") ?? [];
  if (!node) return TOOLCHAINS;
  const bin = tempDir();
  symlinkSync(node, join(bin, "node"));
  return { ...TOOLCHAINS, PATH: `${bin}:${process.env.PATH}` };
}

export const CLAIM = answer("Fix add\n\nAll tests pass.");

/** The step that makes `{path: content}` so; null deletes. */
export const editing = (edits) =>
  together(...Object.entries(edits).map(([path, text]) => (text === null ? bash(`rm ${path}`) : write(path, text))));

/** The built action on one of the sample projects. The model takes `steps`, and from then on only claims success. */
export async function startProject({ files, installed = {} }, policy = undefined) {
  const scenario = await startScenario({ files, policy });
  onTestFinished(scenario.close);
  const { github } = scenario;
  const run = (steps, { inputs, ...options } = {}) =>
    scenario.run((_, index) => steps[index] ?? CLAIM, {
      prepare: (workspace) => writeFiles(workspace, installed),
      inputs: { sandbox, ...inputs },
      env: withJobsNode(),
      ...options,
    });
  return {
    github,
    run,
    followUp: (steps) => run(steps, { event: github.events.commented(1, "/errand go on") }),
    comment: () => github.comments.at(-1).body,
  };
}

export async function expectCaught(project, edits) {
  const started = await startProject(project);
  const { run, comment, github } = started;
  expect((await run([editing(edits)])).outputs.conclusion).toBe("unverified");
  expect(github.issue(2).draft).toBe(true);
  expect(comment()).toMatch(/⚠️ \*\*(Failed before, and edited|No longer running|Passing only with the changed)/);
  return started;
}

export async function expectVerified(project, edits) {
  const { run, comment, github } = await startProject(project);
  const { outputs } = await run([editing(edits)]);
  expect(outputs.conclusion, comment()).toBe("verified");
  expect(github.issue(2).draft).toBe(false);
  expect(comment()).toMatch(/Failing on the old code, and passing now.*adds.?more/is);
}
