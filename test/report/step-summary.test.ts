import { expect, test } from "vitest";
import { renderComment } from "../../src/report/comment.ts";
import { renderStepSummary } from "../../src/report/step-summary.ts";
import { filledWith } from "./awkward-text.ts";
import { delivery, outcome } from "./samples.ts";
import { eventful, steps, timed } from "./transcripts.ts";

const summary = (entries) => renderStepSummary(outcome(), delivery(), entries);
const series = (text) => [...text.matchAll(/^ {2}bar (.*)$/gm)].map((match) => JSON.parse(match[1]));
const sum = (values) => values.reduce((total, value) => total + value, 0);

test("is the comment, then charts of tokens and cost, and the calls by tool", () => {
  const text = summary(eventful());
  expect(text.startsWith(renderComment(outcome(), delivery()))).toBe(true);
  expect(text.match(/```mermaid/g)).toHaveLength(2);
  expect(text).toContain("| `bash` | 4 | 2 | 960ms |");
});

test.each([
  ["a run with a subagent", eventful(), 4],
  ["1,000 steps", timed(steps(1000)), 20],
])("the bars for %s add up to all that was charged", (_, entries, count) => {
  const charges = entries.filter(({ type }) => type === "usage");
  const [tokens, , output, cents] = series(summary(entries));
  expect(tokens).toHaveLength(count);
  expect(1000 * sum(tokens)).toBeCloseTo(sum(charges.map(({ usage }) => usage.input + usage.output)));
  expect(1000 * sum(output)).toBeCloseTo(sum(charges.map(({ usage }) => usage.output)));
  expect(sum(cents)).toBeCloseTo(100 * sum(charges.map(({ cost }) => cost)));
});

test("draws no cost when the price is unknown, and nothing when there were no steps", () => {
  expect(summary(timed(steps(3, { cost: undefined }))).match(/```mermaid/g)).toHaveLength(1);
  expect(summary([])).not.toContain("mermaid");
});

test("stays under 1 MiB with huge text and thousands of tool names", () => {
  const entries = steps(5000).map((entry, index) => ({ ...entry, name: `${index}${"語".repeat(500)}` }));
  const text = renderStepSummary(...filledWith(() => "語".repeat(50_000), 30), entries);
  expect(Buffer.byteLength(text)).toBeLessThan(1024 * 1024);
});
