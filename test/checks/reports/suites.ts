import { expect, test } from "vitest";
import { project } from "./fixture.ts";

/**
 * What holds for every runner. Each suite has a passing, a failing and a skipped test in `first`, a passing one in
 * `second`, a way to break the loading of `second`, and source that ends the process with 0.
 */
export function testRunner(title, isSkipped, suite) {
  test.skipIf(isSkipped)(title, async () => {
    const { check, run, workspace } = await project(suite.files, suite.settings);
    const write = (files) =>
      Promise.all(Object.entries(files).map(([path, text]) => workspace.write(path, Buffer.from(text))));
    if (suite.prepare) await run(suite.prepare);

    const whole = await check(suite.command);
    expect(whole.statuses, whole.output).toEqual({ ...suite.first, ...suite.second });
    expect(whole.report).toMatchObject({ runners: [suite.runner], complete: true });
    const failed = whole.report.tests.filter(({ status }) => status === "failed");
    expect(failed.map(({ message }) => message).join()).toContain("wrong sum");
    if (suite.message)
      expect(failed.find(({ message }) => message.includes("wrong sum")).message).toMatch(suite.message);
    expect(failed.filter(({ missingName }) => missingName).map(({ id }) => id)).toEqual(suite.missing ?? []);
    expect(whole.tests[Object.keys(suite.second)[0]].file).toBe(suite.secondFile);

    const plain = await run(suite.command);
    expect(whole.exitCode).toBe(plain.exitCode);
    if (suite.sameLines)
      expect(whole.output.match(suite.sameLines).toSorted()).toEqual(
        plain.output.text.match(suite.sameLines).toSorted(),
      );

    if (suite.narrows !== false) {
      const narrowed = await check(suite.command, { only: [suite.secondFile] });
      expect(narrowed.statuses, narrowed.output).toEqual(suite.second);
      expect([narrowed.exitCode, narrowed.report.complete]).toEqual([0, true]);
    }

    await write({ [suite.secondFile]: suite.broken });
    const broken = await check(suite.command);
    const unloaded = broken.report.tests.filter(({ status }) => status === "not_loaded");
    expect(
      unloaded.map(({ id }) => id),
      broken.output,
    ).toEqual([suite.unloaded ?? suite.secondFile]);
    expect(unloaded[0].message).toContain("absent");

    if (!suite.exits) return;
    await write({ [suite.secondFile]: suite.exits });
    const exited = await check(suite.exitCommand ?? suite.command);
    expect(exited.report.complete, exited.output).toBe(false);
  });
}

/** A suite for a runner with `describe` and `it`. */
export function describeSuite(header) {
  const second = (body) => `${header}\nit("other", () => { ${body} });\n`;
  return {
    files: {
      "sum.js": "exports.sum = (a, b) => a + b;\nexports.call = (callback) => callback();\n",
      "test/a.test.js": `${header}
        const lib = require("../sum.js");
        describe("sum", () => {
          it("adds", () => {});
          it("adds", () => {});
          it("fails", () => { throw new Error("wrong sum"); });
          it("is new", () => { lib.product(); });
          it("has a fault", () => { lib.call(); });
          it.skip("waits", () => {});
        });`,
      "test/b.test.js": second(""),
    },
    first: {
      "test/a.test.js::sum > adds": "passed",
      "test/a.test.js::sum > adds #2": "passed",
      "test/a.test.js::sum > fails": "failed",
      "test/a.test.js::sum > is new": "failed",
      "test/a.test.js::sum > has a fault": "failed",
      "test/a.test.js::sum > waits": "skipped",
    },
    missing: ["test/a.test.js::sum > is new"],
    second: { "test/b.test.js::other": "passed" },
    secondFile: "test/b.test.js",
    broken: `require("./absent.js");`,
    exits: second("process.exit(0);"),
  };
}

export const NODE_TEST = {
  ...describeSuite(`const { describe, it } = require("node:test");`),
  runner: "node:test",
  sameLines: /^(#|ℹ) (tests|pass|fail) \d+$/gm,
};

const unittestFile = (body) => `import os, unittest\nclass B(unittest.TestCase):\n    def test_other(self): ${body}\n`;
export const PYTHON = {
  files: {
    "tests/__init__.py": "",
    "tests/test_a.py": `import os, unittest
class A(unittest.TestCase):
    def test_adds(self): pass
    def test_fails(self): self.fail("wrong sum")
    def test_new(self): os.product()
    def test_rows(self):
        for row in (1, 2, 3):
            with self.subTest(row): self.assertNotEqual(row, 2)
    @unittest.skip("later")
    def test_waits(self): pass
`,
    "tests/test_b.py": unittestFile("pass"),
  },
  secondFile: "tests/test_b.py",
  broken: "import absent\n",
  exits: unittestFile("os._exit(0)"),
};

/** `gap` is what the runner puts between a class and its method. */
export function pythonResults(gap) {
  const first = { adds: "passed", fails: "failed", new: "failed", rows: "failed", waits: "skipped" };
  return {
    first: Object.fromEntries(
      Object.entries(first).map(([name, status]) => [`tests/test_a.py::A${gap}test_${name}`, status]),
    ),
    second: { [`tests/test_b.py::B${gap}test_other`]: "passed" },
    missing: [`tests/test_a.py::A${gap}test_new`],
  };
}
