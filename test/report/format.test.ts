import { expect, test } from "vitest";
import { formatCost, formatDuration } from "../../src/report/text.ts";
import { formatCount } from "../../src/text.ts";

test("counts have thousands separators", () => {
  expect([0, 999, 1000, 1_234_567].map(formatCount)).toEqual(["0", "999", "1,000", "1,234,567"]);
});

test.each([
  [undefined, "unknown"],
  [0, "$0.00"],
  [0.00002, "under $0.0001"],
  [0.0042, "$0.0042"],
  [0.05, "$0.05"],
  [0.099_99, "$0.10"],
  [1234.567, "$1,234.57"],
])("a cost of %s reads %s", (cost, text) => {
  expect(formatCost(cost)).toBe(text);
});

test.each([
  [40.4, "40ms"],
  [999.7, "1.0s"],
  [9960, "10s"],
  [59_600, "1m 00s"],
  [185_000, "3m 05s"],
  [3_599_900, "1h 00m"],
])("%s ms reads %s", (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});
