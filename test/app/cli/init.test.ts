import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parsePolicy } from "../../../src/policy/parse.ts";
import { json } from "../../proof/trees.ts";
import { DIST, lacks } from "../../support/needs.ts";
import { git, makeRepo, tempDir, writeFiles } from "../../support/repo.ts";

const WORKFLOW = ".github/workflows/errand.yml";
const POLICY = ".github/errand.yml";

async function init(cwd, ...flags) {
  const env = { PATH: process.env.PATH, HOME: tempDir() };
  const result = await execa(process.execPath, [join(DIST, "cli.js"), "init", ...flags], {
    cwd,
    env,
    extendEnv: false,
    reject: false,
  });
  const read = (path) => readFileSync(join(git(cwd, "rev-parse", "--show-toplevel"), path), "utf8");
  return {
    ...result,
    read,
    steps: () => parse(read(WORKFLOW)).jobs.errand.steps,
    policy: () => parsePolicy(read(POLICY), POLICY),
  };
}

const SCRIPTS = { scripts: { test: "vitest" } };
const PYTEST = { "tests/test_a.py": "" };

test("writes a workflow and a policy for the project, and prints the two things left to do", async () => {
  const npmrc = `@acme:registry=https://me:${"pass" + "word"}@scoped.example.com/npm/\r\n; registry=https://old.example.com\r\n`;
  const root = makeRepo({
    "package.json": `\ufeff${json(SCRIPTS)}`,
    "package-lock.json": "{}",
    ".nvmrc": "22\n",
    ".npmrc": npmrc,
  });
  const { exitCode, stdout, steps, policy, read } = await init(
    root,
    "--action",
    "acme/errand@v1",
    "--model",
    "openai/gpt-5",
  );
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/1\. .*gh secret set OPENAI_API_KEY\n {2}2\. .*create and approve pull requests.*\n\n/);
  expect(steps()).toMatchObject([
    { with: { "persist-credentials": false, ref: expect.stringContaining("default_branch") } },
    { with: { "node-version-file": ".nvmrc" } },

    { uses: "acme/errand@v1", with: { model: "openai/gpt-5", api_key: "${{ secrets.OPENAI_API_KEY }}" } },
  ]);
  expect(parse(read(POLICY))).toBeNull();
  expect(policy()).toMatchObject({ checks: "auto", network: { allow: [] } });
  expect(read(POLICY)).not.toContain("password");
  expect(git(root, "status", "--porcelain")).toBe("?? .github/");
});

test("takes the interpreters' versions from CI, preferring those of its tests", async () => {
  const job = (run, ...setUp) => ({
    "runs-on": "ubuntu-latest",
    steps: [
      ...setUp.map(([name, version]) => ({ uses: `actions/setup-${name}@v5`, with: { [`${name}-version`]: version } })),
      { run },
    ],
  });
  const jobs = {
    lint: job("ruff check", ["python", "3.9"], ["java", "17"]),
    test: {
      ...job("pytest", ["python", "${{ matrix.python }}"]),
      strategy: { matrix: { python: ["3.10", "3.13", "pypy3.11"] } },
    },
  };
  const { steps } = await init(
    makeRepo({ ".github/workflows/ci.yml": json({ on: "push", jobs }), ".python-version": "3.8" }),
  );
  expect(steps().slice(1, -1)).toMatchObject([
    { with: { "python-version": "3.13" } },
    { with: { "java-version": "17" } },
  ]);
});

