// What the model gets besides the issue itself.
import { expect, test } from "vitest";
import { closedBy, referencesIn } from "../../src/intake/references.ts";
import { GUIDANCE } from "../../src/intake/task-text.ts";
import { POLICY, afterFirstRun, assigned, forge, pushAsErrand, report } from "./forge.ts";

const CONTEXT = { owner: "acme", repo: "my_widgets", repoUrl: "https://example.com/acme/my_widgets" };

test("a text attachment is read with no token, and one that cannot be is named", async () => {
  const github = await forge();
  const file = (id, name, content) => {
    const path = `/user-attachments/files/${id}/${name}`;
    github.route(`GET ${path}`, () => (content ? [302, "", { location: github.store(name, content) }] : [404, ""]));
    return `[${name}](${github.url}${path})`;
  };
  const elsewhere = github.store("user-attachments/files/9/sly.log", "SLY");
  const files = [
    file(4101, "start.log", "\ufeffboot\r\n```\r\nEADDRINUSE\r\n"),
    file(2, "a.zip", "PK\0"),
    file(3, "private.log"),
  ];
  github.addIssue({ body: `${files.join(" ")} ${elsewhere} <!-- ${file(4, "hidden.log", "SLY")} -->` });
  github.addComment(1, file(5, "strangers.log", "SLY"), "stranger");
  const { task, notices } = await assigned(github, github.events.labeled(1));

  expect(task.text).toContain("start.log\n````\nboot\n```\nEADDRINUSE\n````");
  expect(task.text).not.toContain("SLY");
  expect(notices.join("\n")).toMatch(/a\.zip was left out: it is not UTF-8 text/);
  expect(notices.join("\n")).toMatch(/private\.log was left out: its server answered 404/);
  expect(github.downloads.map(({ authorizations }) => authorizations)).toEqual([[], []]);
});

test.each([
  ["Same cause as #3, (#4) and GH-5.", [3, 4, 5]],
  ["Acme/My_Widgets#6 but not other/widgets#7 or a#8", [6]],
  ["[it](https://example.com/acme/my_widgets/pull/9/files), https://example.com/acme/my_widgets2/issues/1", [9]],
  ["`#3` #12ab\n```\n#4\n```", []],
])("%j names %j", (text, numbers) => expect(referencesIn(CONTEXT, text)).toEqual(numbers));

test("only a closing keyword that is shown closes an issue", () => {
  const body = "FIXES: #1, see #2.\r\nResolved acme/my_widgets#3 <!-- Closes #4 --> `fix #5` prefixes #6";
  expect(closedBy(CONTEXT, body)).toEqual([1, 3]);
});

