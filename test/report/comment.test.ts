import { describe, expect, test } from "vitest";
import { renderComment } from "../../src/report/comment.ts";
import { earlyResult } from "../../src/run/result.ts";
import { nodesOf, shown, toHtml } from "./gfm.ts";
import { delivery, outcome, proof, SERVER, spend, troubled } from "./samples.ts";

const comment = (more, delivered) => renderComment(outcome(more), delivery(delivered));
const unpushed = { pullRequest: undefined, commit: undefined };

test("leads with the conclusion and the link, then the summary, evidence, files, refusals and tokens", () => {
  const text = renderComment(troubled(), delivery());
  expect(text.split("\n")[0]).toBe(`### ❌ Checks failed · [Pull request #42](${SERVER}/pull/42)`);
  const parts = ["dropped every letter", "| Check |", "2 files changed", "Refused", "Notices", "1,252,210 tokens in"];
  const places = parts.map((part) => text.indexOf(part));
  expect(places).not.toContain(-1);
  expect(places).toEqual(places.toSorted((a, b) => a - b));
});

test("an error before any work is its message and little else", () => {
  const early = earlyResult("error", 'The "model" input is empty. Set it to `provider/name`.');
  expect(shown(renderComment(early, { mode: "pr", problems: [] })).split(/\n+/)).toEqual([
    "🛑 Error",
    'The "model" input is empty. Set it to provider/name.',
    "No tokens were spent",
  ]);
});

test("a stopped run says why, what is done and left, and that nothing was checked", () => {
  const plan = [
    { text: "Reproduce", done: true },
    { text: "Fix", done: false },
  ];
  const stop = { kind: "limit", limit: "cost" };
  const text = comment({ conclusion: "partial", stop, plan, summary: "", proof: undefined }, { phrase: "/bot" });
  expect(text).toContain("The run reached its cost limit (`limits.cost`).");
  expect(text).toContain("> - [x] Reproduce\n> - [ ] Fix");
  expect(text).toContain("| `npm test` | ➖ not run |");
  expect(text).toContain("`/bot continue`");
  expect(text).not.toContain("The model says");
});

test.each([
  ["answer", "💬 Answer"],
  ["question", "❓ An answer is needed"],
  ["gave_up", "🏳️ Gave up"],
  [undefined, "💬 No change"],
])("with no change, the outcome %s has a heading of its own", (how, heading) => {
  const text = comment({ conclusion: "no_change", outcome: how, change: undefined, proof: undefined }, unpushed);
  expect(text.split("\n")[0]).toBe(`### ${heading}`);
});

test("says when there was no sandbox", () => {
  expect(comment({ sandboxed: false })).toContain("`sandbox: off`");
  expect(comment()).not.toContain("sandbox");
});

test("names renamed, deleted, binary and protected files, and folds a long list", () => {
  const files = [
    { path: "b.js", from: "a.js", status: "renamed", added: 0, removed: 0 },
    { path: "__init__.py", status: "deleted", added: 0, removed: 1200 },
    { path: "logo.png", status: "added" },
  ];
  const change = { ...outcome().change, files, leftOut: ["CODEOWNERS"] };
  const text = shown(comment({ change }));
  expect(text).toContain("a.js → b.js\n__init__.py +0 −1,200 (deleted)\nlogo.png binary (new)");
  expect(text).toContain("Protected, so left out of the change: CODEOWNERS");
  const many = Array.from({ length: 250 }, (_, index) => ({ ...files[1], path: `f${index}` }));
  expect(comment({ change: { ...change, files: many } })).toMatch(/<summary><b>250 files changed[^]*and 50 more/);
});

describe("the evidence", () => {
  const withProof = (more) => shown(comment({ proof: proof(more) }));

  test("has each check with its result and time, new failures apart from old ones, and the output folded", () => {
    const text = renderComment(troubled(), delivery());
    expect(text).toContain("| `npm run build` | ✅ passed | 3.1s |\n| `npm test` | ❌ failed | 12s |");
    expect(shown(text)).toContain("New failures: keeps accented letters");
    expect(shown(text)).toContain("Failing before too: handles emoji");
    expect(nodesOf(text).find(({ name }) => name === "details").text).toContain("expected: 'creme-brulee'");
  });

  test.each([
    [[], "The checks pass. No test shows a change."],
    [[{ rule: "fail_to_pass", name: "a" }], "1 test fails without this change and passes with it."],
    [[{ rule: "fail_to_pass", name: "lint", of: "check" }], "A check fails without this change and passes with it."],
    [
      [{ rule: "fail_to_load", name: "a" }],
      "1 test passes with this change. Without it, it only fails to compile or import.",
    ],
    [[{ rule: "old_failure", name: "a" }], "Nothing new fails. No test shows a change."],
  ])("is summed up below the heading: %j", (findings, line) => {
    expect(withProof({ findings }).split(/\n+/)[1]).toBe(line);
  });

  test("says whose word it is that a change to code needs no test", () => {
    expect(withProof({ findings: [], kind: "refactor", closesIssue: false })).toContain(
      "No test shows a change. It edits code, and only the model says that it is no fix or feature (refactor).",
    );
  });

  test("shows the model's command whole", () => {
    const name = `python3 -c '${"x".repeat(900)}'\necho done`;
    expect(withProof({ findings: [{ rule: "fail_to_pass", of: "command", name }] })).toContain(name);
  });
});