test.each([
  [".gitea/workflows/", []],
  [".github/workflows/", ["--gitea"]],
])("for Gitea, writes a workflow that it starts, beside those in %s", async (folder, flags) => {
  const { stdout, read } = await init(makeRepo({ [`${folder}ci.yml`]: "on: push\njobs: {}\n" }), ...flags);
  const job = parse(read(`${folder}errand.yml`)).jobs.errand;
  expect(job.if).toBeUndefined();
  expect(job.steps.at(-1).with.github_token).toBe("${{ secrets.ERRAND_TOKEN }}");
  expect(stdout).toMatch(/administrator's token .* as the secret ERRAND_TOKEN/);
  expect(stdout).not.toMatch(/gh secret|approve pull requests/);
});

test("finds the schema of an action that is kept in a subfolder", async () => {
  const { read } = await init(makeRepo(), "--action", "acme/tools/errand@v1");
  expect(read(POLICY)).toContain("/acme/tools/v1/errand/errand.schema.json");
});

test("reads an existing step's inputs in any letter case", async () => {
  const step = (inputs) => ({ uses: "acme/errand@v1", with: inputs });
  const steps = [step({ mode: "Plan" }), step({ API_KEY: "${{ secrets.MY_KEY }}" })];
  const { stdout } = await init(makeRepo({ [WORKFLOW]: json({ jobs: { errand: { steps } } }) }));
  expect(stdout).toContain("gh secret set MY_KEY");
});

test("overwrites nothing, follows an existing policy's trigger, and says so as JSON", async () => {
  const policy = "trigger: { label: it's ours, phrase: /bot }\n";
  const root = makeRepo({ [POLICY]: policy });
  const first = await init(root, "--json");
  expect(JSON.parse(first.stdout).files).toEqual([
    { path: WORKFLOW, status: "written" },
    { path: POLICY, status: "kept" },
  ]);
  expect(first.read(POLICY)).toBe(policy);
  expect(parse(first.read(WORKFLOW)).jobs.errand.if).toMatch(/== 'it''s ours' .*body, '\/bot'/);

  git(root, "add", "-A");
  git(root, "mv", WORKFLOW, ".github/workflows/agent.yaml");
  expect((await init(root)).stdout).toContain("Kept .github/workflows/agent.yaml");
  expect(existsSync(join(root, WORKFLOW))).toBe(false);
});

test("does not write through a link", async () => {
  const [root, target] = [makeRepo({ ".github/keep": "" }), join(tempDir(), "target")];
  symlinkSync(target, join(root, POLICY));
  expect((await init(root)).stdout).toContain(`Kept ${POLICY}`);
  expect(existsSync(target)).toBe(false);
});

test("sets up a project in a subfolder of a repository with no commit yet", async () => {
  const root = tempDir();
  git(root, "init", "-q");
  writeFiles(root, { "web: app/package.json": json(SCRIPTS) });
  const { steps } = await init(join(root, "web: app"));
  expect(steps().slice(1)).toMatchObject([{ with: { working_directory: "web: app" } }]);
});

test.each([
  [["--model", "claude-sonnet-5-6"], 'Did you mean "anthropic/claude-sonnet-5-6"?'],
  [["--action", "errand"], "Give owner/name@ref"],
  [["--working-directory", ".."], "must be a folder inside"],
])("refuses %j and writes nothing", async (flags, message) => {
  const root = makeRepo();
  expect(await init(root, ...flags)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(root, ".github"))).toBe(false);
});

test.skipIf(lacks("actionlint", "zizmor"))(
  "writes a workflow that passes actionlint and zizmor, whatever the toolchains",
  async () => {
    const cwd = makeRepo({
      ...PYTEST,
      "package.json": json(SCRIPTS),
      "bun.lock": "",
      "poetry.lock": "",
      "pyproject.toml": "",
      "go.mod": "",
      "a.go": "",
      "Cargo.toml": "",
      "build.gradle": "",
      ".java-version": "21",
      ".python-version": "3.13",
    });
    await init(cwd, "--model", "compatible/coder");
    expect(await execa("actionlint", [WORKFLOW], { cwd, reject: false })).toMatchObject({ stdout: "", exitCode: 0 });
    const audit = await execa("zizmor", ["--offline", "--persona=pedantic", "--format=json", WORKFLOW], {
      cwd,
      reject: false,
    });
    expect(audit.exitCode, audit.stdout).toBe(0);
  },
);
