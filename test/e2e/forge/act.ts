import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { startModelServer } from "../../support/model-server.ts";
import { DIST, ROOT } from "../../support/needs.ts";
import { makeRepo, tempDir, writeFiles } from "../../support/repo.ts";

const composite = (script) =>
  `name: stand-in\ndescription: stand-in\nruns:\n  using: composite\n  steps:\n    - shell: bash\n      run: ${script}\n`;

/** GitHub's own actions cannot be downloaded in a test. Node is there already, and the checkout is one shallow clone. */
const STAND_INS = {
  "actions/checkout@v7": composite('git clone -q --depth 1 "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .'),
  "actions/setup-node@v7": composite("node --version"),
  "actions/cache/restore@v5": composite("echo no cache"),
};

let runs = 0;

/** Runs one of examples/ under act, with the built action. Only the model is changed, to the one at `modelUrl`. */
export async function runExample(
  file,
  repository,
  { event, payload = {}, modelUrl, model = "compatible/scripted", inputs = {}, runId = ++runs },
) {
  const dir = tempDir();
  const chosen = Object.entries({ model, base_url: modelUrl, ...inputs }).map(
    ([name, value]) => `$1${name}: ${value}\n`,
  );
  const workflow = readFileSync(join(ROOT, "examples", file), "utf8").replace(
    /^( +)model: .*\n(?: +base_url: .*\n)?/gm,
    chosen.join(""),
  );
  const project = makeRepo({ ".github/workflows/errand.yml": workflow }, join(dir, "project"));
  writeFiles(dir, { "event.json": JSON.stringify(payload) });

  cpSync(DIST, join(dir, "OWNER/errand/dist"), { recursive: true });
  cpSync(join(ROOT, "action.yml"), join(dir, "OWNER/errand/action.yml"));
  cpSync(join(ROOT, "package.json"), join(dir, "OWNER/errand/package.json"));
  for (const [name, text] of Object.entries(STAND_INS)) writeFiles(dir, { [`${name.split("@")[0]}/action.yml`]: text });
  const repositories = ["OWNER/errand@v1", ...Object.keys(STAND_INS)].map((name) => {
    const [path, version] = name.split("@");
    const repo = path.split("/").slice(0, 2).join("/");
    return `--local-repository=${repo}@${version}=${join(dir, repo)}`;
  });

  const tip = await repository.get("/branches/main");
  const env = {
    GITHUB_SERVER_URL: repository.url,
    GITHUB_API_URL: `${repository.url}/api/v1`,
    GITHUB_REPOSITORY: repository.name,
    GITHUB_REF: "refs/heads/main",
    SHA_REF: tip.commit.id,
    GITHUB_RUN_ID: runId,
    npm_config_prefer_offline: true,
    npm_config_audit: false,
    npm_config_update_notifier: false,
  };
  const secrets = {
    GITHUB_TOKEN: repository.token,
    ERRAND_TOKEN: repository.token,
    ANTHROPIC_API_KEY: "scripted-model-key",
  };
  const { all, exitCode } = await execa(
    "act",
    [
      event,
      `--eventpath=${join(dir, "event.json")}`,
      `--actor=${payload.sender?.login ?? "owner"}`,
      "--platform=ubuntu-latest=-self-hosted",
      "--container-daemon-socket=-",
      `--action-cache-path=${join(dir, "cache")}`,
      "--no-cache-server",
      "--no-skip-checkout",
      "--action-offline-mode",
      ...repositories,
      ...Object.entries(env).map(([name, value]) => `--env=${name}=${value}`),
      ...Object.entries(secrets).map(([name, value]) => `--secret=${name}=${value}`),
    ],
    { cwd: project, all: true, reject: false, env: { ACT_DISABLE_VERSION_CHECK: "1" } },
  );
  const conclusions = [...all.matchAll(/::set-output:: conclusion=(\w+)/g)].map(([, conclusion]) => conclusion);
  return { log: all, exitCode, conclusions };
}

/** Runs an example with a scripted model, expects those conclusions, and gives what the model was sent. */
export async function job(file, repository, options, script, ...conclusions) {
  const model = await startModelServer(script);
  try {
    const result = await runExample(file, repository, { ...options, modelUrl: model.url });
    expect({ conclusions: result.conclusions, exitCode: result.exitCode }, result.log).toEqual({
      conclusions,
      exitCode: 0,
    });
    return model.requests.map(({ raw }) => raw);
  } finally {
    await model.close();
  }
}
