import { expect, test } from "vitest";
import { BOT } from "../support/fake-github.ts";
import { POLICY, assigned, forge, pushAsErrand, report } from "./forge.ts";

function logOf(failure, noise = 0) {
  const lines = [
    "Current runner version: '2.336.0'",
    "##[group]Run npm ci",
    "##[endgroup]",
    "added 300 packages",
    "##[group]Run npm test",
    "env:",
    "  REGION: north",
    "##[endgroup]",
    ...Array.from({ length: noise }, (_, n) => `ok ${n} - passes`),
    `\u001b[31m${failure}\u001b[0m`,
    "##[error]Process completed with exit code 1.",
    "Post job cleanup.",
    "Cleaning up orphan processes",
  ];
  return `\ufeff${lines.map((line) => `2026-01-01T00:00:00.0000000Z ${line}\r\n`).join("")}`;
}

const steps = [{ name: "Run the tests", conclusion: "failure" }];
const jobs = [{ name: "test", steps, log: logOf("Error: expected 4, got 3") }];

async function withPull(files) {
  const github = await forge(files);
  github.push("topic", { "b.txt": "" });
  github.addPull({ head: "topic" });
  return github;
}

test("a failed build of a pull request becomes a task on its branch, with only the failing step's log", async () => {
  const github = await withPull();
  const event = github.events.runCompleted({
    branch: "topic",
    jobs: [...jobs, { name: "lint", conclusion: "success" }],
  });
  const work = await assigned(github, event);

  expect(work).toMatchObject({ branch: "topic", target: "main", fixing: github.tip("topic"), origin: { thread: 1 } });
  expect(work.task.text).toContain(
    '## Job "test", step "Run the tests"\n```\n$ npm test\nError: expected 4, got 3\nerror: Process completed with exit code 1.\n```',
  );
  expect(work.task.text).not.toMatch(/lint|REGION|packages|Cleaning/);
  expect(github.downloads.map(({ authorizations }) => authorizations)).toEqual([[]]);
});

test("a failed build with no pull request lands on a new branch, once", async () => {
  const github = await forge();
  const branch = `errand/ci-${github.tip("main").slice(0, 7)}`;
  expect(await assigned(github, github.events.runCompleted({ jobs }))).toMatchObject({
    branch,
    target: "main",
    origin: {},
  });
  expect((await assigned(github, github.events.runCompleted({ jobs, run_attempt: 2 }))).reason).toContain(
    "its one try",
  );
  pushAsErrand(github, branch, { "b.txt": "" });
  expect((await assigned(github, github.events.runCompleted({ jobs, name: "Other" }))).reason).toContain("its one try");
});

test("a long log of a wide matrix stays short, and keeps each job's failure", async () => {
  const github = await forge();
  const legs = Array.from({ length: 9 }, (_, n) => ({ name: `test (${n})`, log: logOf("Error: the same", 30_000) }));
  const event = github.events.runCompleted({
    jobs: [...legs, { name: "build", log: logOf("Error: another") }, { name: "lost" }],
  });
  const { task, notices } = await assigned(github, event);
  expect(task.text.match(/Error: [\w ]+/g)).toEqual(["Error: the same", "Error: another"]);
  expect(task.text).toContain("Also failed: test (2); ");
  expect(task.text.length).toBeLessThan(8000);
  expect(notices).toEqual([expect.stringContaining('The log of the job "lost" could not be read')]);
});

test("it cannot loop: neither errand's own commit nor a commit already tried starts a run", async () => {
  const github = await withPull();
  const attempt = (options) => assigned(github, github.events.runCompleted({ branch: "topic", jobs }), options);
  github.addComment(1, report({ conclusion: "no_change", tried: github.tip("topic") }), BOT);
  expect((await attempt()).reason).toContain("its one try");
  expect((await attempt({ env: { GITHUB_RUN_ATTEMPT: "2" } })).kind).toBe("assigned");

  pushAsErrand(github, "topic", { "c.txt": "" });
  expect((await attempt()).reason).toContain("errand's own commit");
  github.addComment(1, report({ commit: github.push("topic", { "signed.txt": "" }) }), BOT);
  expect((await attempt()).reason).toContain("errand's own commit");

  github.push("topic", { "d.txt": "" });
  expect((await attempt()).kind).toBe("assigned");
});

test("runs that passed, are stale, are a fork's or are an unlisted bot's are passed over in silence", async () => {
  const github = await withPull({ [POLICY]: "trigger: { bots: [renovate] }" });
  const checkout = github.checkout();
  const attempt = (options) =>
    assigned(github, github.events.runCompleted({ branch: "topic", jobs, ...options }), { checkout });
  const others = [
    { conclusion: "success" },
    { conclusion: "cancelled" },
    { head_sha: github.tip("main") },
    { fork: true },
    { actor: "dependabot[bot]" },
    { actor: "stranger" },
    { event: "workflow_run" },
    { jobs: [] },
  ];
  for (const work of await Promise.all(others.map(attempt))) expect([work.kind, work.origin]).toEqual(["skipped", {}]);
  expect((await attempt({ actor: "renovate[bot]" })).kind).toBe("assigned");
});

test("without the right to read logs, the error names it", async () => {
  const github = await forge();
  delete github.rights.actions;
  expect((await assigned(github, github.events.runCompleted({ jobs }))).reason).toContain('Add "actions: read"');
});
