import { expect, test } from "vitest";
import { BRANCH, fix, startSample } from "../app/action/sample.ts";
import { call, write } from "../support/model-server.ts";
import { git } from "../support/repo.ts";

const REPLIES = "POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies";

test("from a label through a review, the pull request reads as a contributor's would", async () => {
  await using sample = await startSample({
    files: {
      ".commitlintrc.json": '{ "extends": ["@commitlint/config-conventional"] }',
      ".github/dco.yml": "",
      ".github/pull_request_template.md": "## Why\n\n<!-- Say why -->\n\n- [ ] I read the guide\n",
      ".github/workflows/ci.yml": "on: pull_request\njobs: {}\n",
    },
  });
  const { github } = sample;
  const body = "## Why\n\nIt had a letter missing.\n\n- [x] I read the guide";
  const first = await sample.run([
    fix,
    call("finish", { outcome: "done", kind: "fix", title: "Spell it right", body }),
  ]);
  const [pull] = github.pulls;
  expect(first.requests[0].raw).toContain("Say why");
  expect(pull.title).toBe("fix: spell it right");
  expect(pull.body).toContain("\n## Why\n\nIt had a letter missing.\n\n- [ ] I read the guide\n\nCloses #1\n");
  for (const text of [pull.body, sample.comments()[0].body]) expect(text).toContain("CI waits for approval");
  expect(git(github.bare, "log", "-1", "--format=%B", BRANCH)).toMatch(
    /^fix: spell it right\n\nIt had a letter missing\.\n\nErrand-[^]*\nSigned-off-by: github-actions\[bot\] </,
  );

  pull.body += "\r\n\r\nMerge this after the release.";
  const comments = [
    { path: "README.md", line: 1, body: "Mention it here." },
    { path: "greeting.txt", line: 1, body: "Capitalise it?" },
  ];
  const event = github.events.reviewed(2, "/errand", { comments });
  const [mention, capital] = github.reviewComments.map(({ id }) => id);
  const threads = [
    { id: mention, reply: "Added." },
    { id: capital, reply: "No, @all: the check wants lower case." },
  ];
  github.fail(REPLIES, { after: true });
  const finish = call("finish", { outcome: "done", reply: "Mention the greeting", threads: threads.slice(0, 1) });
  const rest = call("finish", { outcome: "done", threads: threads.slice(1) });
  const second = await sample.run([write("README.md", "# Hello\n"), finish, rest], { event });

  expect(second.requests[0].raw).toContain(`(thread ${mention})`);
  expect(second.requests[2].last).toContain(`You gave no answer to thread ${capital}.`);
  expect(second.outputs.conclusion).toBe("verified");
  expect(github.reviewComments.slice(2)).toMatchObject([
    { in_reply_to_id: mention, body: expect.stringMatching(/Added\.[^]*which changes this file/) },
    {
      in_reply_to_id: capital,
      body: expect.stringMatching(/@\u200ball: the check wants[^]*does not change this file/),
    },
  ]);
  expect(pull.title).toBe("fix: spell it right");
  expect(pull.body).toContain(
    "It had a letter missing.\n\n- [ ] I read the guide\n\nMerge this after the release.\n\nCloses #1\n",
  );
  expect(pull.body).not.toContain("Mention the greeting");
  expect(sample.comments(2)[0].body).toContain("Mention the greeting");
  expect(git(github.bare, "log", "-1", "--format=%s", BRANCH)).toMatch(/^\w+: mention the greeting$/);
});

test("a draft that needs no edit is proved again on request, and becomes ready", async () => {
  await using sample = await startSample();
  const { github } = sample;
  await sample.run([fix, call("finish", { outcome: "question", title: "Spell it right", body: "In English?" })]);
  expect(github.pulls[0].draft).toBe(true);

  const event = github.events.commented(2, "/errand Yes.");
  const { outputs } = await sample.run([call("finish", { outcome: "done", reply: "It is English." })], { event });
  expect(outputs.conclusion).toBe("verified");
  expect(github.pulls[0]).toMatchObject({ draft: false, body: expect.stringContaining("Closes #1") });
  expect(git(github.bare, "show", "--format=%s", "--stat", BRANCH)).toBe("Run the checks again");
  expect(sample.comments(2)[0].body).toContain("**The model says**\n\n> It is English.\n");
});

test("a question says that an answer is needed, and how to give it", async () => {
  await using sample = await startSample();
  await sample.run([call("finish", { outcome: "question", body: "Which language?" })]);
  expect(sample.comments()[0].body).toMatch(
    /### ❓ An answer is needed[^]*comment `\/errand` with the answer[^]*Which language/,
  );
});
