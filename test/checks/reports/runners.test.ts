import { expect, test } from "vitest";
import { lacks } from "../../support/needs.ts";
import { project } from "./fixture.ts";
import { describeSuite, NODE_TEST, PYTHON, pythonResults, testRunner } from "./suites.ts";

testRunner("node:test, which prints TAP too", false, {
  ...NODE_TEST,
  command: "NODE_OPTIONS=--no-warnings node --test",
});

testRunner("unittest", lacks("python3"), {
  ...PYTHON,
  ...pythonResults("."),
  runner: "unittest",
  command: "PYTHONPATH=. python3 -B -m unittest",
  sameLines: /^(FAIL|ERROR).*/gm,
});

testRunner("pytest, which writes JUnit XML too", lacks("pytest"), {
  ...PYTHON,
  ...pythonResults("::"),
  runner: "pytest",
  command: "pytest --junitxml=out.xml && test -s out.xml",
  // The message, the line that failed and its place, without the source around it.
  message: /^.*wrong sum.*\n(.+\n)*\n(self = .*\n)?>.*\n\S+\.py:\d+: \w+$/,
  sameLines: /^(FAILED|plugins|collected|- generated).*/gm,
});

test.skipIf(lacks("pytest"))("pytest's frames come without the rules between them", async () => {
  const { check } = await project({ "test_a.py": "def parse():\n    int('x')\n\ndef test_a():\n    parse()\n" });
  const [{ message }] = (await check("pytest")).report.tests;
  expect(message).toMatch(/test_a\.py:5: *\n>.*int\('x'\)/);
});

test.skipIf(lacks("pytest"))(
  "a test that is only set up has not passed, and one that needs a rerun says so",
  async () => {
    const { check } = await project({
      "test_a.py": "import os\ndef test_a(): assert os.path.exists('ran') or os.mkdir('ran')\n",
    });
    const { report } = await check("pytest --setup-only && { pytest || pytest --last-failed; }");
    expect(report.tests).toMatchObject([{ status: "skipped" }, { status: "passed", retried: true }]);
  },
);

test("AVA 8 wraps its events, and the hook unwraps them", async () => {
  const { check } = await project({
    "ava/package.json": '{ "type": "module" }',
    "ava/entrypoints/cli.js": 'import Api from "../lib/api.js";\nawait new Api().run();',
    "ava/lib/api.js": `export default class {
      on(name, listener) { this.emit = (data) => listener({ name, data }); }
      async run() {
        const status = Object.assign(new this.constructor(), { stats: { remainingTests: 0 } });
        this.emit({ status });
        status.emit({ type: "test-passed", title: "adds", testFile: "a.js" });
        return status;
      }
    }`,
  });
  expect(await check("node ava/entrypoints/cli.js")).toMatchObject({
    exitCode: 0,
    statuses: { "a.js::adds": "passed" },
  });
});

test.for([
  ["node", "node --test --experimental-test-coverage"],
  ["coverage", "coverage run -m pytest && coverage report"],
])("the hooks do not count toward %s's measure of coverage", async ([program, command], { skip }) => {
  skip(program === "coverage" && Boolean(lacks("coverage", "pytest")));
  const { check } = await project({
    "a.test.js": 'require("node:test")("a", () => {});',
    "test_a.py": "def test_a():\n    pass\n",
  });
  const { output, report } = await check(command);
  expect(report.tests).toHaveLength(1);
  expect(output).toMatch(/all files +\| 100|TOTAL .*100%/);
  expect(output).not.toMatch(/preload|sitecustomize/);
});

testRunner("Mocha", lacks("mocha"), {
  ...describeSuite(""),
  runner: "mocha",
  command: "mocha --reporter tap --exit",
  sameLines: /^(not )?ok.*/gm,
});

const example = (body) => `RSpec.describe("b") { it("other") { ${body} } }\n`;
testRunner("RSpec", lacks("rspec"), {
  runner: "rspec",
  command: "rspec",
  files: {
    ".rspec": "--require helper --format documentation\n",
    "spec/helper.rb": "module Sum; end\n",
    "spec/a_spec.rb": `RSpec.describe Sum do
      it("adds \\"é\\"") {}
      it("fails") { raise "wrong sum" }
      it("is new") { Sum.product }
      xit("waits") {}
      it { expect(1).to eq(1) }
    end`,
    "spec/b_spec.rb": example(""),
  },
  first: {
    'spec/a_spec.rb::Sum adds "é"': "passed",
    "spec/a_spec.rb::Sum fails": "failed",
    "spec/a_spec.rb::Sum is new": "failed",
    "spec/a_spec.rb::Sum waits": "skipped",
    "spec/a_spec.rb::Sum (example)": "passed",
  },
  missing: ["spec/a_spec.rb::Sum is new"],
  second: { "spec/b_spec.rb::b other": "passed" },
  secondFile: "spec/b_spec.rb",
  sameLines: /^(rspec|\d+ examples|  [a-z]).*/gm,
  broken: `require "absent"`,
  exits: example("exit 0"),
});

test.skipIf(lacks("python3"))("a runner reports although pipx drops PYTHONPATH to start it", async () => {
  const { check } = await project({
    "pipx/__init__.py": "",
    "pipx/__main__.py": `import os, sys
env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
os.execvpe(sys.executable, [sys.executable, "-m", "unittest", "test_a"], env)`,
    "test_a.py": "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n",
  });
  expect(Object.values((await check("python3 -m pipx")).statuses)).toEqual(["passed"]);
});
