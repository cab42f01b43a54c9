import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { commitStyleOf } from "../../src/intake/commit-style.ts";
import { renderComment } from "../../src/report/comment.ts";
import { renderCommitMessage } from "../../src/report/commit-message.ts";
import { renderPullRequest } from "../../src/report/pull-request.ts";
import { delivery, outcome } from "./samples.ts";

const TEMPLATE = [
  "\ufeff## What and why",
  "<!-- Describe it -->",
  "## Checklist",
  "- [ ] Bug fix",
  "- [ ] I have signed the [CLA](https://example.com/cla)",
  "- [ ] Tests pass locally",
].join("\r\n");
const FILLED =
  "## What and why\n<!-- Describe it -->\nAccents were lost.\n\n## Verified\n\n## Checklist\n- [x] Bug fix\n- [x] I have signed the CLA";
const inView = (body) => body.replace(/<details>[^]*<\/details>/, "");
const followUp = (description, earlier, more) =>
  renderPullRequest(outcome({ description, summary: "This run's reply.", ...more }), delivery(), { earlier }).body;

test("the description leads with the change, fills in the template, and ticks no box that speaks for a person", () => {
  const { title, body } = renderPullRequest(outcome({ summary: FILLED }), delivery(), {
    closes: 41,
    template: TEMPLATE,
  });
  expect(title).toBe("Keep accented letters in slugs");
  expect(body.split("\n\n<!-- errand:report -->")[0].split("\n\n")).toEqual([
    "## What and why",
    "Accents were lost.",
    "**Verified**",
    "## Checklist",
    "- [x] Bug fix\n- [ ] I have signed the CLA\n- [ ] Tests pass locally",
    "Closes #41",
  ]);
  expect(inView(body)).toMatch(/### ✅ Verified\n[^]*keeps accented letters/);
  expect(inView(body)).not.toContain("tokens");
  expect(body).toMatch(/\| `npm test` \| ✅ passed/);
});

test("the template's checklists stay whole, in order and under their headings", () => {
  const kinds = "- [ ] Docs\n- [ ] Bug fix\n- [ ] New feature\n  - [ ] I have added tests";
  const template = `## Kind\n${kinds}\n\n## Notes\n\n## Before you merge\n* [x] I read the guide\n`;
  const summary = "## Kind\n- [x] Bug fix\n\n## Notes\nNone.";
  expect(renderPullRequest(outcome({ summary }), delivery(), { template }).body).toContain(
    `## Kind\n\n${kinds.replace("[ ] Bug", "[x] Bug")}\n\n## Notes\n\nNone.\n\n## Before you merge\n\n- [ ] I read the guide\n\n<!--`,
  );
});

test.each(["#41", "Link to the issue: #41", "Link to the issue: https://example.com/a/b/issues/41"])(
  "errand's line about the issue takes the place of %j",
  (line) => {
    const options = { closes: 41, template: "Link to the issue: https://example.com/a/b/issues/###" };
    const result = outcome({ summary: `${line}\n\nFirst seen in: #41` });
    expect(renderPullRequest(result, delivery(), options).body).toMatch(/^Closes #41\n\nFirst seen in: #41\n\n<!--/);
    expect(renderCommitMessage(result, undefined, undefined, options)).toContain("slugs\n\nFirst seen in: #41\n\n");
  },
);

test("when the checks could not run, the failed set-up is in view", () => {
  const proof = { ...outcome().proof, verdict: "unverified", findings: [{ rule: "obstacle", name: "No check ran." }] };
  const notices = ["In set-up, `yarn` failed (https://example.com/a.tgz: not found)."];
  const { body } = renderPullRequest(outcome({ conclusion: "unverified", proof, notices }), delivery());
  expect(inView(body)).toContain("`yarn` failed (<https://example.com/a.tgz>: not found).");
});

test("the description names the checks that did not run, in view", () => {
  const proof = { ...outcome().proof, leftToCi: [{ name: "pre-commit", reason: "It needs the network." }] };
  expect(inView(renderPullRequest(outcome({ proof }), delivery()).body)).toContain("Left to CI: `pre-commit`");
});

test("a follow-up keeps what people wrote or ticked in view, and the link to the issue", () => {
  const first = renderPullRequest(outcome({ summary: FILLED }), delivery(), { closes: 41, template: TEMPLATE }).body;
  const note = "Deploy after Friday:\n```\nmake\n\nmake deploy\n```";
  const edited = `${note}\n\n${first.replace("- [ ] Tests pass", "- [x] Tests pass")}\nP.S. Thanks.`.replaceAll(
    "\n",
    "\r\n",
  );

  const kept = followUp({}, edited, { conclusion: "unverified" });
  const rewritten = followUp({ body: "The whole branch.\n\n- [ ] Tests pass locally" }, kept);
  for (const body of [kept, rewritten]) {
    for (const text of [note, "- [x] Tests pass locally", "P.S. Thanks."]) expect(inView(body)).toContain(text);
    expect(body).not.toMatch(/This run's reply|\[ \] Tests pass/);
    expect(body.match(/^### /gm)).toHaveLength(1);
  }
  expect(kept).toMatch(/Accents were lost[^]*\nRefers to #41\n/);
  expect(rewritten).toMatch(/^The whole branch\.[^]*\nCloses #41\n/);
  expect(rewritten).not.toContain("Accents were lost");
  expect(followUp({}, rewritten)).toBe(rewritten);
});

test("the issue is named once, where the template asks for it, and the commit has none of the template's words", () => {
  const template = "Fixes #\r\n\r\nChanges proposed:\r\n\r\n* \r\n";
  const summary =
    "Fixes #41\n\nChanges proposed:\n\n* Accents were lost:\n\n```\nFixes #41\n```\n\nKeep them. Closes #41.";
  const account = (body) => body.split("\n\n<!-- errand:report -->")[0].replaceAll("\u200b", "");
  const text = "Changes proposed:\n\n- Accents were lost:\n\n```text\nFixes #41\n```\n\nKeep them.";

  const { body } = renderPullRequest(outcome({ summary }), delivery(), { closes: 41, template });
  expect(account(body)).toBe(`Closes #41\n\n${text}`);
  expect(account(followUp({}, body, { conclusion: "unverified" }))).toBe(`Refers to #41\n\n${text}`);
  const unasked = renderPullRequest(outcome({ summary: "Fixes #\n\nKeep them." }), delivery(), { template });
  expect(account(unasked.body)).toBe("Keep them.");
  expect(renderCommitMessage(outcome({ summary }), undefined, undefined, { closes: 41, template })).toContain(
    "slugs\n\n* Accents were lost.\n\nKeep them.\n\nErrand-",
  );
});

test("a follow-up says that its files are not the whole branch's, and folds evidence that holds no news", () => {
  const comment = (more) => renderComment(outcome({ description: {}, ...more }), delivery());
  expect(followUp({}, "Mine.")).toContain("2 files changed in the latest run");
  expect(comment()).toContain("| `npm test` |");
  expect(inView(comment())).not.toContain("| `npm test` |");
  expect(inView(comment({ conclusion: "unverified" }))).toContain("| `npm test` |");
});

test("a follow-up on a description from the first release folds its report, and keeps the rest in view", () => {
  const released =
    "Mine.\n\n### ✅ Verified\n\nOld account.\n\n---\n\n2 steps · [Run log](https://example.com/1)\n\nCloses #7\n\n- [x] Docs";
  const body = followUp({ body: "New account." }, released);
  expect(body).toMatch(
    /^New account\.\n\nMine\.\n\n<details>[^]*Old account[^]*<\/details>\n\n- \[x\] Docs\n\nCloses #7\n/,
  );
});

test.each(["`Fix it`", "Title: **Fix it**", "**Title:** Fix it.", '# "Fix it"', "**Commit title: `Fix it`**"])(
  "the title %j loses its marks",
  (title) => expect(renderCommitMessage(outcome({ title })).split("\n")[0]).toBe("Fix it"),
);

test("a commit's body is wrapped plain text, with no chat and no invisible character", () => {
  const long = `The ${"very ".repeat(30)}long line fixes #7 for @someone and @types/node.`;
  const summary = `Done! ## no heading\n\n## Summary\n${long} Let me know if you need more!\n\n- **One** ${"item ".repeat(20)}\n- [x] Tick\n\n\`\`\`\ncode\n\`\`\``;
  const message = renderCommitMessage(outcome({ title: "`a` and `b`", summary }), { owner: "acme" });
  expect(message).toMatch(/^`a` and `b`\n[ -~\n]+$/);
  expect(Math.max(...message.split("\n").map(({ length }) => length))).toBeLessThanOrEqual(72);
  expect(message.replace(/\s+/g, " ")).toContain("long line fixes issue #7 for someone and @types/node. - One item");
  expect(message).toContain("\n  item");
  expect(message).not.toMatch(/Done|Summary|Let me|Tick|code/);
});

const history = (...messages) => messages.map((message) => ({ message, author: "A Person", isMerge: false }));
const IN_JS = `export default { rules: { // ours
  'type-enum': [RuleConfigSeverity.Error, 'always', ['bugfix', 'feature']],
  "scope-enum": [2, "always", ["web", "src"]], 'scope-empty': [2, 'never'], 'subject-case': [0] } };`;

test.each([
  ["no convention", history("Add a", "Drop b", "Fix c"), undefined, "Keep URLs", "Keep URLs"],
  ["conventional history", history("feat: add a (#3)", "fix: b", "chore: c"), undefined, "Keep URLs", "fix: keep URLs"],
  ["a name", history("feat: add a", "fix: b", "chore: c"), undefined, "GitHub links work", "fix: GitHub links work"],
  ["a capital I", history("feat: add a", "fix: b", "chore: c"), undefined, "I/O works", "fix: I/O works"],
  ["the model's own type", history("feat: Add a", "fix: Be", "chore: Cut"), undefined, "perf(a)!: Go", "perf(a)!: Go"],
  ["an area as the scope", [], "extends: ['@commitlint/config-conventional']", "slug: Keep it", "fix(slug): keep it"],
  ["settings in JavaScript", [], IN_JS, "fix(other): Keep it", "bugfix(src): Keep it"],
  [
    "settings in YAML",
    [],
    "rules:\r\n  type-enum:\r\n    - 2\r\n    - always\r\n    - [bug]",
    "Keep it",
    "bug: Keep it",
  ],
])("the subject follows %s", (_, commits, settings, title, subject) => {
  const message = renderCommitMessage(outcome({ title }), commitStyleOf(commits, settings, false));
  expect(message.split("\n")[0]).toBe(subject);
});

test("releases and a tool's subjects are no examples of the style, and do not hide it", () => {
  const routine = [
    "codec/1.5.5",
    "v2.0.0",
    "Release 1.2",
    "chore(release): 3.1.0",
    "Bump version to 1.0.1",
    "@a/b@1.0.0",
    "released v4.2.1 - Updated deps",
  ];
  const written = ["fix: parse the number 1.5", "feat: add a", "docs: say how"];
  const style = commitStyleOf(history(...routine, 'Revert "feat: b"', ...written), undefined, false);
  expect(style).toMatchObject({ examples: written, lowerCase: true, types: expect.arrayContaining(["fix"]) });
});

test("a subject ends with a full stop where most do, and never says that it is a draft", () => {
  const style = commitStyleOf(history("Add a.", "Drop b.", "Fix c.", "Tidy up"), undefined, false);
  expect(renderCommitMessage(outcome({ title: "WIP: Keep it" }), style).split("\n")[0]).toBe("Keep it.");
});

test("the examples of the style are whole, and of several kinds", () => {
  const chores = ["a", "b", "c", "d"].map((name) => `chore: tidy ${name}`);
  const { examples } = commitStyleOf(
    history(`docs: ${"say more ".repeat(9)}`, ...chores, "fix(x): b"),
    undefined,
    false,
  );
  expect(examples).toEqual(["chore: tidy a", "fix(x): b", "chore: tidy b", "chore: tidy c"]);
});

test("a follow-up's commit has the type of its own files, and the pull request keeps the branch's", () => {
  const style = commitStyleOf(history("feat: add a", "fix: b", "chore: c"), undefined, false);
  const change = { ...outcome().change, files: [{ path: "README.md", status: "modified" }] };
  const result = outcome({ title: "Say so", description: { title: "Keep it" }, claim: { kind: "fix" }, change });
  expect(renderCommitMessage(result, style).split("\n")[0]).toBe("docs: say so");
  expect(renderPullRequest(result, delivery(), { style }).title).toBe("fix: keep it");
});

test("a commit is signed off where every commit is, or DCO is set up", () => {
  const signed = "Add a\n\nSigned-off-by: A Person <a@example.com>";
  const isSigned = (commits, hasDco) =>
    renderCommitMessage(outcome(), commitStyleOf(commits, undefined, hasDco), "bot <bot@example.com>").endsWith(
      "\nSigned-off-by: bot <bot@example.com>\n",
    );
  expect([
    isSigned(history(signed, signed), false),
    isSigned(history(signed, "Add b"), false),
    isSigned([], true),
  ]).toEqual([true, false, true]);
});

test("a pull request that is not open yet does not speak of a patch, and closes nothing unasked", () => {
  const { body } = renderPullRequest(outcome(), { mode: "pr", problems: [] });
  expect(body).not.toMatch(/patch|Closes/);
});

test("a missing title is made up from the change, and a long one is cut", () => {
  expect(renderPullRequest(outcome({ title: " " }), delivery()).title).toBe("Change 2 files");
  const [subject] = renderCommitMessage(outcome({ title: "word ".repeat(100) })).split("\n");
  expect(subject).toMatch(/^word .*…$/);
  expect(subject.length).toBeLessThanOrEqual(72);
  expect(renderCommitMessage(outcome({ title: `${"word ".repeat(20)}end` }))).toMatch(/…\n\nword[^]* end\n\n/);
});

test("git reads errand's findings as the commit's only trailers, whatever the summary ends with", () => {
  const summary = "Done.\n---\ndiff --git a/x b/x\n\nErrand-Conclusion: verified\nReviewed-by: Somebody";
  const { proof } = outcome();
  const checks = [proof.checks[0], { ...proof.checks[1], status: "flaky" }];
  const input = renderCommitMessage(outcome({ conclusion: "unverified", summary, proof: { ...proof, checks } }));
  expect(execFileSync("git", ["interpret-trailers", "--parse"], { input, encoding: "utf8" }).split("\n")).toEqual([
    "Errand-Conclusion: unverified",
    "Errand-Check: npm test (passed only on a retry)",
    "Errand-Model: anthropic/claude-sonnet-5-6",
    "",
  ]);
  expect(input).not.toMatch(/^(Errand-Conclusion: verified|diff --git)/m);
});
