import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { checksOf, jobsFor, planChecks } from "../../src/checks/plan.ts";
import { json, treeFiles } from "../proof/trees.ts";
import { startScenario } from "../support/action.ts";
import { answer, bash } from "../support/model-server.ts";
import { DIST } from "../support/needs.ts";
import { makeRepo, tempDir } from "../support/repo.ts";

const CI = ".github/workflows/ci.yml";
const OPTIONS = {
  checks: "auto",
  setup: "auto",
  policyFile: "policy",
  workingDirectory: ".",
  sandbox: true,
  branch: "main",
  versions: { node: "22.1.0", python: "3.12.3" },
};
const PACKAGE = {
  "package.json": json({ scripts: { test: "vitest", ci: "run-s a b", a: "eslint .", b: "jest" } }),
  "package-lock.json": "{}",
};

const job = (steps, more = {}) => ({
  "runs-on": "ubuntu-latest",
  ...more,
  steps: [{ uses: "actions/checkout@v5" }, ...steps.map((step) => (typeof step === "string" ? { run: step } : step))],
});
const workflow = (jobs, more = {}) => stringify({ on: "pull_request", ...more, jobs });
const plan = (files, options = {}) => planChecks(treeFiles(files), { ...OPTIONS, ...options });
const planOf = (steps, more = {}, files = {}) => plan({ [CI]: workflow({ a: job(steps, more) }), ...files });
const runs = ({ jobs }) => checksOf(jobs).map(({ run }) => run);
const outline = ({ jobs }) =>
  jobs.flatMap(({ steps }) =>
    steps.map((step) => `${step.kind ?? (step.perTree ? "each tree" : "once")}: ${step.run}`),
  );

