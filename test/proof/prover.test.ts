import { describe, expect, test } from "vitest";
import { answer, bash, call, write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { runTask } from "../support/session.ts";
import { editing } from "./runs.ts";

/** Each file in tests/ holds a word that `words.txt` must have. The check prints no report. */
const needs = (word) => `grep -q ${word} words.txt\n`;
const FILES = {
  "check.sh": 'for test in tests/*.test.sh; do sh "$test" || { echo "$test failed"; exit 1; }; done\n',
  "words.txt": "one\n",
  "tests/one.test.sh": needs("one"),
};
const finish = (more) => call("finish", { outcome: "done", kind: "chore", title: "Change words", ...more });

async function prove(edits, { ending = finish(), files, policy, ...options } = {}) {
  const ran = await runTask((_, index) => (index === 0 ? editing(edits) : ending), {
    files: { ...FILES, ...files },
    policy: { checks: ["sh check.sh"], setup: [], ...policy },
    ...options,
  });
  const runs = ran.events.filter(({ type }) => type === "check").map(({ tree, result }) => `${tree} ${result.status}`);
  return { ...ran, runs: runs.sort(), rules: ran.outcome.proof?.findings.map(({ rule }) => rule) };
}

describe("the trees", () => {
  test("a change that touches no test needs one run, which is not repeated when it goes back", async () => {
    const { runs, rules, requests } = await prove({ "words.txt": "one two\n" }, { ending: finish({ kind: "fix" }) });
    expect([runs, rules, requests.length]).toEqual([["before passed", "change passed"], ["no_evidence"], 3]);
  });

  test("a fix that adds to a test is seen to pass the old tests, and the new ones to fail without it", async () => {
    const edits = { "words.txt": "one two\n", "tests/one.test.sh": needs("one") + needs("two") };
    const { runs, outcome } = await prove(edits, { ending: answer("Add two") });
    expect(outcome.conclusion).toBe("verified");
    expect(runs).toEqual(["before passed", "change passed", "newTests failed", "oldTests passed"]);
  });

  test("a change that passes only with its own script is unverified", async () => {
    const { rules } = await prove({ "words.txt": "two\n", "check.sh": "true\n" });
    expect(rules).toEqual(["depends_on_settings", "changed_settings"]);
  });

  test("the mixed trees run only the test files that changed", async () => {
    const file = (word) =>
      `require("node:test")("${word}", () => require("assert").match(require("fs").readFileSync("words.txt", "utf8"), /${word}/));\n`;
    const { events, outcome } = await prove(
      { "words.txt": "one two\n", "a.test.js": file("one") + file("two") },
      {
        files: { "a.test.js": file("one"), "b.test.js": file("on") + file("ne") },
        policy: { checks: ["node --test"] },
      },
    );
    const counts = events.filter(({ type }) => type === "check").map(({ tree, result }) => [tree, result.tests]);
    expect(Object.fromEntries(counts)).toEqual({ before: 3, change: 4, oldTests: 1, newTests: 2 });
    expect(outcome.proof.closesIssue).toBe(true);
  });

  test.skipIf(lacks("sandbox"))("the mixed trees run beside the change, not after it", async () => {
    const { events, rules } = await prove(
      { "words.txt": "one two\n", "tests/one.test.sh": needs("one") + needs("two") },
      { ending: finish({ kind: "fix" }), sandbox: "required" },
    );
    const treesOf = (wanted) => events.filter(({ type }) => type === wanted).map(({ tree }) => tree);
    expect([rules, treesOf("check_start")]).toEqual([["fail_to_pass"], ["change"]]);
    expect(treesOf("check").sort()).toEqual(["before", "change", "newTests", "oldTests"]);
  });

  test("the model hears of old failures while it works", async () => {
    const script = (request) => (request.raw.includes("fail before any change") ? answer("Seen.") : bash("sleep 0.3"));
    const { requests } = await runTask(script, {
      files: { ...FILES, "words.txt": "" },
      policy: { checks: ["sh check.sh"] },
    });
    expect(requests.at(-1).last).toContain("These fail before any change:\n- sh check.sh\n");
  });

  test("checks start in the working directory, on a clean commit, and can compare it with ERRAND_BASE", async () => {
    const checks = [
      'test -f a.txt && test -z "$(git status --porcelain)" && test "$(git diff --name-only "$ERRAND_BASE" HEAD)" = app/a.txt',
    ];
    const { outcome } = await prove(
      { "a.txt": "new" },
      { files: { "app/a.txt": "" }, workingDirectory: "app", policy: { checks } },
    );
    expect(outcome.conclusion).toBe("verified");
  });

  test("a formatter that fails only because of the change is run for the model", async () => {
    const format = '[ "$1" = --check ] && exec test -z "$(grep "  " words.txt)"\nsed -i "s/  / /" words.txt\n';
    const { outcome, requests, show } = await prove(
      { "words.txt": "one  two\n" },
      { files: { "bin/prettier": format }, policy: { checks: ["sh bin/prettier --check"] } },
    );
    expect([outcome.conclusion, requests.length, await show(outcome, "words.txt")]).toEqual(["verified", 2, "one two"]);
  });
});

describe("other evidence", () => {
  const lint = { checks: ["! grep lint words.txt"] };

  test("is the model's command where no check runs tests, if the policy allows it", async () => {
    const ending = finish({ kind: "fix", command: "grep -q two words.txt" });
    expect((await prove({ "words.txt": "two\n" }, { ending, policy: lint })).rules).toEqual(["fail_to_pass"]);
    const denied = await prove(
      { "words.txt": "two\n" },
      { ending, policy: { ...lint, commands: { deny: ["grep"] }, tools: { finish: "deny" } } },
    );
    expect([denied.rules, denied.outcome.refusals.map(({ kind }) => kind)]).toEqual([["no_evidence"], ["command"]]);
  });

  test("is not a command that fails before only because its script is new", async () => {
    const ending = finish({ kind: "fix", command: "bash repro.sh" });
    const { rules } = await prove({ "words.txt": "two\n", "repro.sh": "true\n" }, { ending, policy: lint });
    expect(rules).toEqual(["no_evidence"]);
  });

  test("is a job's `when` that no longer finds work", async () => {
    const task = { text: "Add two.", when: "! grep two words.txt" };
    expect((await prove({ "words.txt": "one two\n" }, { ending: answer("Add two"), task })).rules).toEqual([
      "no_more_work",
    ]);
  });
});

describe("a change is unverified", () => {
  test.each([
    ["with no checks", {}, { checks: [] }, /No checks/],
    ["when no check can start", {}, { checks: ["no-such-program"] }, /could run here/],
    [
      "with new dependencies and no set-up",
      { "package.json": '{"dependencies":{"ms":"2"}}' },
      {},
      /package.json.*`setup`/,
    ],
    [
      "when set-up fails",
      { "package.json": '{"dependencies":{"ms":"2"}}' },
      { setup: ["echo no route; false"] },
      /no route/,
    ],
  ])("%s", async (_, edits, policy, reason) => {
    const { outcome } = await prove({ "words.txt": "one two\n", ...edits }, { policy });
    expect(outcome.proof).toMatchObject({
      verdict: "unverified",
      findings: [{ rule: "obstacle", name: expect.stringMatching(reason) }],
    });
  });

  test("when it is stopped before the old tests have run", async () => {
    const stop = new AbortController();
    const { outcome } = await prove(
      { "words.txt": "two\n", "tests/one.test.sh": needs("two") },
      {
        // There the trees run one after another.
        sandbox: "off",
        timing: { signal: stop.signal },
        setup: () => ({ onEvent: ({ tree }) => tree === "oldTests" && stop.abort() }),
      },
    );
    expect(outcome).toMatchObject({ conclusion: "partial", proof: { verdict: "unverified" } });
  });
});

describe("finish", () => {
  const denied = write(".github/workflows/ci.yml", "on: push\n");
  const notes = write("notes.txt", "two\n");

  test.each([
    ["answer", denied, "no_change"],
    ["question", denied, "no_change"],
    ["gave_up", denied, "blocked"],
    ["gave_up", bash("true"), "no_change"],
    ["question", notes, "partial"],
    ["gave_up", notes, "partial"],
  ])("%s, %#", async (how, step, conclusion) => {
    const { outcome, events } = await runTask([step, call("finish", { outcome: how, body: "Because." })]);
    expect(outcome).toMatchObject({ conclusion, outcome: how, summary: "Because." });
    expect(events.flatMap(({ delta }) => delta ?? []).join("")).toBe("Because.\n");
  });

  test("a fix stays a fix, and a second call keeps the words that it leaves out", async () => {
    const script = [
      write("words.txt", "one two\n"),
      finish({ kind: "fix", body: "Why." }),
      call("finish", { outcome: "done", kind: "chore" }),
    ];
    const { outcome } = await runTask(script, { files: FILES, policy: { checks: ["sh check.sh"] } });
    expect(outcome).toMatchObject({
      conclusion: "unverified",
      title: "Change words",
      summary: "Why.",
      proof: { kind: "fix" },
    });
  });
});
