import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { processesWith } from "../../support/action.ts";
import { startFakeGitHub } from "../../support/fake-github.ts";
import { answer, startModelServer } from "../../support/model-server.ts";
import { DIST, lacks } from "../../support/needs.ts";
import { git, makeRepo, tempDir, writeFiles } from "../../support/repo.ts";

const KEY = ["dummy", "doctor", "key", "0123456789"].join("-");
const SANDBOX = lacks("sandbox") ? ["--sandbox", "off"] : [];
const withPolicy = (policy, files = {}) => makeRepo({ ...files, ".github/errand.yml": JSON.stringify(policy) });
const workflow = (permissions, inputs = { model: "openai/gpt-5", api_key: "${{ secrets.MODEL_KEY }}" }) => ({
  ".github/workflows/agent.yml": JSON.stringify({
    permissions,
    jobs: { a: { steps: [{ uses: "acme/errand@v1", with: inputs }] } },
  }),
});

function errand(cwd, args, env = {}) {
  const options = { cwd, env: { PATH: process.env.PATH, HOME: tempDir(), ...env }, extendEnv: false, reject: false };
  return execa(process.execPath, [join(DIST, "cli.js"), ...args], options);
}

async function doctor(cwd, flags = [], env = {}) {
  const { stdout, stderr, exitCode } = await errand(cwd, ["doctor", "--json", ...SANDBOX, ...flags], env);
  expect(stderr).toBe("");
  const { ok, diagnoses } = JSON.parse(stdout);
  expect(exitCode).toBe(ok ? 0 : 1);
  const about = (name) =>
    diagnoses
      .filter(({ subject }) => subject === name)
      .map(({ status, message, output, mend }) => [`${status}:`, message, output, mend].join(" "))
      .join("\n");
  return { ok, about, stdout };
}

test("ends green after init, in colour only when asked, and leaves the checkout alone", async () => {
  const root = makeRepo({ "package.json": JSON.stringify({ scripts: { test: "touch made" } }) });
  await errand(root, ["init", "--action", "acme/errand@v1"], { npm_config_registry: "http://localhost:1" });
  const plain = await errand(root, ["doctor", ...SANDBOX], { NO_COLOR: "1" });
  expect(plain.stdout).toMatch(
    /✓ policy[^]*✓ workflow[^]*set ANTHROPIC_API_KEY[^]*✓ checks +npm test passes[^]*No problems found/,
  );
  expect([plain.exitCode, plain.stdout.includes("\x1b")]).toEqual([0, false]);
  expect(git(root, "status", "--porcelain")).toBe("?? .github/");
  expect((await errand(makeRepo(), ["doctor"], { FORCE_COLOR: "1" })).stdout).toContain("\x1b[32m✓");
});

test("names a fault in the policy and in the workflow's rights together", async () => {
  const { ok, about } = await doctor(withPolicy({ limits: { timout: "1m" } }, workflow({ contents: "read" })));
  expect(ok).toBe(false);
  expect(about("policy")).toMatch(/^problem: .github\/errand.yml:1.*Did you mean "timeout"/);
  expect(about("workflow")).toMatch(/^problem: .*contents, pull-requests, issues/);
  expect(about("checks")).toMatch(/^skipped/);
});

test("fails on the placeholder, and says which checks are left to CI", async () => {
  const job = (more) => ({ "runs-on": "ubuntu-latest", steps: [{ run: "npm test" }], ...more });
  const root = makeRepo({
    "package.json": JSON.stringify({ scripts: { test: "true", e2e: "true" } }),
    ".github/workflows/agent.yml": workflow("write-all")[".github/workflows/agent.yml"].replace("acme", "OWNER"),
    ".github/workflows/ci.yml": JSON.stringify({
      on: "pull_request",
      jobs: { unit: job(), e2e: job({ services: { db: { image: "postgres" } }, steps: [{ run: "npm run e2e" }] }) },
    }),
  });
  const { ok, about } = await doctor(root);
  expect([ok, about("workflow")]).toEqual([false, expect.stringMatching(/^problem: .*Replace OWNER/)]);
  expect(about("checks")).toMatch(/^ok: npm test passes.*\nskipped: .*e2e.* is left to CI.*service/);
});

test("tries the key with one short request, and never shows it", async () => {
  const server = await startModelServer([answer("OK")], { key: KEY });
  onTestFinished(server.close);
  const root = withPolicy({ models: { "compatible/small": { input: 1, output: 1 } } });
  const withKey = (key) => doctor(root, ["--model", "compatible/small", "--base-url", server.url, "--api-key", key]);
  expect((await withKey(KEY)).about("model")).toMatch(/^ok: compatible\/small answered/);
  expect(server.requests).toHaveLength(1);
  const wrong = await withKey(`${KEY}-old`);
  expect(wrong.about("model")).toMatch(/^problem: .*api_key/);
  expect(wrong.stdout).not.toContain(KEY);
});