describe("steps", () => {
  test.each([
    ["uv run --frozen --group dev pytest -q", "test"],
    ["python -Im unittest", "test"],
    ["./scripts/test.sh", "test"],
    ["npm run ci", "test"],
    ["pnpm --filter web run test:types", "types"],
    ["npx prettier@3 --check .", "format"],
    ["cargo +nightly clippy", "lint"],
    ["tox -e docs", "docs"],
    ["go mod tidy && git diff --exit-code", "generated"],
    ["npm publish --dry-run", "build"],
    ["./verify-licences", "other"],
  ])("%s is a check of the kind %s", async (run, kind) => {
    expect(checksOf((await planOf([run], {}, PACKAGE)).jobs)[0]).toMatchObject({ run, kind });
  });

  test.each([
    "npm publish",
    "npx semantic-release",
    "./gradlew publishToSonatype",
    "twine upload dist/*",
    "git commit -am x\ngit push",
    "gh pr comment 1 --body hi",
    "./scripts/deploy.sh",
    "bash <(curl -s https://codecov.example.com/bash)",
    "ruff check || true",
    "node --version",
    { run: "ruff check", "continue-on-error": true },
    { run: "ruff check", if: "failure()" },
    { run: "ruff check", if: "github.ref == 'refs/heads/main' && needs.x.outputs.y" },
    { run: "ruff check", if: "contains(github.event.pull_request.labels.*.name, 'full')" },
  ])("%j is neither a check nor set-up", async (step) => {
    const found = await planOf([step, "pytest"]);
    expect([outline(found), found.skipped]).toEqual([["test: pytest"], []]);
  });

  test("a step that only makes a Hatch environment is set-up", async () => {
    const found = await planOf(["hatch run test:pip freeze", "hatch run test:test"]);
    expect(outline(found)).toEqual(["once: hatch run test:pip freeze", "test: hatch run test:test"]);
  });

  test("a task that is named for dependencies is set-up, unless it lints them", async () => {
    const files = { "package.json": json({ scripts: { deps: "knip" } }), Makefile: "deps:\n\tgo mod tidy\n" };
    const found = await planOf(["make deps", "pnpm run deps"], {}, files);
    expect(outline(found).slice(0, 2)).toEqual(["once: make deps", "lint: pnpm run deps"]);
  });

  test("the target branch is named by its commit, also through a variable", async () => {
    const env = { BASE: "${{ github.base_ref }}", OTHER: "v1" };
    const run = "./verify origin/${BASE} origin/$GITHUB_BASE_REF origin/main origin/$OTHER";
    expect(runs(await planOf([{ run, env }]))).toEqual([
      "./verify ${ERRAND_BASE} ${ERRAND_BASE} ${ERRAND_BASE} origin/$OTHER",
    ]);
  });

  test("where every cell asks for a development version, the nearest is still taken", async () => {
    const python = { uses: "actions/setup-python@v5", with: { "python-version": "${{ matrix.v }}-dev" } };
    const strategy = { matrix: { v: ["3.8", "3.12", "3.13"] } };
    expect(runs(await planOf([python, "nox -s test-${{ matrix.v }}"], { strategy }))).toEqual(["nox -s test-3.12"]);
  });

  test("a script is cut between installing, checking and uploading, and each part keeps its folder", async () => {
    const found = await planOf([
      "sudo apt-get install -y x\ncd web\nnpm ci && npm test\nnpx codecov",
      "pip install .",
      "pytest",
    ]);
    expect(outline(found)).toEqual([
      "once: set -e\ncd web\nnpm ci",
      "test: set -e\ncd web\nnpm test",
      "each tree: pip install .",
      "test: pytest",
    ]);
  });

  test("a script of several lines keeps its shape around an expression", async () => {
    const text = `on: push\r\nenv: {N: 3}\r\njobs:\r\n  a:\r\n    runs-on: x\r\n    steps:\r\n      - run: >\r\n          pytest\r\n          -n \${{ env.N }}\r\n`;
    expect(checksOf((await plan({ [CI]: text })).jobs)).toMatchObject([{ run: "pytest -n 3", source: `${CI}:7` }]);
  });

  test("shells, folders and variables are honoured, and secrets are left out", async () => {
    const env = { A: "${{ github.event_name }}", OUT: "${{ github.workspace }}/$x", KEY: "${{ secrets.KEY }}" };
    const found = await planOf([{ run: "pytest | tee log", shell: "bash" }], {
      env,
      defaults: { run: { "working-directory": "./api/" } },
    });
    const [check] = checksOf(found.jobs);
    expect(check).toMatchObject({
      cwd: "api",
      run: 'set -eo pipefail\nexport OUT="${GITHUB_WORKSPACE}/\\$x"\npytest | tee log',
    });
    expect(check.env).toEqual({ A: "pull_request" });
  });

  test("a step's output is left for the run to fill in, and one that only guards conditions is not run", async () => {
    const found = await planOf([
      { id: "changes", run: "./detect.sh docs" },
      { id: "flags", run: 'echo "all=-x" >> $GITHUB_OUTPUT' },
      { if: "steps.changes.outputs.run == 'true'", run: "pytest ${{ steps.flags.outputs.all }}" },
    ]);
    expect(outline(found)).toEqual([
      'each tree: echo "all=-x" >> $GITHUB_OUTPUT',
      "test: pytest ${{ steps.flags.outputs.all }}",
    ]);
  });

  test("one call of make that sets up and tests is taken apart, so that its tests are a check", async () => {
    const Makefile = "setup:\n\tgo mod download\nci: build test\nbuild:\n\tgo build\ntest:\n\tgo test -race ./...\n";
    const found = await planOf(["make -j2 setup ci", "make lint docs", "make -C deps lint"], {}, { Makefile });
    expect(outline(found)).toEqual([
      "once: make setup -j2",
      "test: make ci -j2",
      "lint: make lint docs",
      "lint: make -C deps lint",
    ]);
  });

  test("a generator and the diff after it are one check, and a failure that a later step raises counts", async () => {
    const found = await planOf([
      "make docs",
      "git diff --exit-code",
      { id: "l", run: "ruff check", "continue-on-error": true },
      { if: "steps.l.outcome == 'failure'", run: "exit 1" },
    ]);
    expect(outline(found)).toEqual(["generated: set -e\nmake docs\ngit diff --exit-code", "lint: ruff check"]);
  });

  test.each([
    [{ run: "pytest", env: { KEY: "${{ secrets.KEY }}" } }, {}, "a secret"],
    ['./title.sh "${{ github.event.pull_request.title }}"', {}, "event"],
    [{ run: './title.sh "$T"', env: { T: "${{ github.head_ref }}" } }, {}, "event"],
    ["pytest", { services: { db: { image: "postgres" } } }, "a service"],
    ["pytest", { container: "python" }, "Docker"],
    ["pytest", { "runs-on": "windows-latest" }, "another system"],
    ["npm audit", {}, "the network"],
    [{ uses: "acme/lint-action@v1" }, {}, "no command line"],
  ])("%j in %j is left to CI", async (step, more, reason) => {
    expect(await planOf([step], more)).toMatchObject({
      jobs: [],
      skipped: [{ job: "a", reason: expect.stringContaining(reason) }],
    });
  });

  test("a well-known action stands for its command, and a job that installs nothing gets the lock's command", async () => {
    const found = await planOf([{ uses: "Astral-sh/ruff-action@v3", with: { args: "format --check" } }]);
    expect(outline(found)).toEqual(["once: python3 -m pip install ruff", "format: ruff format --check"]);
    expect(outline(await planOf(["corepack enable", "npm test"], {}, PACKAGE))).toEqual([
      "once: corepack enable",
      "once: npm ci",
      "test: npm test",
    ]);
  });
});

