import { execSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../checks/reports/fixture.ts";
import { describeSuite, NODE_TEST, PYTHON, pythonResults, testRunner } from "../checks/reports/suites.ts";
import { lacks, ROOT } from "../support/needs.ts";

const packageOf = (program) =>
  realpathSync(execSync(`command -v ${program}`, { encoding: "utf8" }).trim()).replace(
    /(?<=node_modules\/[^/]+)\/.*/,
    "",
  );
const withFiles = (suite, files) => ({ ...suite, files: { ...suite.files, ...files } });
const scripts = (test) => ({ "package.json": JSON.stringify({ scripts: { test } }), ".gitignore": "node_modules\n" });

for (const node of process.env.ERRAND_TEST_NODES?.split(":") ?? []) {
  testRunner("node:test on another Node.js", false, {
    ...NODE_TEST,
    command: `${node} --test`,
    settings: { expose: [dirname(dirname(node))] },
  });
}

testRunner("Jest, behind pnpm and before another command", lacks("jest", "pnpm"), {
  ...withFiles(describeSuite(""), scripts("NODE_OPTIONS=--no-warnings jest -i && echo done")),
  runner: "jest",
  command: "pnpm test",
  sameLines: /^Tests:.*/gm,
});

testRunner("Vitest, with a reporter in its settings", false, {
  ...withFiles(describeSuite(""), {
    ...scripts(`node ${ROOT}/node_modules/vitest/vitest.mjs run`),
    "vitest.config.mjs": `export default { test: { globals: true, reporters: ["verbose", "junit"], outputFile: "out.xml" } };`,
  }),
  settings: { expose: [join(ROOT, "node_modules")] },
  runner: "vitest",
  command: "npm test",
  sameLines: /^ *(JUNIT|Tests ).*/gm,
  // Vitest turns process.exit into a failure.
  exits: `it("other", () => process.reallyExit(0));`,
});

const avaFile = (body) => `const test = require("ava");\ntest("other", (t) => { ${body} });\n`;
testRunner("AVA", lacks("ava"), {
  runner: "ava",
  get prepare() {
    return `mkdir node_modules && ln -s ${packageOf("ava")} node_modules/ava`;
  },
  command: "npm test",
  files: {
    ...scripts("ava"),
    "test/a.js": `const test = require("ava");
      test("adds", (t) => t.pass());
      test("fails", (t) => t.is(1, 2, "wrong sum"));
      test("is new", () => require("os").product());
      test.skip("waits", () => {});`,
    "test/b.js": avaFile("t.pass();"),
  },
  first: {
    "test/a.js::adds": "passed",
    "test/a.js::fails": "failed",
    "test/a.js::is new": "failed",
    "test/a.js::waits": "skipped",
  },
  second: { "test/b.js::other": "passed" },
  secondFile: "test/b.js",
  sameLines: /^ +\d+ tests? .*/gm,
  broken: `require("./absent.js");`,
  exits: avaFile("process.exit(0);"),
});

const goFile = (rest) =>
  `package b\nimport ("os"; "testing")\nvar _ = os.Args\nfunc TestOther(t *testing.T) {}\n${rest}\n`;
testRunner("go test, behind make", lacks("go", "make"), {
  runner: "go test",
  command: "make -s test",
  files: {
    Makefile: "test:\n\tgo test -count 1 -vet=off ./...\n",
    "go.mod": "module example.com/m\ngo 1.20\n",
    "none/none.go": "package none\n",
    "idle/idle_test.go": goFile("func TestMain(m *testing.M) { os.Exit(0) }"),
    "a_test.go": `package m
      import "testing"
      func TestAdds(t *testing.T) { t.Log("quiet") }
      func TestRows(t *testing.T) {
        t.Run("one", func(t *testing.T) {})
        t.Run("two", func(t *testing.T) { t.Error("wrong sum") })
      }
      func TestWaits(t *testing.T) { t.Skip() }`,
    "b/b_test.go": goFile(""),
  },
  first: {
    "example.com/m::TestAdds": "passed",
    "example.com/m::TestRows": "failed",
    "example.com/m::TestRows/one": "passed",
    "example.com/m::TestRows/two": "failed",
    "example.com/m::TestWaits": "skipped",
  },
  second: { "example.com/m/b::TestOther": "passed" },
  secondFile: "b/b_test.go",
  sameLines: /^[^\d\n]+/gm,
  broken: goFile("var _ = absent"),
  unloaded: "example.com/m/b",
  exits: goFile("func init() { os.Exit(0) }"),
});

testRunner("cargo test", lacks("cargo"), {
  runner: "cargo test",
  command: "cargo test --offline --no-fail-fast --verbose",
  files: {
    ".gitignore": "target\n",
    "Cargo.toml": '[package]\nname = "my-sum"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": `/// \`\`\`\n/// assert!(true);\n/// \`\`\`\npub fn sum() {}
      #[cfg(test)] mod tests {
        #[test] #[should_panic] fn adds() { panic!() }
        #[test] fn fails() { println!("test inner ... ok"); panic!("wrong sum") }
        #[test] #[ignore = "later"] fn waits() {}
      }`,
    "tests/b.rs": "#[test] fn other() {}",
  },
  first: {
    "my_sum::tests::adds": "passed",
    "my_sum::tests::fails": "failed",
    "my_sum::tests::waits": "skipped",
    "my_sum (doc)::src/lib.rs - sum": "passed",
  },
  second: { "b::other": "passed" },
  secondFile: "tests/b.rs",
  narrows: false,
  broken: "#[test] fn other() { absent() }",
  unloaded: "b",
  exits: "#[test] fn other() { std::process::exit(0) }",
});

test.skipIf(lacks("tape"))("tape's assertions count for the test that makes them", async () => {
  const file = (last) => `const test = require(${JSON.stringify(packageOf("tape"))});
    test("adds", (t) => { t.ok(1); t.ok(1); t.end(); });
    test("fails", (t) => { t.ok(1); t.equal(1, 2); t.end(); });
    test("last", (t) => { ${last} });`;
  const { check } = await project({ "a.js": file("t.ok(1); t.end();"), "b.js": file("process.reallyExit(0);") });
  const whole = await check("tape a.js");
  expect(whole.statuses).toEqual({ adds: "passed", fails: "failed", last: "passed" });
  expect([whole.report.complete, (await check("tape b.js")).report.complete]).toEqual([true, false]);
});

test.skipIf(lacks("tox", "nox", "uv", "coverage", "pytest"))("pytest is read behind what starts it", async () => {
  const { check } = await project({
    ...PYTHON.files,
    "tox.ini":
      "[tox]\nskipsdist = true\n[testenv]\nset_env = PYTHONPATH = .\nallowlist_externals = pytest\ncommands = pytest\n",
    "noxfile.py": `import nox\n@nox.session(python=False)\ndef tests(session): session.run("pytest", env={"PYTHONPATH": "."})\n`,
  });
  const { first, second } = pythonResults("::");
  for (const command of [
    "tox",
    "nox",
    "PYTHONPATH=. uv run --offline --no-project pytest",
    "coverage run -m pytest",
    "pytest -n 2",
  ]) {
    const { statuses, report, output } = await check(command);
    expect(statuses, `${command}: ${output}`).toEqual({ ...first, ...second });
    expect(report.complete).toBe(true);
  }
  // The workers of xdist collect for themselves, so everything runs.
  expect((await check("pytest -n 2", { only: [PYTHON.secondFile] })).statuses).toEqual({ ...first, ...second });
});
