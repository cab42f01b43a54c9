import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hasNothingNew } from "../../src/proof/results.ts";
import { decide } from "../../src/proof/verdict.ts";

const CHECK = { role: "check", kind: "test", job: "ci", name: "test", run: "test", cwd: ".", source: "" };
const plain = (status, output = "", check = CHECK) => ({ check, status, ms: 1, output, rewrote: [] });

/** A run from `{name: status}`. A name may begin with its file and `::`. */
function run(statuses, { complete = true, status } = {}) {
  const tests = Object.entries(statuses)
    .filter(([, each]) => each)
    .map(([name, each]) => {
      const id = name.includes(".") ? name : `a.test.js::${name}`;
      return { id, name: id, file: id.split("::")[0], status: each };
    });
  const fails = tests.some((each) => each.status === "failed" || each.status === "not_loaded");
  return { ...plain(status ?? (fails ? "failed" : "passed")), report: { runners: ["any"], tests, complete } };
}

const edit = (path, more) => ({ path, role: "test", status: "modified", ...more });
function evidence(runs, { claim, tests = [edit("a.test.js")], settings = [], ...more } = {}) {
  const change = { paths: ["a.js", ...tests.map(({ path }) => path)], touchesCode: true, tests, settings };
  return { claim: { kind: "refactor", ...claim }, change, checks: [runs].flat(), skipped: [], obstacles: [], ...more };
}
const rulesOf = (...args) => decide(evidence(...args)).findings.map(({ rule }) => rule);
const WHY = { changedTests: [{ name: "*.test.js", why: "Asked for." }] };

test("a step that is left to CI is told apart from its namesake that ran", () => {
  const skipped = ["test", "bench"].map((name) => ({ job: "speed", name, reason: "It measures speed." }));
  const { leftToCi } = decide(evidence({ change: plain("passed") }, { skipped }));
  expect(leftToCi.map(({ name }) => name)).toEqual(["speed: test", "bench"]);
});

test("no test is asked for while the only check that runs them fails on both trees, with no report", () => {
  expect(rulesOf({ before: plain("failed", "1 of 3 failed"), change: plain("failed", "Error: other") })).toEqual([
    "fails_on_both",
  ]);
});

test("tests that only fail as they did before verify no change to code", () => {
  const verdictOn = (...runs) =>
    decide(
      evidence(
        runs.map((each) => ({ before: each, change: each })),
        { tests: [] },
      ),
    );
  const crash = plain("failed", "Error: Cannot find module 'runner'");
  const lint = (status) => plain(status, "1 problem", { ...CHECK, kind: "lint", name: "lint" });
  for (const broken of [crash, run({ "a.test.js": "not_loaded" })]) {
    const { verdict, findings } = verdictOn(broken, lint("passed"));
    expect([verdict, findings.at(-1).name]).toEqual(["unverified", expect.stringContaining("No test passes here")]);
  }
  expect(verdictOn(run({ adds: "passed", divides: "failed" })).verdict).toBe("verified");
  expect(verdictOn(plain("passed"), lint("failed")).verdict).toBe("verified");
});

describe("whatever the runs show", () => {
  const status = fc.constantFrom("passed", "passed", "passed", "failed", "skipped", undefined);
  const world = fc.record({
    tests: fc.array(fc.record({ before: status, change: status, oldTests: status, newTests: status }), {
      minLength: 1,
      maxLength: 4,
    }),
    kind: fc.constantFrom("fix", "feature", "refactor", undefined),
    mustPass: fc.boolean(),
    hasReasons: fc.boolean(),
    complete: fc.constantFrom(true, true, true, false),
  });
  const NAMES = ["alpha", "beta", "gamma", "delta"];
  function verdictIn({ tests, kind, mustPass, hasReasons, complete }, more = {}, order = (list) => list) {
    const on = (tree) => Object.fromEntries(order(tests.map((each, at) => [NAMES[at], each[tree]])));
    const runs = {
      before: run(on("before")),
      change: run(on("change"), { complete }),
      oldTests: run(on("oldTests")),
      newTests: run(on("newTests")),
    };
    const source = (side) => tests.map((_, at) => `test("${NAMES[at]}", () => ${side}${at});\n`).join("");
    const edits = [edit("a.test.js", { oldText: source("old"), newText: source("new") })];
    return decide(evidence(runs, { claim: { kind, mustPass, ...(hasReasons && WHY) }, tests: edits, ...more }));
  }
  const holds = (check) => fc.assert(fc.property(world, check), { seed: 17, numRuns: 3000 });
  const RANK = { failed: 0, unverified: 1, verified: 2 };

  test("verified means that nothing broke, nothing was hidden, and a fix was shown", () => {
    let verified = 0;
    holds((given) => {
      const { verdict, closesIssue } = verdictIn(given);
      const isShown = given.tests.some(
        ({ before, change, newTests }) => change === "passed" && [before, newTests].includes("failed"),
      );
      if (closesIssue) expect([verdict, isShown]).toEqual(["verified", true]);
      if (verdict !== "verified") return;
      verified++;
      expect(given.complete).toBe(true);
      if (given.kind !== "refactor") expect(isShown).toBe(true);
      for (const { before, change, oldTests, newTests } of given.tests) {
        if (change === "failed") expect([before, given.mustPass]).toEqual(["failed", false]);
        if (before === "failed" && change !== "failed")
          expect([change, oldTests === "failed"]).toEqual(["passed", false]);
        if (before !== "passed") continue;
        if (oldTests === "failed") expect([change, newTests, given.hasReasons]).toEqual(["passed", "failed", true]);
        if (change !== "passed") expect([oldTests, given.hasReasons]).toEqual(["passed", true]);
      }
    });
    expect(verified).toBeGreaterThan(100);
  });

  test("a new failure always fails the change", () =>
    holds((given) => {
      const breaks = given.tests.some(({ before, change }) => change === "failed" && before !== "failed");
      if (breaks) expect(verdictIn(given).verdict).toBe("failed");
    }));

  test("the order of tests does not matter, a reason never harms, and an obstacle never helps", () =>
    holds((given) => {
      const { verdict } = verdictIn(given);
      expect(verdictIn(given, {}, (list) => list.toReversed()).verdict).toBe(verdict);
      expect(RANK[verdictIn({ ...given, hasReasons: true }).verdict]).toBeGreaterThanOrEqual(RANK[verdict]);
      expect(verdictIn(given, { obstacles: ["Stopped."] }).verdict).toBe(
        verdict === "failed" ? "failed" : "unverified",
      );
    }));
});

