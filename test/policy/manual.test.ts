import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { referenceFiles } from "../../scripts/reference.ts";
import { BUILT_IN_DENIALS, judgeCommand } from "../../src/policy/commands.ts";
import { parsePolicy } from "../../src/policy/parse.ts";
import { protectedBy } from "../../src/policy/paths.ts";
import { ROOT } from "../support/needs.ts";

const manual = readFileSync(join(ROOT, "docs/policy.md"), "utf8");
const schema = JSON.parse(readFileSync(join(ROOT, "errand.schema.json"), "utf8"));
const fitsSchema = new Ajv({ allowUnionTypes: true }).compile(schema);
const read = (text) => parsePolicy(text, ".github/errand.yml");
const codeIn = (text) => Array.from(text.matchAll(/`([^`\n]+)`/g), ([, code]) => code);
const between = (start, end) => manual.slice(manual.indexOf(start), manual.indexOf(end, manual.indexOf(start)));

test("the JSON Schema and the manual's tables match the code (npm run reference writes them)", () => {
  for (const { text, wanted } of referenceFiles()) expect(text).toBe(wanted);
});

test("each example is a valid policy that fits the schema, and decides as the table below it says", () => {
  let rows = 0;
  let policy;
  for (const [, example, line, decision] of manual.matchAll(
    /```yaml\n([^`]+)```|^\| `(.+?)` \| (allow|ask|deny) \|/gm,
  )) {
    if (example?.startsWith("#")) read(example);
    else if (example) {
      policy = read(example);
      expect(fitsSchema(parse(example)), example).toBe(true);
    } else {
      rows++;
      expect(judgeCommand(policy, line.replaceAll("\\|", "|")).decision, line).toBe(decision);
    }
  }
  expect(rows).toBe(12);
  expect(() => read("limits:\n  timout: 5m")).toThrow(/```text\n(.*)/.exec(manual)[1]);
});

test.each([
  ["Duration", (value) => `limits: { timeout: "${value}" }`],
  ["Count", (value) => `limits: { tokens: "${value}" }`],
  ["Dollars", (value) => `limits: { cost: "${value}" }`],
  ["Switch", (value) => `pull_request: { sign: "${value}" }`],
])("each %s that the manual shows is read", (kind, policyWith) => {
  const values = codeIn(between(`| ${kind} |`, "\n"));
  expect(values.length).toBeGreaterThan(1);
  for (const value of values) expect(() => read(policyWith(value))).not.toThrow();
});

test("the manual lists the built-in denials, and paths that are protected", () => {
  expect(codeIn(between("### Always denied", "### Asking"))).toEqual(Object.values(BUILT_IN_DENIALS).flat());
  const paths = codeIn(between("| Workflows and actions", "\n\n")).filter((code) => code !== "policy_file");
  expect(paths.filter((path) => !protectedBy(read(""))(path))).toEqual([]);
});

test("the schema's defaults are the policy's, apart from the cost, which they would make explicit", () => {
  const written = { trigger: {}, commands: {}, files: {}, network: {}, limits: {}, pull_request: {} };
  new Ajv({ allowUnionTypes: true, useDefaults: true }).validate(schema, written);
  expect(written.limits.timeout).toBe("30m");
  expect(read(JSON.stringify(written))).toEqual(read("limits: { cost: 5 }"));
});

test.each(["limit: {}", "commands: { default: maybe }", "limits: { timeout: 30 }", "jobs: { a: {} }", "env: { A: b }"])(
  "the schema objects to %j too",
  (text) => expect(fitsSchema(parse(text))).toBe(false),
);
