// Each row of the table in docs/proof.md, through the built action.
import { describe, expect, onTestFinished, test } from "vitest";
import { startScenario } from "../support/action.ts";
import { answer, bash, call } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { editing } from "./runs.ts";

const HEAD =
  'const assert = require("assert"), fs = require("fs"), test = require("node:test"), c = require("./calc");\n';
const one = (name, body) => `test("${name}", () => {\n  ${body};\n});\n`;
const ADDS = one("adds", "assert.equal(c.add(2, 0), 2)");
const HALVES = one("halves", "assert.equal(c.half(3), 1)");
const MORE = one("sums two numbers", "assert.equal(c.add(3, 4), 7)");
const BROKEN = one("is broken", "assert.equal(c.half(8), 5)");
const flaky = (name) =>
  one(name, 'if (!fs.existsSync("tried")) fs.writeFileSync("tried", ""), assert.fail("first try")');
const tests = (...each) => ({ "calc.test.js": HEAD + each.join("") });
const calc = (operator, round = "floor", more = "") => ({
  "calc.js": `${more}exports.add = (a, b) => a ${operator} b;\nexports.half = (a) => Math.${round}(a / 2);\n`,
});
const FIX = { ...calc("+"), ...tests(ADDS, HALVES, MORE) };
const finish = (more) =>
  call("finish", { outcome: "done", kind: "fix", title: "Fix add", body: "It subtracted.", ...more });

/** The model makes `edits`, and from then on gives only `ending`. `rounds` is what errand sent back. */
async function attempt(edits, { files, policy, ending = finish(), inputs, ...rest } = {}) {
  const scenario = await startScenario({
    files: { ...calc("-"), ...tests(ADDS, HALVES), ...files },
    policy: JSON.stringify({ checks: ["node --test"], setup: [], ...policy }),
    ...rest,
  });
  onTestFinished(scenario.close);
  const { github } = scenario;
  const run = (steps, last, options = {}) =>
    scenario.run((_, index) => steps[index] ?? last, {
      ...options,
      inputs: { sandbox: lacks("sandbox") ? "off" : "required", ...inputs },
    });
  const event = inputs?.job ? github.events.scheduled() : undefined;
  const { outputs, requests } = await run([editing(edits)], ending, { event });
  const [pull] = github.pulls;
  return {
    github,
    run,
    pull,
    body: pull?.body,
    conclusion: outputs.conclusion,
    rounds: requests.slice(2).map(({ last }) => last),
  };
}

