import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parsePolicy } from "../../src/policy/parse.ts";
import { ROOT, lacks } from "../support/needs.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const files = readdirSync(join(ROOT, "examples"))
  .filter((name) => name.endsWith(".yml"))
  .map((name) => `examples/${name}`);

test.each(files)("%s uses only inputs and jobs that exist, and leaves no credential in the checkout", (file) => {
  const { inputs } = parse(read("action.yml"));
  const { jobs } = parsePolicy(read("examples/policies/jobs.yml"), "jobs.yml");
  const steps = Object.values(parse(read(file)).jobs).flatMap((job) => job.steps);
  const given = (action) => steps.filter(({ uses }) => uses?.startsWith(action)).map((step) => step.with);

  expect(given("OWNER/errand@")).not.toEqual([]);
  for (const { job, ...rest } of given("OWNER/errand@")) {
    expect(Object.keys(inputs)).toEqual(expect.arrayContaining(Object.keys(rest)));
    expect([undefined, "${{ matrix.job }}", ...Object.keys(jobs)]).toContain(job);
  }
  for (const checkout of given("actions/checkout@")) expect(checkout["persist-credentials"]).toBe(false);
});

test.skipIf(lacks("actionlint"))("the examples pass actionlint", async () => {
  expect(await execa("actionlint", files, { cwd: ROOT, reject: false })).toMatchObject({ stdout: "", exitCode: 0 });
});

test.skipIf(lacks("zizmor"))("the examples pass zizmor", async () => {
  const args = ["--offline", "--config=.github/zizmor.yml", "--format=json", ...files];
  expect(await execa("zizmor", args, { cwd: ROOT, reject: false })).toMatchObject({ stdout: "[]", exitCode: 0 });
});