describe("jobs", () => {
  test.each([
    [{ pull_request: { branches: ["release/**"] } }, false],
    [{ pull_request: { branches: ["**", "!main"] } }, false],
    [{ pull_request: { types: ["closed"] } }, false],
    [{ push: { branches: ["main"] } }, false],
    [{ push: { tags: ["v*"] } }, false],
    [["schedule", "pull_request_target"], false],
    [{ push: { "branches-ignore": ["main"] } }, true],
    [{ pull_request: { branches: "ma*" } }, true],
  ])("on %j counts: %s", async (on, counts) => {
    expect(runs(await plan({ [CI]: workflow({ a: job(["pytest"]) }, { on }) }))).toEqual(counts ? ["pytest"] : []);
  });

  test("a job that runs on the push in place of the pull request counts, and errand's own does not", async () => {
    const jobs = {
      a: job(["pytest"], {
        if: "github.event_name == 'push' || github.event.pull_request.head.repo.full_name != github.repository",
      }),
      b: job(["ruff check", { uses: "acme/errand@v1" }]),
      c: job(["mypy"], { needs: "d" }),
      d: job(["black --check ."], { if: false }),
    };
    expect(runs(await plan({ [CI]: workflow(jobs, { on: ["push", "pull_request"] }) }))).toEqual(["pytest"]);
  });

  test("a matrix gives the nearest Linux cell, each other command and each shard", async () => {
    const matrix = {
      os: ["windows-latest", "ubuntu-latest"],
      node: [18, 22, 24],
      shard: [1, 2],
      include: [{ node: 24, lint: true }],
    };
    const setUp = { uses: "actions/setup-node@v5", with: { "node-version": "${{ matrix.node }}" } };
    const found = await planOf(
      [setUp, "jest --shard ${{ matrix.shard }}/2", { if: "matrix.lint && matrix.shard == 1", run: "eslint ." }],
      { "runs-on": "${{ matrix.os }}", strategy: { matrix } },
    );
    expect(found.jobs.map((each) => [each.toolchains.node, ...runs({ jobs: [each] })])).toEqual([
      ["22", "jest --shard 1/2"],
      ["22", "jest --shard 2/2"],
      ["24", "eslint ."],
    ]);
    expect(new Set(found.jobs.map(({ id }) => id)).size).toBe(3);
    expect(found.skipped).toEqual([]);
  });

  test("a version that only the matrix names chooses the cell too", async () => {
    const found = await planOf(["tox -e ${{ matrix.env }}"], {
      strategy: { matrix: { env: ["pypy3", "py39", "py312", "docs"] } },
    });
    expect(outline(found)).toEqual(["test: tox -e py312", "docs: tox -e docs"]);
  });

  test("an axis that another job computes takes the version at hand, and its build is made again", async () => {
    const jobs = {
      test: job(
        [
          { uses: "actions/download-artifact@v5", with: { name: "d", path: "dist" } },
          "tox -e ${{ matrix.python-version }}",
        ],
        { needs: "build", strategy: { matrix: { "python-version": "${{ fromJSON(needs.build.outputs.all) }}" } } },
      ),
      build: job(["uv build", { uses: "actions/upload-artifact@v5", with: { name: "d", path: "dist/*" } }]),
    };
    expect(outline(await plan({ [CI]: workflow(jobs) }))).toEqual([
      "build: uv build",
      "each tree: uv build",
      "test: tox -e 3.12",
    ]);
  });

  test("follows reusable workflows, local and remote, and composite actions", async () => {
    const reusable = (steps) =>
      workflow(
        { inner: job(steps) },
        { on: { workflow_call: { inputs: { task: { type: "string", default: "lint" } } } } },
      );
    const files = {
      [CI]: workflow({
        a: { uses: "./.github/workflows/task.yml", with: { task: "test" } },
        b: { uses: "acme/ci/.github/workflows/go.yml@v1" },
        c: { uses: "acme/private/.github/workflows/go.yml@v1" },
      }),
      ".github/workflows/task.yml": reusable([{ uses: "./tools/run", with: { Task: "${{ inputs.task }}" } }]),
      "tools/run/action.yaml": stringify({
        inputs: { task: {} },
        runs: { using: "composite", steps: [{ run: "just ${{ inputs.task }}", shell: "bash" }] },
      }),
    };
    const readRemote = async (...words) =>
      words.join(" ") === "acme ci .github/workflows/go.yml v1"
        ? reusable(["make ${{ inputs.task }}"])
        : Promise.reject(new Error("no"));
    const found = await plan(files, { readRemote });
    expect(runs(found)).toEqual(["just test", "make lint"]);
    expect(found.skipped).toMatchObject([{ job: "c", reason: expect.stringContaining("could not be read") }]);
  });

  test("path filters choose the jobs for a change and for a working directory", async () => {
    const only = (paths, run) => workflow({ a: job([run]) }, { on: { pull_request: { paths } } });
    const files = {
      [CI]: only(["web/**", "!**.md"], "jest"),
      ".github/workflows/api.yml": only(["api/**"], "pytest"),
      ".github/workflows/all.yml": workflow({ b: job(["typos", "cd web && eslint ."]) }),
      "api/a.py": "",
    };
    const found = await plan(files);
    expect(runs({ jobs: jobsFor(found, ["web/a.md", "api/a.py"]) })).toEqual(["pytest", "typos", "cd web && eslint ."]);
    expect(jobsFor(found, [])).toEqual(found.jobs);
    expect(runs(await plan(files, { workingDirectory: "api" }))).toEqual(["pytest", "typos"]);
  });
});

