import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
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
const ENV = {
  PATH: process.env.PATH,
  npm_config_registry: "https://packages.example.com/",
  PIP_NO_INDEX: "1",
  GOPROXY: "https://go.example.com,direct",
};

const init = (cwd, ...flags) => initAtHome(tempDir(), cwd, ...flags);

async function initAtHome(home, cwd, ...flags) {
  const env = { ...ENV, HOME: home, PATH: `${join(home, "bin")}:${ENV.PATH}` };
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
    { run: "npm ci" },
    { uses: "acme/errand@v1", with: { model: "openai/gpt-5", api_key: "${{ secrets.OPENAI_API_KEY }}" } },
  ]);
  expect(policy()).toMatchObject({
    checks: ["npm test"],
    setup: ["npm ci"],
    network: { allow: ["packages.example.com", "scoped.example.com"] },
  });
  expect(read(POLICY)).not.toContain("password");
  expect(git(root, "status", "--porcelain")).toBe("?? .github/");
});

test.each([
  [
    { "package.json": json({ ...SCRIPTS, packageManager: "pnpm@9.1.0+sha512.ab" }), "pnpm-lock.yaml": "" },
    ["npm install --global pnpm@9.1.0", "pnpm install --frozen-lockfile"],
  ],
  [
    { "package.json": json(SCRIPTS), "yarn.lock": "", ".yarnrc.yml": "" },
    ["npm install --global --force corepack && corepack enable", "yarn install --immutable"],
  ],
  [
    { ...PYTEST, "pyproject.toml": '[project.optional-dependencies]\ndev = ["pytest"]\n', "requirements-dev.txt": "" },
    ['python3 -m pip install -e ".[dev]" -r requirements-dev.txt pytest'],
  ],
  [
    { ...PYTEST, "pyproject.toml": '[dependency-groups]\ntests = ["pytest"]\n', "uv.lock": "" },
    ["pipx install uv", "uv sync --locked --group tests"],
  ],
  [{ "go.mod": "module a\n", "a.go": "", "Cargo.toml": "" }, ["go mod download", "cargo fetch"]],
  [{ "pom.xml": "" }, ["mvn -B test || true"]],
])("installs the dependencies of %j", async (files, commands) => {
  const { steps, policy } = await init(makeRepo(files));
  expect(steps().flatMap(({ run }) => run ?? [])).toEqual(commands);
  expect(policy().checks.length).toBeGreaterThan(0);
});

test.each([
  [
    {
      "pom.xml":
        "<!-- <repositories>https://old.example.com</repositories> --><pluginRepositories>https://a.example.com</pluginRepositories>",
    },
    ["a.example.com"],
  ],
  [
    {
      "build.gradle":
        '// maven { url "https://old.example.com" }\nmaven {\n/* https://b.example.com */ url "https://a.example.com" }',
    },
    ["a.example.com"],
  ],
  [
    { "package.json": json(SCRIPTS), ".npmrc": "@a:registry=https://a.example.com # see https://b.example.com\r\n" },
    ["packages.example.com", "a.example.com"],
  ],
  [
    { "package.json": json(SCRIPTS), "yarn.lock": "__metadata:\r\n  version: 8\r\n" },
    ["packages.example.com", "yarn.example.com"],
  ],
  [{ "go.mod": "module a\n", "a.go": "" }, ["go.example.com", "sum.example.com"]],
])("allows the hosts that %j fetches from, and none from a comment", async (files, hosts) => {
  const home = tempDir();
  writeFiles(home, {
    ".m2/settings.xml": "<!-- <mirror>http://my.example.com/</mirror> --><mirror><url>http://0.0.0.0/</url></mirror>",
    "bin/go": '#!/bin/sh\nGOSUMDB=sum.example.com+key printenv "$2"\n',
    "bin/yarn": '#!/bin/sh\n[ "$*" = "config get npmRegistryServer" ] && echo https://yarn.example.com\n',
  });
  for (const program of ["go", "yarn"]) chmodSync(join(home, "bin", program), 0o755);
  expect((await initAtHome(home, makeRepo(files))).policy().network.allow).toEqual(hosts);
});

test.each([
  ["1.8\r\n", "8"],
  ["temurin64-17.0.2\n", "17"],
  ["\ufeff11.0", "11"],
])("takes the Java version from %j", async (text, version) => {
  const { steps } = await init(makeRepo({ "pom.xml": "", ".java-version": text }));
  expect(steps()[1].with["java-version"]).toBe(version);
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
  expect(steps().slice(2)).toMatchObject([
    { "working-directory": "web: app" },
    { with: { working_directory: "web: app" } },
  ]);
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
