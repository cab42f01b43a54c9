import { expect, test } from "vitest";
import { readEvents } from "../../../src/checks/reports/hooks.ts";
import { cargoTest } from "../../../src/checks/reports/cargo.ts";
import { readJunit } from "../../../src/checks/reports/junit.ts";
import { mergeSessions, withRerunsJoined } from "../../../src/checks/reports/merge.ts";
import { nextest } from "../../../src/checks/reports/nextest.ts";
import { tap } from "../../../src/checks/reports/tap.ts";
import { resultsOf } from "../../../src/proof/results.ts";
import { decide } from "../../../src/proof/verdict.ts";
import { MODES } from "../../sandbox/fixture.ts";
import { lacks } from "../../support/needs.ts";
import { project } from "./fixture.ts";

const XML = `<?xml version="1.0"?><testsuites><testsuite name="all">
  <testcase classname="com.example.SumTest" name="a &amp; b"/>
  <testcase classname="com.example.SumTest" name="fails"><failure message="wrong"><![CDATA[a < b]]></failure></testcase>
  <testcase name="waits"><skipped/></testcase>
</testsuite></testsuites>`;

test.each(MODES)("with sandbox: %s, several runners count, and one that a test starts does not", async (sandbox) => {
  const { check } = await project(
    {
      "old.xml": XML.replace("waits", "stale"),
      "report.txt": XML,
      "src/com/example/SumTest.java": "",
      "inner.js": `require("node:test")("inner", () => { throw new Error(); });`,
      "outer.js": `require("node:test")("outer", () => { require("child_process").spawnSync("node", ["inner.js"]); });`,
    },
    { sandbox },
  );
  const { statuses, tests, report } = await check(
    `node --test outer.js && cp report.txt new.xml && printf '1..2\\nok 1 one\\nok 2 two # SKIP\\n'`,
  );
  expect(statuses).toEqual({
    "outer.js::outer": "passed",
    one: "passed",
    two: "skipped",
    "com.example.SumTest::a & b": "passed",
    "com.example.SumTest::fails": "failed",
    "all::waits": "skipped",
  });
  expect(tests["com.example.SumTest::fails"]).toMatchObject({
    file: "src/com/example/SumTest.java",
    message: "wrong\na < b",
  });
  expect(report.complete).toBe(true);
  expect(await check(`env A-B=kept node -p 'process.env["A-B"]'`)).toMatchObject({
    output: expect.stringContaining("kept"),
    report: undefined,
  });
  expect((await check("printf '1..2\\nok 1\\n'")).report.complete).toBe(false);
});

test("a report that is cut short or malformed is never complete", () => {
  const cuts = Array.from(XML, (_, length) => XML.slice(0, length));
  for (const xml of [...cuts, XML.replace("</testcase>", ""), `<testsuite>${"<a>".repeat(1e5)}`]) {
    expect(
      readJunit(xml).some(({ complete }) => complete),
      xml.slice(0, 400),
    ).toBe(false);
  }
  const events = ['{"session":"1","runner":"jest"}', '{"session":"1","test":{"na', '{"session":"1","end":true}'];
  expect(mergeSessions(readEvents(events), "/repo").complete).toBe(false);
});

test("20,000 tests of one name get ids that are unique, and free of temporary paths and line numbers", () => {
  const xml = `<testsuite>${'<testcase name="reads /tmp/x8Kq/a.js:12"/>'.repeat(20_000)}</testsuite>`;
  const ids = mergeSessions(readJunit(xml), "/repo").tests.map(({ id }) => id);
  expect(new Set(ids).size).toBe(20_000);
  expect(ids.slice(0, 2)).toEqual(["reads <tmp>/a.js", "reads <tmp>/a.js #2"]);
});

test("tests of one name keep their ids in any order, and one that fails in another way is a new failure", () => {
  const check = { kind: "test", name: "test" };
  const run = (...messages) => {
    const tests = messages.map((message) => ({ name: "adds", status: message ? "failed" : "passed", message }));
    const report = mergeSessions([{ runner: "any", tests, complete: true }], "/repo");
    return { check, status: "failed", output: "", rewrote: [], report };
  };
  const change = { paths: ["a.js"], touchesCode: true, tests: [], settings: [] };
  const rulesOn = (after) =>
    decide({
      claim: { kind: "refactor" },
      change,
      checks: [{ before: run("", "1 is not 2"), change: after }],
      skipped: [],
      obstacles: [],
    }).findings.map(({ rule }) => rule);
  expect(rulesOn(run("1 is not 2", ""))).toEqual(["old_failure"]);
  expect(rulesOn(run("no such file", ""))).toEqual(["new_failure"]);
});

/** Each test as `id: status`, and a last entry if the report is not complete. */
function outline(sessions) {
  const report = mergeSessions(sessions, "/repo");
  const tests = report && [...resultsOf({ status: "passed", report }).tests.values()];
  return tests?.map(({ id, status }) => `${id}: ${status}`).concat(report.complete ? [] : "cut short");
}