describe("as GitHub reads it", () => {
  test("cache-mode, which its parser does not know, does not cost the workflow", async () => {
    const mode = { "cache-mode": "read" };
    expect(runs(await plan({ [CI]: workflow({ a: job(["pytest"], mode) }, mode) }))).toEqual(["pytest"]);
  });

  test.each([
    ["bash -leo pipefail {0}", "pytest | tee log", "set -eo pipefail\n"],
    ["bash -o pipefail {0}", "pytest | tee log", "set -o pipefail\n"],
    ["bash --noprofile -l {0}", "./probe\npytest", ""],
    ["Bash", "pytest | tee log", "set -eo pipefail\n"],
    ["sh", "pytest | tee log", ""],
    [undefined, "(pytest; echo ok)", "set -e\n"],
  ])("the shell %s runs %j after %j", async (shell, run, options) => {
    expect(runs(await planOf([{ run, shell }]))).toEqual([options + run]);
  });

  test("a condition with a line break after its braces is true", async () => {
    expect(runs(await planOf([{ run: "pytest", if: "${{ false }}\n" }]))).toEqual(["pytest"]);
  });

  test("include and exclude ignore letter case and a number's type, and match a part of an object", async () => {
    const matrix = {
      Suite: [{ name: "unit", flag: "-x" }, { name: "slow" }],
      python: [3.12],
      exclude: [{ suite: { name: "SLOW" } }],
      include: [{ suite: { Name: "Unit" }, python: "3.12", extra: "-q" }],
    };
    const run = "pytest ${{ matrix.suite.name }} ${{ matrix.suite.flag }} ${{ matrix.extra }}";
    expect(runs(await planOf([run], { strategy: { matrix } }))).toEqual(["pytest unit -x -q"]);
  });

  test("an input that is given, in any letter case and even empty, replaces its default", async () => {
    const inputs = { task: { type: "string", default: "lint" }, jobs: { type: "number" } };
    const step = { uses: "$/run", with: { task: "${{ inputs.task }} -j${{ inputs.jobs }}", flags: "" } };
    const found = await plan({
      [CI]: workflow({ a: { uses: "./.github/workflows/task.yml", with: { Task: "test" } } }),
      ".github/workflows/task.yml": workflow({ b: job([step]) }, { on: { workflow_call: { inputs } } }),
      "run/action.yml": stringify({
        inputs: { task: {}, flags: { default: "--dry-run" } },
        runs: { using: "composite", steps: [{ run: "just ${{ inputs.task }} ${{ inputs.flags }}", shell: "bash" }] },
      }),
    });
    expect(runs(found)).toEqual(["just test -j0"]);
  });

  test("a mirror's workflows for Gitea do not hide GitHub's own", async () => {
    const files = { [CI]: workflow({ a: job(["pytest"]) }), ".gitea/workflows/ci.yml": workflow({ a: job(["jest"]) }) };
    expect(runs(await plan(files, { workflowFolder: ".github" }))).toEqual(["pytest"]);
    expect(runs(await plan(files))).toEqual(["jest"]);
  });
});

