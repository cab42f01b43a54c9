import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { GO, NODE, PYTHON, RUST } from "../proof/projects.ts";
import { json } from "../proof/trees.ts";
import { DIST, lacks } from "../support/needs.ts";
import { makeRepo } from "../support/repo.ts";

const healthy = ({ files, fixes }, more = {}) => ({ ...files, ...fixes["a new test file"], ...more });

// These two need a package that is not installed, so they pass only if init found the registry's hosts.
const WITH_NPM_PACKAGE = {
  "package.json": json({ ...JSON.parse(NODE.files["package.json"]), dependencies: { ms: "2.1.3" } }),
  "calc.js": 'import ms from "ms";\nexport const add = (a, b) => ms(`${a + b}ms`);\n',
};
const WITH_PYPI_PACKAGE = {
  "pyproject.toml": `${PYTHON.files["pyproject.toml"]}[project.optional-dependencies]\ntest = ["humanize"]\n[tool.setuptools]\npy-modules = ["calc"]\n`,
  "conftest.py": "import humanize\n",
};

for (const [language, files, program] of [
  ["Node", healthy(NODE, WITH_NPM_PACKAGE), "npm"],
  ["Python", healthy(PYTHON, WITH_PYPI_PACKAGE), "pip"],
  ["Go", healthy(GO), "go"],
  ["Rust", healthy(RUST), "cargo"],
]) {
  test.skipIf(lacks(program, "sandbox", "actionlint", "zizmor"))(
    `init and then doctor end green on a fresh ${language} clone, with a workflow that passes both linters`,
    { timeout: 300_000 },
    async () => {
      const withoutKeys = {
        ANTHROPIC_API_KEY: undefined,
        GH_TOKEN: undefined,
        GITHUB_TOKEN: undefined,
        GITHUB_ACTIONS: undefined,
      };
      const run = execa({ cwd: makeRepo(files), env: withoutKeys });
      await run`${process.execPath} ${join(DIST, "cli.js")} init --action acme/errand@v1`;
      const { stdout } = await run`${process.execPath} ${join(DIST, "cli.js")} doctor --json`;
      const tried = JSON.parse(stdout).diagnoses.filter(({ subject }) => subject !== "model" && subject !== "token");
      expect(tried.filter(({ status }) => status !== "ok")).toEqual([]);
      expect(tried.map(({ subject }) => subject)).toContain("checks");
      await run`actionlint .github/workflows/errand.yml`;
      await run`zizmor --offline .github/workflows/errand.yml`;
    },
  );
}
