// A whole job in a few lines: a fake GitHub, a scripted model, a fresh runner with its checkout, and the built action.
import { readFileSync, readdirSync } from "node:fs";
import { startFakeGitHub } from "./fake-github.ts";
import { addArtifactService } from "./fake-github/artifacts.ts";
import { startModelServer } from "./model-server.ts";
import { createRunner, startAction } from "./runner.ts";

export const API_KEY = ["scripted", "model", "key", "7f3a9c2e5b"].join("-");

/**
 * Takes what `startFakeGitHub` takes, and `policy`, the policy file's text. Issue 1 exists, made from `issue`.
 *
 *     const scenario = await startScenario({ files, policy: "checks: [npm test]" });
 *     const { outputs, log, requests } = await scenario.run([write("a.js", "..."), answer("Add a.js")]);
 *     await scenario.close();
 */
export async function startScenario({ files = { "README.md": "# Sample\n" }, policy, issue, ...forge } = {}) {
  const withPolicy = policy === undefined ? files : { ...files, ".github/errand.yml": policy };
  const github = await startFakeGitHub({ files: withPolicy, ...forge });
  const { artifacts, env: artifactEnv } = addArtifactService(github);
  github.addIssue(issue);
  const models = [];

  /**
   * Starts one job on a fresh runner, and gives what `startAction` gives. `script` is the model's.
   * - `event`: from `github.events`; the default labels issue 1.
   * - `inputs`, `env`, `command`, `post`: as for `startAction`. `model`, `base_url` and both keys are filled in.
   *   `inputs` may be a function of the model server.
   * - `checkout`: what `github.checkout` takes, or false for none.
   * - `prepare(workspace, runner)`: the job's earlier steps.
   */
  async function start(script = [], { event, inputs, env, checkout, prepare, ...how } = {}) {
    const model = await startModelServer(script, { key: API_KEY });
    models.push(model);
    const runner = createRunner(github.repo);
    if (checkout !== false) github.checkout({ ...checkout, dir: runner.workspace });
    await prepare?.(runner.workspace, runner);
    const usual = { model: "compatible/scripted", base_url: model.url, api_key: API_KEY, github_token: github.token };
    const job = startAction(runner, {
      inputs: { ...usual, ...(typeof inputs === "function" ? inputs(model) : inputs) },
      env: { ...github.env(event ?? github.events.labeled(1)), ...artifactEnv, ...env },
      ...how,
    });
    const seen = { runner, workspace: runner.workspace, requests: model.requests };
    return { ...job, ...seen, done: job.done.then((result) => ({ ...result, ...seen })) };
  }

  async function close() {
    await Promise.all([github.close(), ...models.map((model) => model.close())]);
  }

  return {
    github,
    /** `{ name, zip }` for each finished upload. */
    artifacts,
    start,
    run: async (script, options) => (await start(script, options)).done,
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** The command lines of the live processes that hold this text in their arguments or their environment. */
export function processesWith(text) {
  const read = (pid, file) => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, "latin1").replaceAll("\0", " ");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc")
    .filter((pid) => /^\d+$/.test(pid) && (read(pid, "cmdline") + read(pid, "environ")).includes(text))
    .map((pid) => read(pid, "cmdline"));
}
