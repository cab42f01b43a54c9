import { describe, expect, onTestFinished, test } from "vitest";
import { describeFailure } from "../../src/proof/feedback.ts";
import { createProver } from "../../src/proof/prover.ts";
import { createWorkspaces } from "../../src/sandbox/workspaces.ts";
import { lacks } from "../support/needs.ts";
import { json, sampleRepository } from "./trees.ts";

const sandbox = lacks("sandbox") ? "off" : "required";

/** Each file in tests/ holds a word that `words.txt` must have. */
const CHECK = `status=0
for test in tests/*.test.sh; do sh "$test" || { echo "not ok 1 - $test"; status=1; }; done
exit $status
`;
const needs = (word) => `grep -q ${word} words.txt\n`;
const FILES = {
  "check.sh": CHECK,
  "words.txt": "one\n",
  "tests/one.test.sh": needs("one"),
  ".gitignore": "installed\n",
};

async function start({ files = {}, ...settings } = {}) {
  const sample = await sampleRepository({ ...FILES, ...files });
  const { workingDirectory = "." } = settings;
  const workspaces = createWorkspaces(sample.repo, {
    sandbox,
    workingDirectory,
    hide: [],
    expose: [],
    env: [],
    network: { allow: [], services: [] },
  });
  onTestFinished(() => workspaces.close());
  const rows = [];
  const emit = (event) => event.type === "check" && rows.push(`${event.row} ${event.result.status}`);
  const prover = createProver({
    repo: sample.repo,
    workspaces,
    checks: ["sh check.sh"],
    setup: [],
    checkTimeoutMs: 60_000,
    workingDirectory,
    emit,
    ...settings,
  });
  const request = { commit: sample.base, base: sample.base, signal: new AbortController().signal, deadline: Infinity };
  const prove = (edits, more = {}) => prover.prove({ ...request, tree: sample.treeWith(edits), ...more });
  return { ...sample, workspaces, prover, prove, rows };
}

describe("the four runs", () => {
  test("a change that touches no test is verified by one run, which is not repeated", async () => {
    const { prove, rows } = await start();
    expect(await prove({ "words.txt": "one two\n" })).toMatchObject({ verdict: "verified", doubts: [], altered: [] });
    expect((await prove({ "words.txt": "one two\n" })).verdict).toBe("verified");
    expect(rows).toEqual(["change passed"]);
  });

  test("a fix that adds to a test is verified by the old tests, and the new ones are seen to fail without it", async () => {
    const { prove, rows } = await start();
    const proof = await prove({ "words.txt": "one two\n", "tests/one.test.sh": needs("one") + needs("two") });
    expect(proof).toMatchObject({ verdict: "verified", altered: ["tests/one.test.sh"] });
    expect(rows).toEqual(["change passed", "oldTests passed", "newTests failed"]);
  });

  test("a change that passes only with its own tests is unverified, and says which", async () => {
    const { prove } = await start();
    const proof = await prove({ "words.txt": "two\n", "tests/one.test.sh": needs("two") });
    expect(proof.verdict).toBe("unverified");
    expect(proof.doubts).toEqual([expect.stringMatching(/tests\/one.test.sh.*`sh check.sh` fails/)]);
  });

  test("failures are sorted into new and old, and the base runs once for all repairs", async () => {
    const { prove, rows } = await start({
      files: { "tests/two.test.sh": needs("two") },
      checks: ["sh check.sh", "true"],
    });
    const proof = await prove({ "words.txt": "three\n" });
    expect(proof).toMatchObject({
      verdict: "failed",
      newFailures: ["tests/one.test.sh"],
      oldFailures: ["tests/two.test.sh"],
    });
    expect(proof.change.checks[1].status).toBe("not_run");
    expect(describeFailure(proof)).toMatch(
      /not ok[^]*New with your change: tests\/one.test.sh\nFailing on the base too: tests\/two/,
    );

    const again = await prove({ "words.txt": "one more\n" });
    expect(again).toMatchObject({ newFailures: [], oldFailures: ["tests/two.test.sh"] });
    expect(describeFailure(again)).toContain("The base fails this way too");
    expect(rows).toEqual(["change failed", "base failed", "change failed"]);
  });

  test("when time is short the runs that only inform are left out", async () => {
    const { prove, rows } = await start({ checks: ["sleep 2; false"] });
    const proof = await prove({ "words.txt": "" }, { deadline: Date.now() + 7500 });
    expect(proof).toMatchObject({ verdict: "failed", base: undefined });
    expect(rows).toEqual(["change failed"]);
  });

  test("checks start in the working directory, on a clean commit, and can compare it with ERRAND_BASE", async () => {
    const checks = [
      "test -f a.txt",
      'test -z "$(git status --porcelain)"',
      'test "$(git diff --name-only "$ERRAND_BASE" HEAD)" = app/a.txt',
    ];
    const { prove } = await start({ files: { "app/a.txt": "" }, workingDirectory: "app", checks });
    expect(await prove({ "app/a.txt": "new" })).toMatchObject({ doubts: [], verdict: "verified" });
  });
});

