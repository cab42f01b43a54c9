import { expect, test } from "vitest";
import { readEvents } from "../../../src/checks/reports/hooks.ts";
import { cargoTest } from "../../../src/checks/reports/cargo.ts";
import { readJunit } from "../../../src/checks/reports/junit.ts";
import { mergeSessions } from "../../../src/checks/reports/merge.ts";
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
  expect((await check("node -e 0")).report).toBeUndefined();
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
  const { statuses, output, exitCode, report } = await check("cargo test -q -- --test-threads 1");
  expect(statuses).toEqual({ "sum::adds": "passed", "sum::fails": "failed" });
  expect([exitCode, report.complete]).toEqual([101, true]);
  expect(output).toMatch(/running 2 tests\n\.F\n[^]*wrong sum/);
  expect(output).not.toMatch(/Compiling|adds/);
});