describe("tests", () => {
  const ok = run({ a: "passed" });

  test("one that only fails to load on the code before supports a feature, and not a fix", () => {
    const runs = {
      before: ok,
      change: run({ a: "passed", b: "passed" }),
      newTests: run({ "a.test.js": "not_loaded" }),
    };
    expect(decide(evidence(runs, { claim: { kind: "feature" } }))).toMatchObject({
      verdict: "verified",
      findings: [{ name: "a.test.js::b" }],
    });
    expect(rulesOf(runs, { claim: { kind: "fix" } })).toEqual(["fail_to_load", "no_evidence"]);
  });

  test("one inside a new module supports a feature", () => {
    const tests = [edit("sum.rs", { role: "inline", status: "added" })];
    const runs = { before: ok, change: run({ a: "passed", "sum.rs::adds": "passed" }) };
    expect(rulesOf(runs, { tests, claim: { kind: "feature" } })).toEqual(["fail_to_load"]);
  });

  test("a weakened one is found even where the code before could not be set up", () => {
    expect(rulesOf({ before: plain("not_run"), change: ok, oldTests: run({ a: "failed" }), newTests: ok })).toEqual([
      "weakened",
    ]);
  });

  test("a new row of parameters is evidence", () => {
    const rows = (second) => run({ "add[1]": "passed", "add[2]": second });
    const runs = { before: rows(), oldTests: rows(), change: rows("passed"), newTests: rows("failed") };
    expect(rulesOf(runs, { claim: { kind: "fix" } })).toEqual(["fail_to_pass"]);
  });

  test("one that moved to another file needs no reason", () => {
    const tests = [edit("a.test.js", { status: "deleted" }), edit("b.test.js", { status: "added" })];
    expect(rulesOf({ before: ok, oldTests: ok, change: run({ "b.test.js::a": "passed" }) }, { tests })).toEqual([]);
  });

  test("where an old file no longer loads, only the tests that were edited need a reason", () => {
    const source = (name) => `test("a", () => same());\ntest("b", () => ${name}());\n`;
    const [both, unloaded] = [run({ a: "passed", b: "passed" }), run({ "a.test.js": "not_loaded" })];
    const runs = { before: both, change: both, oldTests: unloaded, newTests: unloaded };
    const tests = [edit("a.test.js", { oldText: source("old"), newText: source("renamed") })];
    expect(rulesOf(runs, { tests })).toEqual(["fail_to_load", "unexplained_change"]);
    expect(rulesOf(runs, { tests, claim: WHY })).toEqual(["fail_to_load", "changed_expectation"]);
  });

  test("a package that no longer compiles with its old tests does not implicate the files that are unchanged", () => {
    const both = run({ "a_test.go::TestA": "passed", "b_test.go::TestB": "passed" });
    const unloaded = run({ "a_test.go": "not_loaded", "b_test.go": "not_loaded" });
    const tests = [edit("a_test.go"), edit("testdata/a.json", { role: "support" })];
    const claim = { changedTests: [{ name: "TestA/sub", why: "It takes an option now." }] };
    const runs = { before: both, change: both, oldTests: unloaded, newTests: unloaded };
    expect(rulesOf(runs, { tests, claim, settings: [".golangci.yml"] })).toEqual([
      "changed_expectation",
      "changed_settings",
    ]);
  });

  test("an expectation may change together with the test's name", () => {
    const named = (name, status) => run({ [`rounds halves ${name}`]: status });
    const runs = {
      before: named("down", "passed"),
      oldTests: named("down", "failed"),
      change: named("up", "passed"),
      newTests: named("up", "failed"),
    };
    expect(rulesOf(runs, { claim: WHY })).toEqual(["fail_to_pass", "changed_expectation"]);
  });

  test("one that passes only with changed settings is told apart from an edited one", () => {
    const runs = { before: ok, change: ok, oldTests: run({ a: "failed" }) };
    expect(rulesOf(runs, { tests: [], settings: ["jest.config.js"] })).toEqual([
      "depends_on_settings",
      "changed_settings",
    ]);
  });

  test("a check that fails with all its tests passing is a new failure, even beside an old one", () => {
    expect(rulesOf({ before: ok, change: run({ a: "passed" }, { status: "failed" }) })).toEqual(["new_failure"]);
    expect(rulesOf({ before: run({ a: "failed" }), change: plain("failed") })).toEqual(["new_failure"]);
  });

  test("a project's first test does not show a fix merely because the runner failed without any", () => {
    const runs = { before: run({}, { status: "failed" }), change: ok, newTests: ok };
    expect(rulesOf(runs, { claim: { kind: "fix" } })).toEqual(["no_evidence"]);
  });
});

