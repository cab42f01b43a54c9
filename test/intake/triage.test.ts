import { expect, test } from "vitest";
import { intake } from "../../src/intake/intake.ts";
import { POLICY, assigned, forge, intakeOf } from "./forge.ts";

const SEARCH = "GET /search/issues";

/** With the permissions of the example workflow. */
async function start(policy = "") {
  const github = await forge({ [POLICY]: policy });
  github.rights = { contents: "read", issues: "write" };
  const checkout = github.checkout();
  const triage = (event, options) => assigned(github, event, { checkout, mode: "triage", ...options });
  const open = (author, more) => github.events.opened(github.addIssue({ author, ...more }).number);
  return { github, triage, open };
}

test("of a flood, only the first issues are triaged, in whatever order their runs start", async () => {
  const { github, triage, open } = await start("triage: { per_day: 5 }");
  for (let old = 0; old < 6; old++) github.addIssue({ author: "a", created_at: "2025-12-30T00:00:00Z" });
  github.push("topic", { "b.txt": "b\n" });
  github.addPull({ head: "topic", author: "a" });
  const events = ["a", "a", "a", "a", "b", "c", "d", "maintainer"].map((author) => open(author));
  github.issue(8).state = "closed";

  const results = [];
  for (const event of events.toReversed()) results.unshift(await triage(event));
  expect(results.map(({ kind, triage }) => (kind === "assigned" ? triage.isCapped : kind))).toEqual([
    true,
    true,
    true,
    "skipped",
    true,
    "skipped",
    "skipped",
    false,
  ]);
  expect(results[3].reason).toContain("Its author opened three");
  expect(results[5]).toMatchObject({ reason: expect.stringContaining("triage.per_day") });
  expect(results[5].origin).toEqual({});

  const asked = await triage(github.events.commented(14, "/errand triage"), { mode: "run" });
  expect(asked).toMatchObject({ job: "triage", fromStranger: true, triage: { isCapped: false } });
});

test("a stranger starts no triage of a private repository where they may be unable to read the code", async () => {
  const { github, triage, open } = await start();
  github.repository.private = true;
  const event = open("stranger");
  expect((await triage(event)).kind).toBe("assigned");
  const options = await intakeOf(github, event, { mode: "triage" });
  options.forge.issuesImplyCode = false;
  expect((await intake(options)).result).toMatchObject({
    conclusion: "skipped",
    reason: expect.stringContaining("private"),
  });
});

test("counting a great flood takes few requests, and a count that fails starts nothing", async () => {
  const { github, triage, open } = await start();
  const first = open("stranger");
  github.fail("GET /repos/{owner}/{repo}/issues", { status: 403 });
  const failed = await triage(first);
  expect([failed.kind, failed.origin]).toEqual(["error", {}]);

  for (let more = 0; more < 1000; more++) github.addIssue({ author: `stranger${more}` });
  github.calls.length = 0;
  expect(await triage(first)).toMatchObject({ kind: "skipped" });
  expect(await triage(github.events.opened(1001))).toMatchObject({ kind: "skipped" });
  expect(github.calls.length).toBeLessThanOrEqual(8);
});

test("a stranger starts triage only by opening an issue, and a later edit is not read", async () => {
  const { github, triage, open } = await start("triage: { labels: [bug] }");
  const opened = open("stranger", { body: "The first text.", labels: ["errand"] });
  github.issue(1).body = "Sly";
  const result = await triage(opened);
  expect(result.task.text).toContain("> The first text.");
  expect(result.task.text).not.toContain("Sly");
  expect(result.origin.label).toBeUndefined();

  github.addIssue({ author: "stranger" });
  const others = [
    [github.events.opened(1, { action: "edited" })],
    [github.events.opened(1, { action: "reopened" })],
    [github.events.commented(1, "/errand triage", { by: "stranger" })],
    [github.events.labeled(1, { by: "stranger" })],
    [opened, { issue: "2" }],
    [opened, { mode: "run" }],
    [open("renovate[bot]")],
  ];
  for (const [event, options] of others) {
    const { kind, origin } = await triage(event, options);
    expect([kind, origin], JSON.stringify([event.payload.action, options])).toEqual(["skipped", {}]);
  }
  expect(await triage(github.events.labeled(1, { label: "look" }))).toMatchObject({ job: "triage" });

  Object.assign(github, { token: "personal-token", login: "colleague" });
  expect(await triage(github.events.labeled(1, { label: "bug", by: "colleague" }))).toMatchObject({ kind: "skipped" });
});

test("candidates are ranked, and a writer's run gets no words of a stranger's", async () => {
  const { github, triage, open } = await start();
  for (let noise = 0; noise < 10; noise++) github.addIssue({ title: `Parser wish ${noise}` });
  github.addIssue({ title: "Parser drops emoji. Sly", author: "stranger", state: "closed" });
  const report = { title: "The parser drops an emoji", body: "See the title." };

  const ofWriter = await triage(open("maintainer", report));
  expect(ofWriter.fromStranger).toBe(false);
  expect(ofWriter.triage.candidates).toHaveLength(8);
  expect(ofWriter.triage.candidates[0]).toEqual({ number: 11, isOpen: false });
  expect(ofWriter.task.text).toContain("#11 (closed) shares these words with it: parser drops emoji");
  expect(ofWriter.task.text).not.toMatch(/sly/i);

  github.fail(SEARCH, { status: 422, message: "Validation Failed" });
  expect(await triage(open("other", report))).toMatchObject({
    triage: { candidates: [] },
    notices: [expect.stringContaining("The search for duplicates failed")],
  });
});
