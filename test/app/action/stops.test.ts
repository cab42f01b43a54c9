import { randomInt } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { processesWith } from "../../support/action.ts";
import { bash, call, failure } from "../../support/model-server.ts";
import { git } from "../../support/repo.ts";
import { BRANCH, COMMENTS, EDITS, FIX, PULLS, done, fix, startSample } from "./sample.ts";

// Runs take turns to reach their phase, so that each does so well before its deadline, and then wait side by side.
vi.setConfig({ maxConcurrency: 12, testTimeout: 400_000 });
let turn = Promise.resolve();
const inTurn = (work) => (turn = turn.then(work, work));

const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 50 });
const called = (github, route) => () => github.calls.some((request) => request.route === route);
const isRunning = (nap) => () => processesWith(nap).some((line) => line.startsWith(nap));

/** Each holds a run at one phase. `reached` says that it is there, and `edited` that an edit was finished by then. */
const PHASES = {
  "while the comment is posted": () => ({
    script: [{ stall: "headers" }],
    spoil: (github) => github.fail(COMMENTS, { after: true, hang: true }),
    reached: ({ github }) => called(github, COMMENTS),
    edited: false,
  }),
  "in a stalled stream": () => ({
    script: [fix, { ...done, stall: true }],
    reached: (_, job) => () => job.requests.length === 2,
  }),
  "in a command that ignores SIGTERM, with a daemon behind it": (nap) => ({
    script: [fix, bash(`trap '' TERM; (setsid ${nap} &); ${nap}`)],
    reached: () => isRunning(nap),
  }),
  "in a check": (nap) => ({ checks: [nap], reached: (_, job) => () => job.requests.length === 2 && isRunning(nap)() }),
  "in a repair": () => ({
    checks: ["! grep hello greeting.txt"],
    script: [...FIX, { stall: "headers" }],
    reached: (_, job) => () => job.requests.length === 3,
  }),
  "in a push whose answer never comes": () => {
    let isPushing = false;
    const hold = (github) => {
      github.fail("git push", { before: () => (isPushing = true) });
      github.fail("git push", { after: true, hang: true });
    };
    return {
      script: (github) => [fix, () => (hold(github), done)],
      reached:
        ({ github }) =>
        () =>
          isPushing && github.tip(BRANCH),
      conclusion: "verified",
    };
  },
  "while the pull request is opened": () => ({
    spoil: (github) => github.fail(PULLS, { after: true, hang: true }),
    reached: ({ github }) => called(github, PULLS),
    conclusion: "verified",
  }),
  "while the comment is finished": () => ({
    script: (github) => [fix, () => (github.fail(PULLS, { before: () => github.fail(EDITS, { hang: true }) }), done)],
    reached:
      ({ github }) =>
      () =>
        github.calls.some(({ route, body }) => route === EDITS && body.body.includes("/pull/2")),
    conclusion: "verified",
  }),
};

const STOPS = {
  "the deadline": () => {},
  "a cancel": (job) => job.cancel(),
  SIGKILL: (job) => job.kill(),
};
const TIMEOUT_SECONDS = 20;

describe.concurrent.each(Object.keys(STOPS))("%s", (stop) => {
  test.for(Object.keys(PHASES))("%s loses no edit, and leaves one comment and no process", async (name, { expect }) => {
    const nap = `sleep 600.${randomInt(1e9)}`;
    const { script = FIX, checks, spoil, reached, edited = true, conclusion = "partial" } = PHASES[name](nap);
    await using sample = await startSample({ checks });
    const { github } = sample;
    spoil?.(github);
    const inputs = stop === "the deadline" ? { timeout: `${TIMEOUT_SECONDS}s` } : {};
    const job = await inTurn(async () => {
      const started = await sample.start(typeof script === "function" ? script(github) : script, { inputs });
      await until(reached(sample, started));
      return started;
    });
    const stoppedAt = Date.now();
    await STOPS[stop](job);
    const run = await job.done;

    // These are the limits that the runner and the user set, not measurements of speed.
    if (stop === "a cancel") expect(run.endedAt - stoppedAt).toBeLessThan(10_000);
    if (stop === "the deadline") expect(run.ms).toBeLessThan(TIMEOUT_SECONDS * 1000 + 1000);
    expect(run.signal).toBe(stop === "SIGKILL" ? "SIGKILL" : null);
    expect(run.post.exitCode).toBe(0);
    expect(sample.comments().map((comment) => comment.conclusion)).toEqual([conclusion]);
    expect(github.issue(1).labels).toEqual([]);
    expect(github.pulls.map(({ draft }) => draft)).toEqual(edited ? [conclusion !== "verified"] : []);
    if (edited) {
      expect(github.read(BRANCH, "greeting.txt")).toBe("hello");
      expect(git(github.bare, "rev-list", "--count", `main..${BRANCH}`)).toBe("1");
    }
    // What the main step can finish, it does.
    if (stop !== "SIGKILL" && conclusion === "partial") {
      expect([run.outputs.conclusion, run.exitCode, run.post.log]).toEqual(["partial", 1, ""]);
    }
    expect([...processesWith(nap), ...processesWith(run.runner.home)]).toEqual([]);
    for (const name of ["repository.git", "workspaces"]) expect(existsSync(join(run.state.folder, name))).toBe(false);
  });
});