describe("checks", () => {
  const [passed, failed] = [plain("passed"), plain("failed", "wrong")];
  const lint = (status) => plain(status, "", { ...CHECK, kind: "lint", name: "lint" });

  test.each([
    [{ before: failed, change: passed }, ["fail_to_pass"]],
    [{ before: passed, change: passed, oldTests: passed, newTests: failed }, ["fail_to_pass"]],
    [{ before: failed, change: passed, oldTests: failed }, ["edited_failure"]],
    [{ before: passed, change: passed, oldTests: failed, newTests: passed }, ["weakened"]],
    [{ before: passed, change: passed, oldTests: failed, newTests: failed }, ["fail_to_pass", "unexplained_change"]],
    [{ before: failed, change: passed, oldSettings: failed }, ["depends_on_settings"]],
    [{ before: passed, change: plain("not_started") }, ["new_failure"]],
    [{ before: passed, change: plain("timeout") }, ["timeout"]],
    [{ before: run({ a: "passed" }), change: passed, newTests: failed }, ["no_longer_runs"]],
  ])("one with no report stands for its tests: %#", (runs, rules) => expect(rulesOf(runs)).toEqual(rules));

  test("one that cannot run on either tree is left to CI, which is enough unless it held the only tests", () => {
    const stuck = (make) => ({ before: make("timeout"), change: make("timeout") });
    expect(decide(evidence([{ change: passed }, stuck(lint)]))).toMatchObject({
      verdict: "verified",
      leftToCi: [{ name: "lint" }],
    });
    expect(decide(evidence([{ change: lint("passed") }, stuck(plain)])).verdict).toBe("unverified");
    const skipped = [{ name: "test", kind: "test", reason: "It needs Docker." }];
    expect(decide(evidence({ change: lint("passed") }, { skipped })).verdict).toBe("unverified");
  });

  test("a type check that fails with the new tests supports only a feature", () => {
    const types = (status) => plain(status, "", { ...CHECK, kind: "types" });
    expect(rulesOf({ change: types("passed"), newTests: types("failed") })).toEqual(["fail_to_load"]);
  });

  test("the model's command counts only where no check runs tests", () => {
    const more = { claim: { kind: "fix" }, command: { change: passed, newTests: failed } };
    expect(rulesOf({ change: lint("passed") }, more)).toEqual(["fail_to_pass"]);
    expect(rulesOf({ change: passed }, more)).toEqual(["no_evidence"]);
  });

  test.each([
    ["a.js:9:2 unused x (0.4s)", "a.js:3:1 unused x (12ms)", true],
    ["a.js:1 unused x\nFound 1 error", "a.js:1 unused x\nb.js:1 unused y\nFound 2 errors", true],
    ["error: x\ndue to 1 previous error", "error: x\nerror: y\ndue to 2 previous errors", true],
    ["a.js:1 unused x\na.js:7 unused x", "a.js:1 unused x", false],
    ["expected 4, got 5", "expected 4, got 3", false],
    ["start\n[… 90 lines: 2-91]\nend", "start\n[… 90 lines: 2-91]\nend", false],
    ["", "", false],
  ])("%j has nothing new over %j: %s", (now, before, expected) => expect(hasNothingNew(now, before)).toBe(expected));
});
