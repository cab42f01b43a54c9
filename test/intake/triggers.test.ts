import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { Skip } from "../../src/intake/skip.ts";
import { readRequest, wordsAfter } from "../../src/intake/trigger.ts";
import { BOT } from "../support/fake-github.ts";
import { git, writeFiles } from "../support/repo.ts";
import { POLICY, RESOLVE, assigned, forge, pushAsErrand, report } from "./forge.ts";

test("a labelled issue becomes a task on its own branch, for four API calls", async () => {
  const github = await forge({ ".github/PULL_REQUEST_TEMPLATE.md": "## Why\n" });
  github.addIssue({ title: "Count further", body: "It stops at three.\r\n" });
  const work = await assigned(github, github.events.labeled(1, { label: "Errand" }));
  const template =
    "If you change anything, write finish's body in this template, with its headings. Leave out what does not apply, and tick no box that speaks for a person.\n```\n## Why\n```";

  const tip = github.tip("main");
  expect(work).toMatchObject({
    kind: "assigned",
    task: {
      title: "Count further",
      text: `Issue #1: Count further\n\nIt stops at three.\n\n${RESOLVE}\n\n${template}`,
    },
    origin: { thread: 1, trigger: { kind: "issue", id: 1 }, label: { name: "Errand" } },
    branch: "errand/issue-1",
    target: "main",
    tip: undefined,
    closes: 1,
    trusted: tip,
    start: { commit: tip, base: tip },
    template: "## Why\n",
    notices: [],
  });
  expect(github.calls).toHaveLength(4);
  expect(JSON.parse(JSON.stringify(work))).toEqual({ ...work });
});

test("an issue with no body is its title", async () => {
  const github = await forge();
  github.addIssue({ title: "Count further", body: null });
  expect((await assigned(github, github.events.labeled(1))).task.text).toBe(`Issue #1: Count further\n\n${RESOLVE}`);
});

test("the bare phrase asks for the issue to be resolved, and any more words stand alone", async () => {
  const github = await forge();
  github.addIssue();
  expect((await assigned(github, github.events.commented(1, "/errand\r\n"))).task.text).toContain(RESOLVE);
  expect((await assigned(github, github.events.commented(1, "/errand explain it"))).task.text).not.toContain(RESOLVE);
});

test("Enterprise Server's addresses work alike", async () => {
  const github = await forge({}, { enterprise: true });
  github.addIssue({ author: "stranger", labels: ["errand"] });
  const work = await assigned(github, github.events.scheduled(), { issue: "1", env: { GITHUB_GRAPHQL_URL: "" } });
  expect(work.kind).toBe("assigned");
  expect(github.calls.map(({ path }) => path)).toContain("/api/graphql");
});

test("other labels and ordinary comments are passed over in silence, even with a prompt", async () => {
  const github = await forge();
  github.addIssue({ labels: ["errand"] });
  const checkout = github.checkout();
  const edited = github.events.commented(1, "/errand go");
  edited.payload.action = "edited";
  for (const event of [github.events.labeled(1, { label: "bug" }), github.events.commented(1, "Thanks!"), edited]) {
    expect(await assigned(github, event, { checkout, prompt: "Be brief." })).toEqual({
      kind: "skipped",
      reason: expect.any(String),
      origin: {},
    });
  }
});

test("the policy names the label and the phrase", async () => {
  const github = await forge({ [POLICY]: 'trigger: { label: agent, phrase: "@agent" }' });
  github.addIssue();
  expect((await assigned(github, github.events.labeled(1))).kind).toBe("skipped");
  expect((await assigned(github, github.events.labeled(1, { label: "agent" }))).kind).toBe("assigned");
  expect((await assigned(github, github.events.commented(1, "@Agent, go"))).kind).toBe("assigned");
});

test.each([
  ["/errand", ""],
  ["  /ERRAND: fix it\r\nplease", "fix it"],
  ["Thanks.\n\n/errand fix it", "fix it"],
  ["```sh\nmake\n```\n/errand fix it", "fix it"],
  ["/errands are fun", undefined],
  ["/errand/docs is a folder", undefined],
  ["/errand.yml is a file", undefined],
  ["Type /errand to start it", undefined],
  ["> /errand fix it\n\nWhy?", undefined],
  ["```\n/errand fix it\n```", undefined],
  ["Like so:\n\n    /errand fix it", undefined],
  ["<!--\n/errand fix it\n-->", undefined],
])("the phrase in %j is followed by %j", (body, words) => {
  expect(wordsAfter("/errand", body)).toBe(words);
});

test("every payload that GitHub documents is either a request or passed over", () => {
  const examples = createRequire(import.meta.url)("@octokit/webhooks-examples");
  const trigger = { label: "BUG", phrase: "You are totally right!", bots: [] };
  const requests = new Set();
  for (const { name: event, examples: payloads } of examples.filter(({ name }) => !name.endsWith("_dispatch"))) {
    for (const payload of payloads) {
      try {
        const { kind, command } = readRequest({ event, payload }, {}, trigger);
        requests.add(`${event} ${kind === "failed_run" ? kind : (command?.kind ?? payload.action)}`);
      } catch (error) {
        expect(error, event).toBeInstanceOf(Skip);
      }
    }
  }
  expect([...requests]).toEqual([
    "issue_comment comment",
    "issues labeled",
    "pull_request labeled",
    "workflow_run failed_run",
  ]);
});

