import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import {
  INSTALLS,
  installsIn,
  packageDownloads,
  reusingEnvironments,
  uvEnvironments,
  without,
} from "../../../src/checks/setup/commands.ts";
import { recipeFor } from "../../../src/checks/setup/recipe.ts";
import { describeOtherVersions, interpreterFolders, toolsCalled } from "../../../src/checks/setup/tools.ts";
import { scriptsBehind } from "../../../src/checks/scripts.ts";
import { tempDir, writeFiles } from "../../support/repo.ts";

test.each([
  ["set -e\nnpm ci --ignore-scripts", undefined],
  ["yarn --frozen-lockfile && yarn build", ": && yarn build"],
  ["npm install -g pnpm", "npm install -g pnpm"],
  ["npm install --no-save left-pad", "npm install --no-save left-pad"],
  ["echo npm ci", "echo npm ci"],
])("without the project's Node.js install, %j is %j", (script, rest) => {
  expect(without(script, [INSTALLS.node])).toBe(rest);
});

test("finds what a check installs or downloads for itself", () => {
  expect(installsIn('python -m pip install -e ".[test]" && pytest\nuv sync --locked; yarn test')).toEqual([
    'python -m pip install -e ".[test]"',
    "uv sync --locked",
  ]);
  expect(uvEnvironments("uv run --locked --group dev -m pytest -x")).toEqual(["uv run --locked --group dev true"]);
  const downloads = packageDownloads("npx -y @scope/tool@2 . && npx tsc", (name) => name === "tsc");
  expect(downloads).toEqual([{ name: "@scope/tool@2", run: "npm exec --yes --package=@scope/tool@2 -- true" }]);
  expect(toolsCalled("CI=1 pnpm test && uvx ruff; echo tox; cat yarn.lock")).toEqual(["pnpm", "uv"]);
  expect(reusingEnvironments("pip install nox\nnox -s tests; uvx nox")).toBe(
    "pip install nox\nnox -r -s tests; uvx nox -r",
  );
});

test("downloads no package for a program that a dependency provides, even from a folder above", async () => {
  const root = tempDir();
  writeFiles(root, { "node_modules/.bin/tsc": "", "packages/a/package.json": "{}" });
  const script = packageDownloads("npx tsc && npx absent", () => false).map(({ run }) => run);
  const { stdout } = await execa("bash", ["-c", ['npm() { echo "$3"; }', ...script].join("\n")], {
    cwd: join(root, "packages/a"),
  });
  expect(stdout).toBe("--package=absent");
});

test("takes the interpreter that CI asks for from the tool cache, unless the job chose one", () => {
  const cache = tempDir();
  const folder = (version) => join(cache, "Python", version, process.arch, "bin");
  for (const version of ["3.1.5", "3.10.2", "3.10.11", "3.13.1"]) mkdirSync(folder(version), { recursive: true });
  expect(interpreterFolders({ python: "3.10" }, { RUNNER_TOOL_CACHE: cache })).toEqual([folder("3.10.11")]);
  expect(interpreterFolders({ python: "3.8" }, { RUNNER_TOOL_CACHE: cache })).toEqual([folder("3.13.1")]);
  expect(interpreterFolders({ python: "3.10" }, { RUNNER_TOOL_CACHE: cache, PATH: folder("3.13.1") })).toEqual([]);

  const others = (python) =>
    describeOtherVersions([{ toolchains: { python } }], { python: "3.13" }, { RUNNER_TOOL_CACHE: cache });
  expect(["", "3.x", "3.13.1", "3.10", "pypy3.9"].flatMap(others)).toEqual([]);
  const pinned = { RUNNER_TOOL_CACHE: cache, PATH: folder("3.13.1") };
  expect(describeOtherVersions([{ toolchains: { python: "3.8" } }], { python: "3.13" }, pinned)).toEqual([
    expect.stringContaining("CI asks for python 3.8, but the checks ran on 3.13."),
  ]);
});

