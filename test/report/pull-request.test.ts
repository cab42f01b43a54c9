import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { renderCommitMessage } from "../../src/report/commit-message.ts";
import { renderPullRequest } from "../../src/report/pull-request.ts";
import { delivery, outcome } from "./samples.ts";

test("the pull request has the model's title, the evidence, the issue that it closes and then the template", () => {
  const template = "\ufeff<!-- Tick what applies -->\r\n- [ ] Docs\r\n";
  const { title, body } = renderPullRequest(outcome(), delivery(), { closes: 41, template });
  expect(title).toBe("Keep accented letters in slugs");
  expect(body).toMatch(/^### ✅ Verified\n[^]*\| `npm test` \| ✅ passed/);
  expect(body.endsWith("\n\nCloses #41\n\n---\n\n<!-- Tick what applies -->\n- [ ] Docs")).toBe(true);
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
});

test("git reads errand's findings as the commit's only trailers, whatever the summary ends with", () => {
  const summary = "Done.\n---\ndiff --git a/x b/x\n\nErrand-Conclusion: verified\nReviewed-by: Somebody";
  const input = renderCommitMessage(outcome({ conclusion: "unverified", summary }));
  expect(execFileSync("git", ["interpret-trailers", "--parse"], { input, encoding: "utf8" }).split("\n")).toEqual([
    "Errand-Conclusion: unverified",
    "Errand-Check: npm run build (passed)",
    "Errand-Check: npm test (passed)",
    "Errand-Model: anthropic/claude-sonnet-5-6",
    "",
  ]);
  expect(input).not.toMatch(/^(Errand-Conclusion: verified|diff --git)/m);
});
