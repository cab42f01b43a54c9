import { expect, test } from "vitest";
import { renderEvaluation } from "../../src/report/html/evaluation.ts";
import { interpret, intervalOf, scoresOf } from "../../src/report/scores.ts";

/** Each model is `[solved, cost of an attempt]`. */
function evaluationOf(count, models) {
  const tasks = Array.from({ length: count }, (_, index) => ({
    commit: String(index).padStart(40, "0"),
    title: "<script>alert(1)</script>",
    issues: [],
    tests: 2,
    failToPass: 1,
  }));
  const attempts = Object.entries(models).flatMap(([model, [solved, cost]]) =>
    tasks.map(({ commit }, index) => {
      const end = { conclusion: "verified", solved: index < solved, why: "`<img>` did not pass.", steps: 1, ms: 1 };
      return { commit, model, cost, end };
    }),
  );
  return { project: "<i>", tasks, models: Object.keys(models), attempts, notices: ["<img>"] };
}

test.each([
  [0, 10, 0, 0.2775],
  [5, 10, 0.2366, 0.7634],
  [8, 10, 0.4902, 0.9433],
  [5, 5, 0.5655, 1],
])("the interval of %i in %i", (solved, attempted, low, high) => {
  expect(intervalOf({ solved, attempted })).toEqual([expect.closeTo(low, 3), expect.closeTo(high, 3)]);
});

test("a winner is named only when the intervals are apart", () => {
  const verdict = (count, a, b) => interpret(scoresOf(evaluationOf(count, { a: [a, 1], b: [b, 1] })));
  expect(verdict(5, 2, 4)).toMatch(/^The ranges of b and a overlap/);
  expect(verdict(50, 20, 40)).toMatch(/^b solved the most/);
});

test.each([
  { free: [1, 0], cheap: [2, 0.004], dear: [4, 3], "<b>": [3, undefined] },
  { one: [4, 0.1] },
  { free: [0, 0], also: [0, 0], unknown: [0, undefined] },
])("the plot has every model inside it, in the order of cost, and text stays text", (models) => {
  const page = renderEvaluation(evaluationOf(4, models));
  const points = [...page.matchAll(/<circle cx="(.*?)" cy="(.*?)"/g)].map(([, x, y]) => [Number(x), Number(y)]);
  expect(points).toHaveLength(Object.keys(models).length);
  for (const [index, [x, y]] of points.entries()) {
    expect(x).toBeGreaterThan(points[index - 1]?.[0] ?? 48);
    expect(x).toBeLessThan(620);
    expect(y).toBeCloseTo(300 - (282 * Object.values(models)[index][0]) / 4, 0);
  }
  expect(page).not.toMatch(/NaN|Infinity|undefined|<script|<img|<b>/);
});