test.each([
  ["the step limit", "limits: { steps: 2 }", bash("true"), /2 steps/],
  ["the token limit", "limits: { tokens: 50000 }", { ...bash("true"), usage: { input: 48_000 } }, /50,000 tokens/],
  [
    "the budget",
    "limits: { cost: 1 }\nmodels: { compatible/scripted: { input: 10, output: 10 } }",
    { ...bash("true"), usage: { input: 98_000 } },
    /\$1/,
  ],
  ["an outage", "", failure(401, "The key was revoked."), /revoked/],
])("%s ends in a draft with a note on what is left", async (_name, policy, last, why) => {
  await using sample = await startSample({ policy });
  const items = [
    { text: "Fix the greeting", done: true },
    { text: "Write the changelog", done: false },
  ];
  const run = await sample.run([{ calls: [...fix.calls, ...call("todo_write", { items }).calls] }, last, done]);
  expect([run.outputs.conclusion, run.exitCode]).toEqual(["partial", 1]);
  expect(run.errors).toEqual([expect.stringMatching(why)]);
  expect(sample.github.pulls).toMatchObject([{ draft: true, body: expect.stringContaining("Write the changelog") }]);
  expect(sample.github.read(BRANCH, "greeting.txt")).toBe("hello");
  expect(sample.comments()).toMatchObject([{ conclusion: "partial", plan: items }]);
});

test("with moments left, the upload of an unpushed patch is left to the post step", async () => {
  await using sample = await startSample();
  const { gitRequests } = sample.github;
  const hold = () => (gitRequests.splice(0), sample.github.fail("git push", { hang: true }), done);
  const job = await sample.start([fix, hold], { post: false });
  await until(() => job.requests.length === 2 && gitRequests.some(({ route }) => route === "git push"));
  await job.cancel();
  expect((await job.main).warnings).toContainEqual(expect.stringContaining("too little time is left"));
  expect(sample.artifacts).toEqual([]);
  await job.runPost();
  expect(sample.github.read(BRANCH, "greeting.txt")).toBe("hello");
});

test("SIGTERM alone delivers as a cancel does", async () => {
  await using sample = await startSample();
  const job = await sample.start([fix, { stall: "headers" }]);
  await until(() => job.requests.length === 2);
  job.kill("SIGTERM");
  expect((await job.done).outputs).toMatchObject({ conclusion: "partial", commit_sha: sample.github.tip(BRANCH) });
});

test.each(["SIGINT", "SIGKILL"])("%s while the task is read leaves nothing behind", async (signal) => {
  await using sample = await startSample();
  sample.github.fail(/^GET /, { hang: true, times: Infinity });
  const job = await sample.start(FIX);
  await until(() => sample.github.calls.length > 0);
  job.kill(signal);
  const run = await job.done;
  expect(run.outputs.conclusion).toBe(signal === "SIGINT" ? "partial" : undefined);
  expect([run.post.exitCode, sample.comments(), run.requests]).toEqual([0, [], []]);
  expect(processesWith(run.runner.home)).toEqual([]);
  expect(existsSync(join(run.state.folder, "workspaces"))).toBe(false);
});

test("the comment is finished even when a later step removed the checkout of a killed run", async () => {
  await using sample = await startSample();
  const job = await sample.start([fix, { stall: "headers" }], { post: false });
  await until(() => job.requests.length === 2);
  job.kill();
  await job.main;
  rmSync(join(job.workspace, ".git"), { recursive: true });
  expect((await job.runPost()).errors).toEqual([expect.stringContaining("removed the checkout")]);
  expect(sample.comments()).toMatchObject([{ conclusion: "error" }]);
});