describe("refusals", () => {
  const [host, command] = troubled().refusals;

  test("are listed once each, with the policy line, and with a reply only where one would help", () => {
    const text = comment({ refusals: [host, host, command] });
    expect(text.split(host.mend)).toHaveLength(2);
    expect(text).toContain(command.mend);
    expect(text).toContain("`/errand allow`");
    expect(comment({ refusals: [host] })).not.toContain("/errand allow");
  });

  test("show all of a command that awaits approval, hidden characters included", () => {
    const subject = `npm install ${"x".repeat(500)}\n\x1b]0;$(./other)\x07\u200b\u{e0041}`;
    expect(shown(comment({ refusals: [{ ...command, subject }] }))).toContain(
      `${"x".repeat(500)}\n\\x1b]0;$(./other)\\x07\\u200b\\u{e0041}`,
    );
  });
});

describe("a change without a pull request", () => {
  test("has the compare link and the setting", () => {
    const compareUrl = `${SERVER}/compare/main...errand/issue-41?expand=1`;
    const text = comment({}, { pullRequest: undefined, compareUrl, problems: ["Turn on the setting."] });
    expect(text).toContain(`### ✅ Verified · [Open the pull request](${compareUrl})`);
    expect(text).toContain("⚠️ Turn on the setting.");
  });

  test("has the artifact and the commands that apply it", () => {
    expect(comment({ conclusion: "error" }, { ...unpushed, artifact: { name: "errand patch" } })).toContain(
      "gh run download 9001 --name 'errand patch'\ngit apply change.patch",
    );
  });

  test("is said to be in the checkout only when it was applied", () => {
    expect(comment({}, { ...unpushed, mode: "workspace" })).toContain("applied to the job's checkout");
    expect(comment({ conclusion: "error" }, { ...unpushed, mode: "workspace" })).toContain("saved as a patch");
  });
});

describe("spending", () => {
  test("is broken down by model", () => {
    const text = shown(renderComment(troubled(), delivery()));
    expect(text).toContain("$0.0749 · 1,252,210 tokens in (1,029,800 cached), 10,074 out");
    expect(text).toContain("openai/gpt-6-luna: $0.0354 · 1,204,000 tokens in (990,000 cached), 8,200 out");
  });

  test("owns up to an unknown price and to estimates", () => {
    const text = comment({ spend: spend({ cost: undefined, estimated: 2 }) });
    expect(text).toMatch(/Cost unknown[^]*the cost limit assumes a high one[^]*estimates for 2 of 7 requests/);
    expect(text).not.toContain("$0");
  });
});

describe("the model's summary", () => {
  const quoted = (summary) => /<blockquote>\n([^]*)\n<\/blockquote>/.exec(toHtml(comment({ title: "", summary })))[1];

  test.each([
    "Use `a<b>` and ``x ` y``, *not* **that**, in my_file_name & co.",
    "- one\n  - inner\n- two",
    "3. three\n4. four",
    "```ts\nconst a = `<b>${c}</b>`; // @bob\n\n\tindented\n```",
    "| a | b |\n| :-- | :-- |\n| `x \\| y` | 2 |",
    "> quoted\n\nSee <https://example.com/a_b_?c=1&d=2> or write to me@example.com.",
  ])("keeps ordinary Markdown: %j", (summary) => {
    expect(quoted(summary)).toBe(toHtml(summary));
  });

  test("shows markup as text, headings as bold, and where links and images lead", () => {
    expect(quoted("# ✅ Verified\nA <Button> [here](https://example.com) ![chart](x.png)")).toBe(
      '<p><strong>✅ Verified</strong></p>\n<p>A &lt;Button&gt; here (<a href="https://example.com">https://example.com</a>) chart (x.png)</p>',
    );
  });

  test("of 200 kB with an open fence is cut cleanly, and the conclusion and token counts survive", () => {
    const text = comment({ summary: `Log:\n\n\`\`\`\n${"a line of the log 🙂\n".repeat(10_000)}` });
    expect(text.length).toBeLessThan(60_000);
    expect(text).toMatch(/^### ✅ Verified/);
    expect(text).toMatch(/> a line of the log 🙂\n> ```\n\n\*Cut short/);
    expect(nodesOf(text).find((node) => node.text.includes("48,210 tokens in")).name).toBe("p");
  });
});