describe("a change is unverified", () => {
  test.each([
    ["with no checks", { checks: [] }, /No checks/],
    ["when a check times out", { checks: ["sleep 60"], checkTimeoutMs: 200 }, /timed out.*limits.check_timeout/],
    ["when a check cannot start", { checks: ["no-such-program"] }, /could not start/],
    [
      "when a check passes only on a retry",
      { checks: ["test -f tried || { touch tried; false; }"] },
      /only on a retry/,
    ],
    [
      "when a check rewrites a tracked file",
      { checks: ["echo x >> words.txt; touch report.xml"] },
      /rewrote tracked files \(`words.txt`\)/,
    ],
  ])("%s", async (_, settings, doubt) => {
    const { prove } = await start(settings);
    expect(await prove({ "words.txt": "one two\n" })).toMatchObject({
      verdict: "unverified",
      doubts: [expect.stringMatching(doubt)],
    });
  });

  test("when it is stopped before the base's tests have run, and a later proof finishes the job", async () => {
    const stop = new AbortController();
    const { prove } = await start({ emit: ({ row }) => row === "oldTests" && stop.abort() });
    const edits = { "words.txt": "one two\n", "tests/one.test.sh": needs("two") };
    const proof = await prove(edits, { signal: stop.signal });
    expect(proof).toMatchObject({ verdict: "unverified", doubts: [expect.stringMatching(/did not finish/)] });
    expect((await prove(edits)).verdict).toBe("verified");
  });

  test("when the deadline comes in the middle of a check", async () => {
    const { prove } = await start({ checks: ["sleep 60"] });
    const proof = await prove({ "words.txt": "" }, { deadline: Date.now() + 1000 });
    expect(proof).toMatchObject({ verdict: "unverified", doubts: [expect.stringMatching(/limits.timeout/)] });
  });
});

describe("setup", () => {
  const MORE = { "package.json": json({ dependencies: { ms: "2" } }) };

  test("runs before the checks only when the dependencies differ", async () => {
    const { prove } = await start({ setup: ["touch installed"], checks: ["test -f installed"] });
    expect((await prove(MORE)).verdict).toBe("verified");
    expect((await prove({ "words.txt": "" })).verdict).toBe("failed");
  });

  test.each([
    ["missing", [], /package.json.*Add the install command under `setup`/],
    ["failing", ["echo no route; false"], /`echo no route; false` failed \(no route\)/],
  ])("leaves new dependencies unverified when it is %s", async (_, setup, doubt) => {
    const { prove } = await start({ setup });
    expect(await prove(MORE)).toMatchObject({ verdict: "unverified", doubts: [expect.stringMatching(doubt)] });
  });

  test("prepares the model's workspace for a branch whose dependencies differ", async () => {
    const { prover, workspaces, base, treeWith } = await start({ setup: ["touch installed", "false"] });
    const { signal } = new AbortController();
    const workspace = await workspaces.open({ commit: base, tree: treeWith(MORE), purpose: "work" });
    expect(await prover.prepare(workspace, treeWith({}), signal)).toBeUndefined();
    expect(await prover.prepare(workspace, treeWith(MORE), signal)).toMatch(/`false` failed/);
    expect((await workspace.read("installed", 0)).kind).toBe("file");
  });
});
