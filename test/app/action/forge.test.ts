import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { answer, bash, call } from "../../support/model-server.ts";
import { BRANCH, COMMENTS, EDITS, FIX, PULLS, done, fix, meanwhile, startSample } from "./sample.ts";

test.concurrent("progress shows the plan in the same comment, at most once in ten seconds", async ({ expect }) => {
  await using sample = await startSample();
  const edits = () => sample.github.calls.filter(({ route }) => route === EDITS);
  const plan = call("todo_write", { items: [{ text: "Find the missing letter", done: false }] });
  const busy = async (_request, index) =>
    index === 0 ? plan : edits().length > 0 ? done : sleep(1000, bash(`echo ${index}`));
  await sample.run(busy);
  const [progress, last, ...more] = edits();
  expect(progress.at - sample.github.calls.find(({ route }) => route === COMMENTS).at).toBeGreaterThanOrEqual(10_000);
  expect(progress.body.body).toContain("Find the missing letter");
  expect([sample.comments().map(({ body }) => body), more]).toEqual([[last.body.body], []]);
});

test.concurrent("creates and a push that succeed but answer 502 leave one comment and one pull request", async ({
  expect,
}) => {
  await using sample = await startSample();
  const { github } = sample;
  for (const route of [COMMENTS, PULLS]) github.fail(route, { after: true });
  const spoilPush = () => [{ before: () => {} }, { after: true }].forEach((how) => github.fail("git push", how));
  const run = await sample.run([fix, meanwhile(spoilPush, done)]);
  expect(run.outputs).toMatchObject({ conclusion: "verified", pr_number: "2", commit_sha: github.tip(BRANCH) });
  expect([sample.comments().length, github.pulls.length, run.warnings]).toEqual([1, 1, []]);
});

test.concurrent("secondary rate limits and creates that really failed are waited out", async ({ expect }) => {
  await using sample = await startSample();
  const limit = { status: 403, message: "You have exceeded a secondary rate limit.", headers: { "retry-after": "1" } };
  for (const route of [COMMENTS, PULLS, EDITS]) [limit, {}].forEach((fault) => sample.github.fail(route, fault));
  const run = await sample.run(FIX);
  expect(run.outputs).toMatchObject({ conclusion: "verified", pr_number: "2" });
  expect([sample.comments().map(({ conclusion }) => conclusion), run.warnings]).toEqual([["verified"], []]);
});

test("when Actions may not open pull requests, the conclusion stands, with a compare link and the setting", async () => {
  await using sample = await startSample();
  sample.github.mayOpenPullRequests = false;
  const run = await sample.run(FIX);
  expect(run.outputs).toMatchObject({ conclusion: "verified", branch_name: BRANCH, pr_url: "" });
  expect([run.exitCode, run.post.log]).toEqual([0, ""]);
  expect(sample.comments()[0].body).toContain(`/compare/main...${BRANCH}`);
  expect(sample.comments()[0].body).toContain("Allow GitHub Actions to create and approve pull requests");
});

test("a pull request gets the labels, the reviewers and the template, and an unknown reviewer only warns", async () => {
  await using sample = await startSample({
    files: { ".github/PULL_REQUEST_TEMPLATE.md": "- [ ] I have read the guide\n" },
    policy: "pull_request: { labels: [bot], reviewers: [colleague, acme/core] }",
  });
  const { github } = sample;
  await sample.run(FIX);
  expect(github.pulls[0]).toMatchObject({
    labels: [{ name: "bot" }],
    requested_reviewers: [{ login: "colleague" }],
    requested_teams: [{ slug: "core" }],
    body: expect.stringContaining("I have read the guide"),
  });
  delete github.permissions.colleague;
  const run = await sample.run(FIX, { event: github.events.labeled(github.addIssue().number) });
  expect([run.outputs.pr_number, run.warnings]).toEqual(["4", [expect.stringContaining("pull_request.reviewers")]]);
});

test("where there are no drafts, the title says that the work is not ready", async () => {
  await using sample = await startSample({ checks: [], enterprise: true });
  sample.github.fail(PULLS, { status: 422, message: "Draft pull requests are not supported in this repository." });
  await sample.run(FIX);
  expect(sample.github.pulls).toMatchObject([{ title: "WIP: Fix the greeting" }]);
});

test("a 200 kB summary with an open fence is cut, and is told even though the comment was deleted", async () => {
  await using sample = await startSample({ policy: "models: { compatible/scripted: { context: 1000000 } }" });
  const long = {
    ...answer(`Fix it\n\n\`\`\`js\n${"line();\n".repeat(25_000)}`),
    finish: "done",
    usage: { input: 1_234_567, output: 1 },
  };
  const run = await sample.run([fix, meanwhile(() => sample.github.comments.pop(), long)]);
  expect(run.outputs.conclusion).toBe("verified");
  for (const body of [sample.comments()[0].body, sample.github.pulls[0].body]) {
    expect(body).toMatch(/Verified[^]*1,23\d,\d{3} tokens in/);
    expect(body.match(/^(> )?```/gm)).toHaveLength(2);
  }
});

test("`/errand allow` resumes with the command that the last run had to ask for", async () => {
  await using sample = await startSample({ policy: "commands: { ask: [tee] }" });
  const script = [bash("echo hello | tee greeting.txt"), done];
  expect((await sample.run(script)).outputs.conclusion).toBe("blocked");
  const run = await sample.run(script, { event: sample.github.events.commented(1, "/errand allow") });
  expect(run.outputs.conclusion).toBe("verified");
});

test("a failed build is tried once, even when that try changed nothing", async () => {
  await using sample = await startSample();
  const { github } = sample;
  github.push("feature", { "feature.txt": "one\n" });
  github.addPull({ head: "feature" });
  const failed = () =>
    github.events.runCompleted({ branch: "feature", jobs: [{ name: "test", log: "Error: no hello" }] });
  expect((await sample.run([answer("I see no cause.")], { event: failed() })).outputs.conclusion).toBe("no_change");
  expect((await sample.run(FIX, { event: failed() })).outputs.conclusion).toBe("skipped");
});