test("sends no key to an address that only the repository names", async () => {
  const server = await startModelServer([answer("OK")]);
  onTestFinished(server.close);
  const root = makeRepo(workflow("write-all", { model: "compatible/small", base_url: server.url }));
  expect((await doctor(root, [], { COMPATIBLE_API_KEY: KEY })).about("model")).toMatch(
    /^skipped: .*COMPATIBLE_BASE_URL/,
  );
  expect(server.requests).toEqual([]);
});

test("asks the forge about the token's rights, the pull request setting and the secret", async () => {
  const github = await startFakeGitHub({ files: workflow("write-all") });
  onTestFinished(github.close);
  let isReady = true;
  const setting = () => [200, { default_workflow_permissions: "read", can_approve_pull_request_reviews: isReady }];
  github.route("GET /repos/{owner}/{repo}/actions/permissions/workflow", setting);
  github.route("GET /repos/{owner}/{repo}/actions/secrets/{secret_name}", ({ params }) =>
    isReady ? [200, { name: params.secret_name }] : [404, { message: "Not Found" }],
  );
  const root = makeRepo(workflow("write-all"));
  git(root, "remote", "add", "origin", `${github.url}/acme/widgets.git`);
  const env = { GH_TOKEN: github.token, GITHUB_SERVER_URL: github.url, GITHUB_API_URL: github.apiUrl };
  const token = async (more = {}) => (await doctor(root, [], { ...env, ...more })).about("token");

  expect(await token()).toMatch(/^ok: It may push to acme\/widgets.*\nok: .*\nok: The secret MODEL_KEY/);
  expect(await token({ GH_TOKEN: "expired" })).toMatch(/^problem: It cannot read acme\/widgets: Bad credentials/);
  isReady = false;
  github.rights.contents = "read";
  expect(await token()).toMatch(
    /^problem: [^]*contents: write[^]*problem: .*create and approve[^]*warning: .*gh secret set MODEL_KEY/,
  );
  git(root, "remote", "set-url", "origin", "git@example.com:acme/widgets.git");
  expect(await token()).toMatch(/^skipped: The remote "origin" is not on/);
});

test("runs setup when the checks need it, which in a job is a problem", async () => {
  const root = withPolicy({ checks: ["test -f installed"], setup: ["touch installed"] });
  const local = await doctor(root);
  expect([local.ok, local.about("setup")]).toEqual([true, expect.stringContaining("pass only after it")]);
  expect((await doctor(root, [], { GITHUB_ACTIONS: "true" })).about("setup")).toMatch(
    /^problem: .*a step before errand/,
  );
});

test("stops at Ctrl-C, and leaves no check running", async () => {
  const check = `sleep 600.${process.pid}`;
  const child = errand(withPolicy({ checks: [check] }), ["doctor", ...SANDBOX]);
  await expect.poll(() => processesWith(check).length, { timeout: 60_000 }).toBeGreaterThan(0);
  child.kill("SIGINT");
  expect((await child).exitCode).toBe(130);
  expect(processesWith(check)).toEqual([]);
});

describe.skipIf(lacks("sandbox"))("a check that is green outside the sandbox and red inside", () => {
  test("gets the policy lines that make it green", async () => {
    const [service, home] = [await startModelServer([]), tempDir()];
    onTestFinished(service.close);
    const port = Number(new URL(service.url).port);
    writeFiles(home, { ".cache/my-tool/data": "" });
    const script = `let status = 0;
      const fail = (error) => { console.log(error.message); status = 1; };
      if (!process.env.DATABASE_URL) fail(new Error("DATABASE_URL is not set"));
      try { require("fs").readFileSync(process.env.HOME + "/.cache/my-tool/data"); } catch (error) { fail(error); }
      require("net").connect(${port}, "127.0.0.1", () => process.exit(status)).on("error", (error) => { fail(error); process.exit(1); });`;
    const run = (policy, flags = []) =>
      doctor(withPolicy({ checks: ["node check.cjs"], ...policy }, { "check.cjs": script }), flags, {
        HOME: home,
        DATABASE_URL: "postgres://db",
      });

    const red = await run({});
    expect(red.ok).toBe(false);
    for (const mend of [`services: [${port}]`, "env: [DATABASE_URL]", 'expose: ["~/.cache/my-tool"]'])
      expect(red.about("checks")).toContain(mend);
    const green = await run({
      network: { services: [port] },
      env: ["DATABASE_URL"],
      files: { expose: ["~/.cache/my-tool"] },
    });
    expect(green.about("checks")).toMatch(/^ok: node check.cjs passes in the sandbox/);
  });
});