test("an issue that the task names is read if a writer wrote it, or named it since its last edit", async () => {
  const github = await forge();
  github.addIssue({ author: "stranger", body: "Same cause as #2, #3 and #99." });
  github.addIssue({ title: "Old crash", body: "The cache is stale. <!-- SLY -->", state: "closed" });
  github.addComment(2, "It is the clock.");
  github.addComment(2, "SLY", "stranger");
  github.addIssue({ author: "stranger", title: "SLY", body: "SLY" });
  github.addIssue({ author: "stranger", body: "Seen by a writer." });
  github.addIssue({ author: "stranger" });
  github.addComment(1, "Also #4 and #5.");
  github.editIssue(5, { body: "SLY" });
  const { task, notices } = await assigned(github, github.events.labeled(1));

  expect(task.text).toContain(
    "Issue #2 (closed): Old crash\n> The cache is stale.\n> \n> maintainer: It is the clock.",
  );
  expect(task.text).toContain("> Seen by a writer.");
  expect(task.text).toContain("#3 was withheld");
  expect(task.text).not.toContain("SLY");
  expect(notices.map((notice) => /#\d+/.exec(notice)[0]).toSorted()).toEqual(["#3", "#5"]);
});

test("outsiders' replies are withheld, and said to be, until a writer quotes or links one", async () => {
  const github = await forge();
  github.addIssue({ author: "stranger" });
  github.addComment(1, "It is version 2.1 on Linux.\r\nThe flag is --fast.", "stranger");
  github.addComment(1, "It is version 2.1 on Linux. SLY", "copycat");
  const linked = github.addComment(1, "It began on Monday.", "another");
  const edited = github.addComment(1, "Harmless", "another");
  github.addComment(1, "Coverage fell.", "coverage[bot]");
  const first = await assigned(github, github.events.labeled(1));
  expect(first.task.text).toContain("You were not shown 4 replies");
  expect(first.task.text).not.toContain("Linux");
  expect(first.notices).toEqual([expect.stringContaining("quote it or link to it")]);

  const event = github.events.commented(
    1,
    `> It is version 2.1\n> on Linux.\n\n/errand see ${linked.html_url} ${edited.html_url}`,
  );
  github.editComment(edited, "SLY");
  const { task } = await assigned(github, event);
  expect(task.text).toContain(
    "stranger, who is not a maintainer:\n> It is version 2.1 on Linux.\n> The flag is --fast.",
  );
  expect(task.text).toContain("> It began on Monday.");
  expect(task.text).toContain("You were not shown 2 replies");
  expect(task.text).not.toContain("SLY");
});

test("a follow-up gets the output of the checks that fail on the branch's head", async () => {
  const github = await forge();
  const head = afterFirstRun(github);
  const run = (path, log, more) =>
    github.addRun({ branch: "errand/issue-1", path, jobs: [{ name: "test", log }], ...more });
  run("lint.yml", "fixed by a rerun");
  run("lint.yml", "", { conclusion: "success" });
  run("ci.yml", "##[group]Run npm test\n##[endgroup]\nexpected five\n##[error]Process completed with exit code 1.");
  run("errand.yml", "errand's own", { event: "pull_request_review" });
  github.statuses[head] = [
    { context: "licence", state: "failure", description: "No header" },
    { context: "fine", state: "success" },
  ];
  github.checkRuns[head] = [{ name: "size", conclusion: "failure", app: null, output: { summary: "12 kB over" } }];
  Object.assign(github.rights, { checks: "read", statuses: "read" });
  const { task } = await assigned(github, github.events.commented(2, "/errand get CI to pass"));
  for (const text of ["$ npm test\nexpected five", "### licence\n```\nNo header", "12 kB over"])
    expect(task.text).toContain(text);
  expect(task.text).not.toMatch(/rerun|errand's own|fine/);

  Object.assign(github, { statuses: {}, rights: { ...github.rights, actions: undefined, checks: undefined } });
  const { notices } = await assigned(github, github.events.commented(2, "/errand get CI to pass"));
  expect(notices).toEqual([expect.stringContaining('"actions: read"')]);
});

test("a review's suggestion comes with its whole range", async () => {
  const github = await forge();
  afterFirstRun(github);
  const lines = Array.from({ length: 9 }, (_, index) => ` line ${110 + index}`).toSpliced(5, 0, "-gone");
  const comment = {
    path: "a.txt",
    start_line: 112,
    line: 118,
    diff_hunk: `@@ -110,10 +110,9 @@\n${lines.join("\n")}`,
    body: "```suggestion\nshort\n```",
  };
  const { task } = await assigned(github, github.events.reviewed(2, "/errand", { comments: [comment] }));
  expect(task.text).toContain("a.txt:112-118");
  expect(task.text).toMatch(/\):\n>  line 112\n[^]*>  line 118\n```suggestion/);
  expect(task.text).toContain(GUIDANCE.review);
});

test("a question is told apart from a report", async () => {
  const github = await forge();
  github.addIssue({ title: "Can it count to five?" });
  expect((await assigned(github, github.events.labeled(1))).task.text).toContain(GUIDANCE.question);
  expect((await assigned(github, github.events.commented(1, "/errand why three?"))).task.text).toContain(
    GUIDANCE.question,
  );
  expect((await assigned(github, github.events.commented(1, "/errand add four"))).task.text).not.toContain(
    GUIDANCE.question,
  );
});

test("a label is skipped while an open pull request closes the issue, and the phrase goes ahead", async () => {
  const github = await forge();
  github.addIssue();
  github.addPull({ head: "mention", fork: true, body: "Like #1, and fixes #11", author: "stranger" });
  expect((await assigned(github, github.events.labeled(1))).kind).toBe("assigned");

  const pull = github.addPull({ head: "theirs", fork: true, body: "Fixes #1", author: "stranger" });
  expect(await assigned(github, github.events.labeled(1))).toMatchObject({
    kind: "skipped",
    reason: expect.stringContaining(pull.html_url),
    origin: { thread: 1, label: { name: "errand" } },
  });
  expect((await assigned(github, github.events.commented(1, "/errand"))).kind).toBe("assigned");
});

test("a job hears of its last runs, and why people closed its pull requests", async () => {
  const github = await forge({ [POLICY]: "jobs: { docs: { prompt: Update the docs. } }" });
  pushAsErrand(github, "errand/job-docs", { "b.txt": "" });
  github.addPull({
    head: "errand/job-docs",
    title: "Reword the intro",
    author: github.login,
    body: report({ notes: "Reworded it." }),
  });
  github.addComment(1, "We keep the intro as it is.");
  github.addComment(1, "SLY", "stranger");
  github.closePull(1);
  const { task } = await assigned(github, github.events.scheduled(), { job: "docs" });
  expect(task.text).toContain("> Reworded it.");
  expect(task.text).toContain(
    '#1, "Reword the intro", was closed unmerged, so do not offer the same again. Maintainers said:\n> maintainer: We keep the intro as it is.',
  );
  expect(task.text).toContain(GUIDANCE.job);
  expect(task.text).not.toContain("SLY");
});

test("a prompt is the task, and comes before the issues that it names", async () => {
  const github = await forge();
  github.addIssue({ title: "Count further" });
  const { task } = await assigned(github, github.events.scheduled(), { prompt: "Document #1." });
  expect(task.text).toMatch(/^Document #1\.\n\n## Named in the task[^]*Count further/);
  expect(task.text).not.toContain("Extra instructions");
});