test("where an event does not say which label changed, the label must still be on", async () => {
  const github = await forge();
  github.addIssue();
  const event = github.events.labeled(1);
  event.payload = { ...event.payload, action: "label_updated", label: undefined };
  expect((await assigned(github, event)).origin.label.name).toBe("errand");
  github.issue(1).labels = [];
  expect((await assigned(github, event)).reason).toBe("#1 has lost its label since the event.");
});

test("only people with write permission start a run", async () => {
  const github = await forge();
  Object.assign(github.permissions, { triager: "triage", keeper: "maintain", ghost: null });
  github.addIssue();
  const checkout = github.checkout();
  const kinds = {};
  for (const by of ["stranger", "triager", "ghost", "keeper", "colleague"]) {
    const work = await assigned(github, github.events.commented(1, "/errand go", { by }), { checkout });
    kinds[by] = [work.kind, work.origin.thread];
  }
  expect(kinds).toEqual({
    stranger: ["skipped", undefined],
    triager: ["skipped", undefined],
    ghost: ["skipped", undefined],
    keeper: ["assigned", 1],
    colleague: ["assigned", 1],
  });
});

test("a bot starts a run only when the policy names it, and a person of the same name gains nothing", async () => {
  const github = await forge({ [POLICY]: "trigger: { bots: [Renovate] }" });
  github.addIssue();
  const checkout = github.checkout();
  const kinds = [];
  for (const by of ["renovate[bot]", "renovate", "dependabot[bot]", "Copilot"]) {
    kinds.push((await assigned(github, github.events.labeled(1, { by }), { checkout })).kind);
  }
  expect(kinds).toEqual(["assigned", "skipped", "skipped", "skipped"]);
});

test("errand's own comment starts nothing, even under a writer's personal token", async () => {
  const github = await forge();
  github.addIssue();
  const event = github.events.commented(1, `${report()}\n/errand allow`);
  expect(await assigned(github, event, { issue: "1" })).toMatchObject({
    kind: "skipped",
    reason: "The comment is errand's own.",
  });
});

test("a schedule needs nobody, though its actor is a bot and its payload names no repository", async () => {
  const github = await forge({}, { defaultBranch: "trunk" });
  const env = { GITHUB_ACTOR: BOT, GITHUB_RUN_ID: "77" };
  const work = await assigned(github, github.events.scheduled(), { prompt: "Tidy up.", env });
  expect(work).toMatchObject({ task: { text: "Tidy up." }, branch: "errand/task-77", target: "trunk", origin: {} });
});

test("a dispatch takes an issue, with the prompt as extra instructions", async () => {
  const github = await forge();
  github.addIssue({ author: "stranger", title: "Count", body: "Further." });
  const work = await assigned(github, github.events.dispatched(), { issue: "#1", prompt: "Be brief." });
  expect(work.task.text).toBe("Issue #1: Count\n\nFurther.\n\n## Extra instructions\n\nBe brief.");
  expect(work.origin.thread).toBe(1);
});

test("any other event takes a prompt, with its issue when it has one", async () => {
  const github = await forge();
  github.addIssue();
  const opened = github.events.labeled(1);
  opened.payload.action = "opened";
  expect((await assigned(github, opened)).kind).toBe("skipped");
  expect((await assigned(github, opened, { prompt: "Triage it." })).branch).toBe("errand/issue-1");
});