test.each([
  ["a URL's fragment is no directive", "1..1\nnot ok 1 - opens a.html#todo", ["opens a.html#todo: failed"]],
  ["a point beyond the plan counts", "1..1\nok 1 a\nnot ok 2 b", ["a: passed", "b: failed", "cut short"]],
  ["a number outside the plan is a fault", "1..2\nok 1 a\nok 3 b", ["a: passed", "b: passed", "cut short"]],
  ["two streams may follow each other", "1..1\nok 1 a\n1..1\nnot ok 1 b", ["a: passed", "b: failed"]],
  ["a subtest may bail out", "TAP version 14\n1..1\n    bail out! no\nok 1 a", ["cut short"]],
  ["a time is no part of a name", "1..2\nok 1 a in 12ms\nok 2 b in 3ms # skip", ["a: passed", "b: skipped"]],
  ["YAML is not TAP", "TAP version 13\n# a\nok 1\n  ---\n  got: |\n    not ok 1\n  ...\n1..1", ["a: passed"]],
  ["a tape test that throws has failed", "TAP version 13\n# a\nok 1\nRangeError: no", ["a: failed", "cut short"]],
  ["one that exits has not passed", "TAP version 13\n# a\nok 1\n# b\nok 2", ["a: passed", "cut short"]],
])("in TAP, %s", (_, printed, expected) => {
  expect(outline(tap.readOutput(printed.split("\n")))).toEqual(expected);
});

test("JUnit XML: a suite's error, a status alone, a rerun, and a name that holds an object's hash", () => {
  const xml = `\ufeff<testsuite name="S">\r\n<error message="no database"/><testcase name="a" status="FAILED"/>
    <testcase name="b"><flakyFailure><stackTrace/></flakyFailure></testcase>
    <testcase name="[1] [Ljava.lang.String;@5e9f23b4, me@decade.example"/></testsuite>`;
  expect(outline(readJunit(xml))).toEqual([
    "S: failed",
    "S::a: failed",
    "S::b: flaky",
    "S::[1] [Ljava.lang.String;@<address>, me@decade.example: passed",
  ]);
});

test("a test that the command itself runs again is flaky, and one that fails last has failed", () => {
  const session = (a, b) => ({
    runner: "any",
    complete: true,
    tests: [
      { name: "a", status: a },
      { name: "b", status: b },
    ],
  });
  const joined = withRerunsJoined([session("failed", "passed"), session("passed", "failed")]);
  expect(outline(joined)).toEqual(["b: passed", "a: flaky", "b #2: failed"]);
});

const summary = (passed, failed) =>
  `\n\ntest result: ok. ${passed} passed; ${failed} failed; 0 ignored; 0 measured; 0 filtered out`;
const DOC = "src/lib.rs - b (line 5)";
test.each([
  [
    "--verbose",
    `     Running \`/r/target/debug/deps/it-0123456789abcdef\`\nrunning 1 test\ntest a ... ok${summary(1, 0)}`,
    ["it::a: passed"],
  ],
  [
    "--nocapture, where a test prints ok",
    `     Running tests/it.rs (target/debug/deps/it-0123456789abcdef)\nrunning 1 test\ntest a ... ok\nFAILED\n\nfailures:\n    a${summary(0, 1)}`,
    ["it::a: failed"],
  ],
  [
    "--format terse",
    `     Running tests/it.rs (target/debug/deps/it-0123456789abcdef)\nrunning 1 test\n.${summary(1, 0)}`,
    undefined,
  ],
  [
    "doc-tests in two lots, of which one does not compile",
    `   Doc-tests m\nrunning 1 test\ntest src/lib.rs - a (line 1) ... ok${summary(1, 0)}\nrunning 1 test\ntest ${DOC} ... FAILED
failures:\n---- ${DOC} stdout ----\nCouldn't compile the test.\nfailures:\n    ${DOC}${summary(0, 1)}`,
    ["m (doc)::src/lib.rs - a: passed", "m (doc)::src/lib.rs - b: not_loaded"],
  ],
])("cargo test with %s", (_, printed, expected) => {
  expect(outline(cargoTest.readOutput(printed.split("\n")))).toEqual(expected);
});

test("nextest is read when it names every test that ran", () => {
  const printed = `    Starting 3 tests across 2 binaries
        PASS [   0.054s] (1/3) my-sum tests::adds
  TRY 1 FAIL [   0.660s] (───) my-sum::my-it once
  TRY 2 PASS [   0.098s] (2/3) my-sum::my-it once
     SIGABRT [   0.460s] (3/3) my-sum::bin/tool deep
     Summary [   0.883s] 3 tests run: 2 passed (1 flaky), 1 failed, 0 skipped
     SIGABRT [   0.460s] (3/3) my-sum::bin/tool deep`.split("\n");
  const read = (lines) => outline(nextest.readOutput(lines));
  expect(read(printed)).toEqual(["my_sum::tests::adds: passed", "my_it::once: flaky", "tool::deep: failed"]);
  expect(read(printed.slice(0, 2))).toEqual(["my_sum::tests::adds: passed", "cut short"]);
  expect(read(printed.toSpliced(1, 1))).toBeUndefined();
});

test("a Rust test that overflows its stack has failed", () => {
  const printed = `     Running tests/deep.rs (target/debug/deps/deep-0123456789abcdef)

running 2 tests
test flat ... ok

thread 'nested' (869) has overflowed its stack
fatal runtime error: stack overflow, aborting`;
  expect(cargoTest.readOutput(printed.split("\n"))).toMatchObject([
    { complete: false, tests: [{ status: "passed" }, { name: "nested", status: "failed" }] },
  ]);
});

test.skipIf(lacks("cargo"))("cargo test -q gives a report, and stays quiet", async () => {
  const { check } = await project(
    {
      "Cargo.toml": '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
      "src/lib.rs": '#[test]\nfn adds() {}\n#[test]\nfn fails() { panic!("wrong sum") }\n',
    },
    { sandbox: "off" },
  );
  const { statuses, output, exitCode, report } = await check("cargo -q test -- --test-threads 1");
  expect(statuses).toEqual({ "sum::adds": "passed", "sum::fails": "failed" });
  expect([exitCode, report.complete]).toEqual([101, true]);
  expect(output).toMatch(/running 2 tests\n\.F\n[^]*wrong sum/);
  expect(output).not.toMatch(/Compiling|adds/);
});
