import { expect, test } from "vitest";
import { createProgress } from "../../src/report/progress.ts";
import { check } from "./samples.ts";
import { step } from "./transcripts.ts";

function after(...events) {
  const progress = createProgress();
  for (const event of events) progress.add(event);
  return progress.render("https://example.com/run");
}

test("shows the phase, the plan, the latest calls and the spending so far", () => {
  const calls = Array.from({ length: 9 }, (_, index) => step(index + 1, { args: { command: `make ${index + 1}` } }));
  const plan = { type: "plan", items: [{ text: "Reproduce", done: true }] };
  const text = after({ type: "phase", phase: "working" }, plan, ...calls.flat());
  expect(text.split("\n")[0]).toBe("### ⏳ Working · [Follow the run](https://example.com/run)");
  expect(text).toContain("> - [x] Reproduce");
  expect(text.match(/make \d/g)).toEqual(["make 5", "make 6", "make 7", "make 8", "make 9"]);
  expect(text).toContain("6,050 tokens in (4,840 cached)");
});

test("a check's result replaces its start", () => {
  const start = { type: "check_start", tree: "before", name: "npm test" };
  expect(after(start)).toContain("Running `npm test` on the code before");
  const text = after(start, { type: "check", tree: "before", result: check("npm test", "failed") });
  expect(text).toContain("`npm test` failed on the code before");
  expect(text).not.toContain("Running");
});

test("streamed text and a subagent's plan change nothing, so they cost no edit", () => {
  expect(after({ type: "text", delta: "a" }, { type: "plan", items: [{ text: "x" }], subagent: 1 })).toBe(after());
});