test("follows a step into the tasks that it runs, and no others", async () => {
  const texts = {
    Makefile: "docs:\r\n\tnpx serve\r\ncheck: lint\r\n\t@npm run -s ci\r\nlint:\r\n\tuvx ruff\r\n",
    "package.json": JSON.stringify({
      scripts: { ci: "run-s unit:*", "unit:a": "npx mocha", preci: "tsc", release: "npx np" },
    }),
  };
  const scripts = await scriptsBehind({ read: async (path) => texts[path] }, { run: "make check", cwd: "." });
  expect(
    scripts
      .map(({ commands }) => commands)
      .join()
      .match(/npx \w+|uvx|tsc/g),
  ).toEqual(["uvx", "tsc", "npx mocha"]);
});

test.each([
  ["hatch run test", "venv/bin"],
  ["tox", ".local/bin"],
])("with a Python that cannot be written to, the packages for %j go to %s", async (run, folder) => {
  const temp = tempDir();
  writeFileSync(join(temp, "python3"), '#!/bin/sh\ncase "$*" in *W_OK*) exit 1;; esac', { mode: 0o755 });
  const job = { steps: [{ role: "check", kind: "test", run, cwd: "." }], toolchains: {} };
  const { steps } = await recipeFor(job, { files: { paths: [], read: async () => undefined }, root: temp, env: {} });
  const env = { PATH: `${temp}:${process.env.PATH}`, HOME: temp, RUNNER_TEMP: temp, GITHUB_PATH: join(temp, "path") };
  const printed = execFileSync("bash", ["-c", `${steps[0].run}\ncat "$GITHUB_PATH"`], { env, encoding: "utf8" });
  expect(printed.trim()).toBe(join(temp, folder));
});

test("compiles what Go's checks need once, with the flags that the check has", async () => {
  const job = {
    steps: [{ role: "check", kind: "test", run: "go vet .\ngo test -race -v -tags=slow .", cwd: "." }],
    toolchains: {},
  };
  const files = { paths: ["go.mod"], read: async (path) => (path === "go.mod" ? "module sum\n" : undefined) };
  const { steps } = await recipeFor(job, { files, root: tempDir(), env: {} });
  expect(steps.map(({ run }) => run)).toEqual(["go vet ./...", "go test -exec true -race -tags=slow ./..."]);
});

test.each([
  ["cd web && npm ci", ["npm test"]],
  ["lerna bootstrap", [expect.stringContaining("prefer-offline"), expect.stringContaining("yarn@latest"), "npm test"]],
  ["go mod download && tsc", []],
])("runs a check in set-up when its script installs, as %j may", async (pretest, runs) => {
  const texts = { "package.json": JSON.stringify({ scripts: { pretest } }), "lerna.json": '{"npmClient": "yarn"}' };
  const job = { steps: [{ role: "check", kind: "test", run: "npm test", cwd: "." }], toolchains: {} };
  const { steps } = await recipeFor(job, {
    files: { paths: [], read: async (path) => texts[path] },
    root: tempDir(),
    env: {},
  });
  expect(steps.map(({ run }) => run)).toEqual(runs);
});

test("keeps the wheels that `pipx run` installs anew without the network", async () => {
  const run =
    "pipx run nox -s a\npipx run -q --spec 'build[uv]>=1' pyproject-build && pipx run ruff@0.4 .; pipx run ./a.py";
  const job = { steps: [{ role: "check", kind: "lint", run, cwd: "." }], toolchains: {} };
  const { steps } = await recipeFor(job, {
    files: { paths: [], read: async () => undefined },
    root: tempDir(),
    env: {},
  });
  const wheels = steps.flatMap((step) => /pip wheel .* '?([^' ]+)'?$/.exec(step.run)?.[1] ?? []);
  expect(wheels).toEqual(["nox", "build[uv]>=1", "ruff==0.4"]);
});