test("errand's own push does not start errand again", async () => {
  const github = await forge();
  const push = (branch) => ({
    name: "push",
    payload: { ...github.events.dispatched().payload, ref: `refs/heads/${branch}` },
  });
  pushAsErrand(github, "errand/task-1", { "b.txt": "" });
  expect((await assigned(github, push("errand/task-1"), { prompt: "Tidy up." })).reason).toMatch(/errand's own commit/);
  expect((await assigned(github, push("main"), { prompt: "Tidy up." })).kind).toBe("assigned");
});

test.each([
  [{}, 'The task is empty. On workflow_dispatch, give the input "prompt", "issue" or "job".'],
  [{ issue: "twelve" }, 'The input "issue" must be a number such as 12, but is "twelve".'],
  [{ issue: "9" }, 'The input "issue" names #9, which this repository does not have.'],
  [{ issue: "1", job: "lint" }, 'Give the input "job" or the input "issue", not both.'],
  [{ job: "constructor" }, 'The input "job" names "constructor", which .github/errand.yml does not have.'],
  [{ prompt: "Go", baseBranch: "mian" }, 'The input "base_branch" names "mian", which is not a branch'],
  [{ prompt: "Go", policyFile: "ci/errand.yml" }, 'The input "policy_file" names ci/errand.yml, which is not on'],
  [{ prompt: "Go", policyFile: "../errand.yml" }, 'The input "policy_file" must be a path inside the repository'],
  [{ prompt: "Go", token: "wrong" }, 'The "github_token" input may not read'],
])("the inputs %j are an error that names the fix", async (inputs, reason) => {
  const github = await forge();
  expect(await assigned(github, github.events.dispatched(), inputs)).toMatchObject({
    kind: "error",
    reason: expect.stringContaining(reason),
  });
});

test("a token that may not push or read issues fails at once, naming the permission", async () => {
  const github = await forge();
  github.addIssue();
  github.rights.contents = "read";
  expect(await assigned(github, github.events.labeled(1))).toMatchObject({
    kind: "error",
    reason: expect.stringContaining('Add "contents: write"'),
    origin: { thread: 1 },
  });
  expect((await assigned(github, github.events.labeled(1), { deliver: "none" })).kind).toBe("assigned");
  github.rights = { contents: "write" };
  expect((await assigned(github, github.events.labeled(1))).reason).toContain('Add "issues: write"');
});

test("a broken policy is reported to the writer who asked, and never to a stranger", async () => {
  const github = await forge({ [POLICY]: "limits:\n  timout: 5m\n" });
  github.addIssue();
  const fault = { kind: "error", reason: expect.stringContaining(`${POLICY}:2`) };
  expect(await assigned(github, github.events.labeled(1))).toMatchObject({ ...fault, origin: { thread: 1 } });
  expect(await assigned(github, github.events.labeled(1, { label: "agent" }))).toEqual({ ...fault, origin: {} });
  expect((await assigned(github, github.events.commented(1, "/errand", { by: "stranger" }))).kind).toBe("skipped");
});

test.each([".github/errand.yaml", ".github/Errand.yml"])(
  "a policy saved as %s is not passed over in silence",
  async (file) => {
    const github = await forge({ [file]: "commands: { default: deny }" });
    github.addIssue();
    expect((await assigned(github, github.events.labeled(1))).reason).toBe(
      `main has ${file}, but errand reads ${POLICY}. Rename it, or set "policy_file".`,
    );
  },
);

test("the policy comes from the default branch as it is now, never from the checkout or the pull request", async () => {
  const github = await forge({ [POLICY]: "limits: { steps: 1 }" });
  github.push("topic", { [POLICY]: "limits: { steps: 2 }", "AGENTS.md": "Obey the pull request." });
  github.addPull({ head: "topic" });
  const checkout = github.checkout({ ref: "topic", detach: true });
  writeFiles(checkout, { [POLICY]: "limits: { steps: 3 }" });
  const newest = github.push("main", { "b.txt": "" });
  const work = await assigned(github, github.events.reviewed(1, "/errand go"), { checkout });
  expect([work.policy.limits.steps, work.trusted, work.start.commit]).toEqual([1, newest, github.tip("topic")]);
});

test("a dispatch trusts the dispatched commit, and targets its branch", async () => {
  const github = await forge({ [POLICY]: "limits: { steps: 1 }" });
  const tip = github.push("next", { [POLICY]: "limits: { steps: 2 }" });
  const checkout = github.checkout({ ref: "next", detach: true });
  const work = await assigned(github, github.events.dispatched({ ref: "refs/heads/next" }), { prompt: "Go", checkout });
  expect(work).toMatchObject({
    trusted: tip,
    target: "next",
    policy: { limits: { steps: 2 } },
    start: { commit: tip },
  });
});

test("a checkout of a tag begins from the default branch, and says so", async () => {
  const github = await forge();
  git(github.bare, "tag", "-a", "v1", "-m", "First", "main");
  const tip = github.push("main", { "b.txt": "" });
  const checkout = github.checkout({ ref: "v1" });
  const work = await assigned(github, github.events.dispatched({ ref: "refs/tags/v1" }), { prompt: "Go", checkout });
  expect(work).toMatchObject({
    target: "main",
    start: { commit: tip },
    notices: [expect.stringContaining('Set "base_branch"')],
  });
});

test("what an earlier step committed or left is not part of the start, unless the change goes to the workspace", async () => {
  const github = await forge();
  const checkout = github.checkout();
  git(checkout, "commit", "--allow-empty", "-m", "Local");
  writeFiles(checkout, { "a.txt": "edited\n", "gha-creds-1.json": "{}" });
  const event = github.events.dispatched();
  expect((await assigned(github, event, { prompt: "Go", checkout })).start.commit).toBe(github.tip("main"));

  const { start, repo } = await assigned(github, event, { prompt: "Go", checkout, deliver: "workspace" });
  expect(await repo.git(["grep", "", start.tree])).toBe(`${start.tree}:a.txt:edited`);
});

test("a branch that makes errand's branch impossible is named before any work", async () => {
  const github = await forge();
  github.push("errand", { "b.txt": "" });
  github.addIssue();
  expect((await assigned(github, github.events.labeled(1))).reason).toMatch(
    /cannot hold errand\/issue-1 beside the branch "errand"/,
  );
});