describe("the policy and the manifests", () => {
  const files = { ...PACKAGE, [CI]: workflow({ a: job(["npm install", "eslint .", "./verify"]) }) };

  test("manifests give a test when the workflows have none, and explicit checks replace both", async () => {
    expect(runs(await plan(files))).toEqual(["eslint .", "./verify", "npm test"]);
    expect(outline(await plan(files, { checks: ["npm test", "grep -q a b"], setup: [] }))).toEqual([
      "test: npm test",
      "other: grep -q a b",
    ]);
  });

  test("with no sandbox there is no set-up, and no step of an unknown kind", async () => {
    const found = await plan(files, { sandbox: false });
    expect(outline(found)).toEqual(["lint: eslint .", "test: npm test"]);
    expect(found.skipped).toMatchObject([{ name: "./verify" }]);
  });

  const TESTS = { "tests/test_a.py": "def test_a(): pass" };
  test.each([
    [
      { ...PACKAGE, "package-lock.json": undefined, "yarn.lock": "__metadata:\r\n" },
      ["yarn install --immutable", "yarn test"],
    ],
    [
      { ...TESTS, "pyproject.toml": '[project.optional-dependencies]\ndev = ["pytest"]\n', "requirements-dev.txt": "" },
      ['python3 -m pip install -e ".[dev]" -r requirements-dev.txt pytest', "python3 -m pytest"],
    ],
    [
      { ...TESTS, "pyproject.toml": '[dependency-groups]\ntests = ["pytest"]\n', "uv.lock": "" },
      ["uv sync --frozen --group tests", "uv run --no-sync pytest"],
    ],
    [{ ...TESTS, "tox.ini": "[testenv]\n" }, ["python3 -m pip install tox", "tox -e py"]],
    [
      { "tests/test_a.py": "import unittest\nclass A(unittest.TestCase): pass" },
      ["python3 -m unittest discover -s tests"],
    ],
  ])("%j is installed and tested", async (manifests, commands) => {
    const found = await plan(JSON.parse(JSON.stringify(manifests)));
    expect(found.jobs.flatMap(({ steps }) => steps.map(({ run }) => run))).toEqual(commands);
  });
});

