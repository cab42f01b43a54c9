import { expect, test } from "vitest";
import { planWork } from "../../src/intake/plan.ts";
import { resultFor } from "../../src/intake/skip.ts";
import { BOT } from "../support/fake-github.ts";
import { POLICY, forge, intakeOf } from "./forge.ts";

const JOBS = { [POLICY]: "jobs:\n  lint: { prompt: Lint. }\n  deps: { prompt: Update. }" };

async function planned(github, budget, event = github.events.scheduled()) {
  return planWork(await intakeOf(github, event), () => budget).catch((error) => {
    const { conclusion, reason } = resultFor(error);
    return { kind: conclusion, reason, origin: {} };
  });
}

test("a plan lists labelled issues and free jobs, shares the budget, and says what it passed over", async () => {
  const github = await forge(JOBS);
  github.addIssue({ labels: ["Errand"] });
  github.addIssue({ labels: ["bug"] });
  github.addIssue({ labels: ["errand"], state: "closed" });
  github.editIssue(github.addIssue({ labels: ["errand"], author: "stranger" }).number, { body: "Sly" });
  github.editIssue(github.addIssue({ labels: ["errand"], author: "colleague" }).number, { body: "Clearer" });
  github.addLabel(github.addIssue({ author: "stranger" }).number, "errand", "stranger");
  github.push("errand/job-deps", { "b.txt": "" });
  github.addPull({ head: "errand/job-deps", author: BOT, labels: ["errand"] });

  expect(await planned(github, 10)).toEqual({
    include: [
      { issue: 1, max_cost: 3.3333 },
      { issue: 5, max_cost: 3.3333 },
      { job: "lint", max_cost: 3.3333 },
    ],
    notices: [
      'The job "deps" waits while its pull request, #7, is open.',
      expect.stringContaining("#4 was edited after it was labelled"),
      '#6 was not labelled "errand" by a writer.',
    ],
  });
});

test("500 issues by 500 people fill the matrix to 256, oldest first, in a dozen calls", async () => {
  const github = await forge(JOBS);
  for (let n = 1; n <= 500; n++) github.addIssue({ labels: ["errand"], author: `stranger${n}` });
  for (let n = 1; n <= 10; n++) github.editIssue(n, { body: "Sly" });
  const { include, notices } = await planned(github, 100);

  expect(include).toHaveLength(256);
  expect([include[0].issue, include[253].issue, include[255].job]).toEqual([11, 264, "deps"]);
  expect(include.reduce((sum, { max_cost }) => sum + max_cost, 0)).toBeCloseTo(99.99, 1);
  expect(include[0].max_cost * 256).toBeLessThanOrEqual(100);
  expect(notices.at(-1)).toBe("236 more wait for the next plan, because a matrix holds 256.");
  expect(github.calls.length).toBeLessThanOrEqual(12);
});

test("with nothing waiting the plan is empty, and a stranger gets none", async () => {
  const github = await forge();
  expect(await planned(github, 5)).toEqual({ include: [], notices: [] });
  expect(await planned(github, 5, github.events.dispatched({ by: "stranger" }))).toMatchObject({ kind: "skipped" });
});