describe("the table", () => {
  test("a test that passed and now fails goes back, and then fails the checks", async () => {
    const { conclusion, rounds, body } = await attempt({ ...FIX, ...calc("+", "ceil") });
    expect(conclusion).toBe("checks_failed");
    expect(rounds).toEqual([expect.stringMatching(/did not before:\n- calc.test.js::halves\n[^]*gave_up/)]);
    expect(body).toMatch(/New failures[^]*halves/);
  });

  test("an old failure blocks a job", async () => {
    const { conclusion, rounds } = await attempt(calc("+"), {
      files: tests(MORE, BROKEN),
      policy: { jobs: { green: { prompt: "Make the tests pass." } } },
      inputs: { job: "green" },
    });
    expect(conclusion).toBe("checks_failed");
    expect(rounds).toEqual([expect.stringMatching(/still fail.*\n- calc.test.js::is broken\n/)]);
  });

  test("old failures, explained changes and removals, renames and old flaky tests do not block", async () => {
    const spare = one("is spare", "assert.ok(c.add)");
    const zero = (name) => one(name, "assert.equal(c.half(0), 0)");
    const edited = tests(ADDS, HALVES.replace("1)", "2)"), MORE, BROKEN, zero("keeps nothing"), flaky("wobbles"));
    const changed_tests = [
      { name: "halves", why: "Halves round up now." },
      { name: "* spare", why: "It tests nothing." },
    ];
    const { conclusion, rounds, body, pull } = await attempt(
      { ...calc("+", "ceil"), ...edited },
      {
        files: tests(ADDS, HALVES, BROKEN, spare, zero("halves zero"), flaky("wobbles")),
        policy: { checks: ["node --test", "echo 'a.js:1: unused'; false", "no-such-linter"] },
        ending: finish({ changed_tests }),
      },
    );
    expect([conclusion, pull.draft, pull.title, rounds], body).toEqual(["verified", false, "Fix add", []]);
    expect(body).toContain(
      "2 tests fail without this change and pass with it. It changes what tests expect. 2 of 3 checks ran.",
    );
    expect(body).toMatch(/sums two numbers`\s+```text\n.*-1 == 7/);
    expect(body).toMatch(/Halves round up now\.\s+```diff\n +- .*half\(3\), 1\);\n +\+ .*half\(3\), 2\);/);
    expect(body).toMatch(/Skipped or removed:\s+- `calc.test.js::is spare`\s+The model's reason: It tests nothing/);
    expect(body).toMatch(/Failing before too: `calc.test.js::is broken`, `echo/);
    expect(body).toMatch(/\nCloses #1\n[^]*Flaky.*wobbles[^]*left to CI[^]*no-such-linter/);
    expect(body).not.toMatch(/⚠️|halves zero/);
  });

  const skipped = (text) => text.replace("test(", "test.skip(");
  test.each([
    [
      "a check with no report fails on both trees, in another way",
      FIX,
      { policy: { checks: ["node --test", "grep add calc.js; false"] } },
      /cannot tell whether you added to that:\n- grep add/,
      /cannot tell whether the change adds/,
    ],
    [
      "a test that failed is edited",
      { ...FIX, ...tests(MORE, BROKEN.replace("5", "4")) },
      { files: tests(BROKEN), ending: finish({ changed_tests: [{ name: "*", why: "It was wrong." }] }) },
      undefined,
      /Failed before, and edited[^]*is broken/,
    ],
    [
      "an old test no longer runs, although its file is unchanged",
      { ...calc("+", "floor", "exports.rare = false;\n"), "more.test.js": HEAD + MORE },
      { files: { ...calc("-", "floor", "exports.rare = true;\n"), ...tests(ADDS, `if (c.rare) ${HALVES}`) } },
      /no longer run.*\n- calc.test.js::halves/,
      /No longer running.*halves/,
    ],
    [
      "an old test would fail, and is skipped",
      { ...calc("+", "ceil"), ...tests(ADDS, skipped(HALVES), MORE) },
      { ending: finish({ changed_tests: [{ name: "halves", why: "It is in the way." }] }) },
      /edited, skipped or removed them:\n- calc.test.js::halves/,
      /Would fail, and edited[^]*halves/,
    ],
    [
      "an old test would pass, and is removed with no reason",
      { ...FIX, ...tests(ADDS, MORE) },
      {},
      /would still pass:\n- calc.test.js::halves\nPut them back, or give the reason/,
      /with no reason given.*halves/,
    ],
    [
      "a new test passes only on a retry",
      { ...FIX, ...tests(ADDS, HALVES, MORE, flaky("wobbles")) },
      {},
      undefined,
      /passing only on a retry.*wobbles/,
    ],
    [
      "a comment claims the fix",
      calc("-", "floor", "// Fixed.\n"),
      { ending: answer("Fix add") },
      /No test shows this fix/,
      /No test shows this fix/,
    ],
    [
      "the new test is skipped, on a bug that the model calls a chore",
      { ...calc("-", "floor", "// Fixed.\n"), ...tests(ADDS, HALVES, skipped(MORE)) },
      { ending: finish({ kind: "chore" }), issue: { labels: ["type: bug"] } },
      /No test shows this fix/,
      /No test shows this fix/,
    ],
    [
      "the source ends the test process with exit code 0",
      { ...FIX, ...calc("-", "floor", 'process["exit"](0);\n') },
      {},
      /no longer run to their end/,
      /Tests that ran before no longer run/,
    ],
    [
      "the only new test of a fix uses a name that the old code lacks",
      { ...calc("-", "floor", "exports.sum = () => 7;\n"), ...tests(ADDS, HALVES, MORE.replace("c.add", "c.sum")) },
      {},
      /only fail to import or compile/,
      /only fail to compile or import/,
    ],
  ])("unverified: %s", async (_, edits, options, round, shown) => {
    const { conclusion, rounds, body, pull } = await attempt(edits, options);
    expect([conclusion, pull.draft], body).toEqual(["unverified", true]);
    expect(rounds).toEqual(round ? [expect.stringMatching(round)] : []);
    expect(body).toMatch(shown);
    expect(body).toContain("\nRefers to #1");
  });

  test("a fix that the repository's CI rejects fails the checks", async () => {
    const workflow = `on: pull_request
jobs:
  ci:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: node --test
      - name: Lint
        run: sh lint.sh
`;
    const { conclusion, body } = await attempt(
      { ...FIX, ...calc("+", "floor", "var unused;\n") },
      {
        files: { ".github/workflows/ci.yml": workflow, "lint.sh": "! grep -n 'var ' calc.js\n" },
        policy: { checks: "auto" },
      },
    );
    expect(conclusion, body).toBe("checks_failed");
    expect(body).toMatch(/New failures.*Lint/);
  });
});

describe("a follow-up", () => {
  test("keeps the title, the account and the kind, and closes the issue only while the proof holds", async () => {
    const { github, run, pull } = await attempt(FIX);
    const event = () => github.events.commented(pull.number, "/errand go on");
    const tidy = call("finish", { outcome: "done", kind: "chore", reply: "Drop the new test" });
    const { outputs } = await run([editing(tests(ADDS, HALVES))], tidy, { event: event() });
    const { title, body, draft } = github.issue(pull.number);
    expect([outputs.conclusion, title, draft]).toEqual(["unverified", "Fix add", true]);
    expect(body.split("<details>")[0]).toMatch(/\nIt subtracted\.[^]*Refers to #1[^]*No test shows this fix/);
    expect(body).not.toContain("Closes #1");
    expect(github.comments.at(-1).body).toContain("> Drop the new test");
  });

  test("on a person's pull request is judged from their last commit, and leaves its draft state alone", async () => {
    const { github, run } = await attempt({ "NOTES.md": "Notes.\n" }, { ending: answer("Add notes") });
    github.push("theirs", tests(MORE));
    const { number } = github.addPull({ head: "theirs", draft: true });
    const event = github.events.commented(number, "/errand fix add");
    const { outputs } = await run([editing(calc("+")), bash("true")], finish(), { event });
    expect([outputs.conclusion, github.issue(number).draft]).toEqual(["verified", true]);
    expect(github.comments.at(-1).body).not.toContain("removed");
  });
});