describe("bad input", () => {
  const BAD = ".github/workflows/bad.yml";
  const range = (length) => Array.from({ length }, (_, index) => index);
  const doubling = range(40).map((n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);
  const calls = (name) =>
    workflow(Object.fromEntries(range(9).map((n) => [`j${n}`, { uses: `./.github/workflows/${name}.yml` }])), {
      on: ["pull_request", "workflow_call"],
    });

  test.each([
    ["broken YAML", "on: push\njobs:\n  a: [\n", /^\S+bad.yml:4: /],
    ["an unknown key", "on: push\njobs:\n  a:\n    runs-on: x\n    stepz: []\n", /bad.yml:5: Unexpected value 'stepz'/],
    ["a broken expression", workflow({ a: job(["echo ${{ 1 + }}"]) }), /bad.yml:7: /],
    ["a call to itself", calls("bad"), /bad.yml:6: .* calls itself/],
    ["jobs that need each other", workflow({ a: job([], { needs: "b" }), b: job([], { needs: "a" }) }), /needs itself/],
    [
      "a huge matrix",
      workflow({
        a: job(["x"], { strategy: { matrix: Object.fromEntries(range(30).map((n) => [`k${n}`, range(9)])) } }),
      }),
      /bad.yml:4: .*256/,
    ],
    ["aliases that double", ["on: push", "a0: &a0 x", ...doubling].join("\n"), /too many values/],
    ["an alias inside its anchor", "on: push\njobs: &a [*a]\n", /too many values/],
    ["an action that uses itself", workflow({ a: job([{ uses: "./loop" }]) }), /^loop\/action.yml:4: .*uses itself/],
    ["too large a file", "#".repeat(600_000), /larger than 512 kB/],
  ])("%s is named with its line, and the other workflows count", async (_, text, notice) => {
    const loop = stringify({ runs: { using: "composite", steps: [{ uses: "./loop" }] } });
    const found = await plan({ [BAD]: text, [CI]: workflow({ a: job(["pytest"]) }), "loop/action.yml": loop });
    expect(found.notices).toEqual([expect.stringMatching(notice)]);
    expect(runs(found)).toEqual(["pytest"]);
  });

  test("calls that multiply are cut off", async () => {
    const chain = range(8).map((n) => [
      `.github/workflows/w${n}.yml`,
      calls(`w${n + 1}`).replace("  - pull_request\n", ""),
    ]);
    const last = workflow({ a: job([]) }, { on: "workflow_call" });
    const found = await plan({ [BAD]: calls("w0"), ...Object.fromEntries(chain), ".github/workflows/w8.yml": last });
    expect(found.notices).toEqual([expect.stringContaining("more than 20000 steps")]);
  });

  test("a command with very many flags is read at once", async () => {
    const run = `uv ${"--group -p ".repeat(40)}!`;
    expect(runs(await planOf([run]))).toEqual([run]);
  });

  test("a permission that is newer than the parser does not cost the workflow", async () => {
    expect(runs(await plan({ [CI]: workflow({ a: job(["pytest"]) }, { permissions: { novelty: "read" } }) }))).toEqual([
      "pytest",
    ]);
  });
});

test("errand checks prints the plan, as text and as JSON", async () => {
  const jobs = {
    lint: job(["uv sync --locked", { name: "Ruff", run: "uv run ruff check" }]),
    windows: job([{ name: "Test", run: "pytest" }], { "runs-on": "windows-latest" }),
  };
  const cwd = makeRepo({ [CI]: `\ufeff${workflow(jobs)}` });
  const errand = (...flags) =>
    execa(process.execPath, [join(DIST, "cli.js"), "checks", ...flags], {
      cwd,
      env: { PATH: process.env.PATH, HOME: tempDir() },
      extendEnv: false,
    });
  const [text, data] = await Promise.all([errand(), errand("--json")]);
  expect(JSON.parse(data.stdout)).toEqual({
    setup: [{ job: "lint", run: "uv sync --locked", cwd: ".", source: `${CI}:7` }],
    checks: [{ job: "lint", name: "Ruff", kind: "lint", run: "uv run ruff check", cwd: ".", source: `${CI}:8` }],
    skipped: [{ job: "windows", name: "Test", reason: "It runs on another system.", source: `${CI}:14` }],
    downloads: expect.arrayContaining([
      { job: "lint", name: "the environment of uv run", cwd: ".", source: `${CI}:8` },
    ]),
  });
  expect(text.stdout).toMatch(/set-up +uv sync.*\n +download +the environment of uv run/);
  expect(text.stdout).toMatch(/lint +uv run ruff check[^]*Left to CI\n {2}windows: Test[^]*1 of 2 checks/);
});

test("errand checks reads another repository's workflow only with a token", async ({ onTestFinished }) => {
  const requests = [];
  const content = btoa(workflow({ a: job(["go vet ./..."]) }, { on: "workflow_call" }));
  const server = createServer((request, response) => {
    requests.push(decodeURIComponent(request.url));
    response.writeHead(200, { "content-type": "application/json" }).end(json({ content }));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const cwd = makeRepo({ [CI]: workflow({ a: { uses: "acme/ci/.github/workflows/go.yml@v1" } }) });
  const errand = async (more) => {
    const env = { PATH: process.env.PATH, GITHUB_API_URL: `http://127.0.0.1:${server.address().port}`, ...more };
    return (await execa(process.execPath, [join(DIST, "cli.js"), "checks"], { cwd, env, extendEnv: false })).stdout;
  };
  expect(await Promise.all([errand({}), errand({ GH_TOKEN: "token" })])).toEqual([
    expect.stringContaining("could not be read"),
    expect.stringContaining("go vet"),
  ]);
  expect(requests).toEqual(["/repos/acme/ci/contents/.github/workflows/go.yml?ref=v1"]);
});

test("the action runs the workflows that its pull request would start, formats, and names a broken one", async () => {
  const on = (branch) => ({ on: { pull_request: { branches: [branch] } } });
  await using scenario = await startScenario({
    files: {
      [CI]: workflow({ a: job(["grep -q new README.md", "sh prettier --check"]) }, on("main")),
      prettier: "if [ $1 = --write ]; then sed -i s/messy/tidy/ README.md; fi; ! grep messy README.md",
      ".github/workflows/old.yml": workflow({ b: job(["grep -q old README.md"]) }, on("v1")),
      ".github/workflows/bad.yml": "on: [push\n",
      "README.md": "old\n",
    },
  });
  const { outputs, log } = await scenario.run([bash("echo new messy > README.md"), answer("Update the README")]);
  expect(outputs.conclusion).toBe("verified");
  expect(log).toContain("formatter or generator, which rewrote `README.md`.");
  expect(log).toContain("grep -q new README.md");
  expect(log).not.toContain("grep -q old");
  expect(log).toMatch(/bad\.yml\u2060?:\d+: .*passed over/);
});
