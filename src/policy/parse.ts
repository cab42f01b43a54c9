import type { core } from "zod/mini";
import { SetupError } from "../errors.ts";
import { isRecord } from "../json.ts";
import { defaultPolicy } from "./defaults.ts";
import { readDocument } from "./document.ts";
import { describeValue } from "./fields.ts";
import { overlay } from "./overrides.ts";
import { policySchema } from "./schema.ts";
import { quote, suggest } from "./suggest.ts";
import type { Policy } from "./types.ts";

const MAX_PROBLEMS = 10;

/** Throws a SetupError with a line for each problem: the file, the line, what was found and the fix. */
export function parsePolicy(text: string | undefined, file: string): Policy {
  if (!text) return defaultPolicy(file);
  const { value = {}, lineOf } = readDocument(text, file);
  if (isRecord(value) && "on" in value && "jobs" in value) {
    throw new SetupError(`${file}:${lineOf(["on"])}: this is a workflow, not a policy. Move it to .github/workflows/.`);
  }
  const result = policySchema().safeParse(value, { reportInput: true });
  if (result.success) return overlay(defaultPolicy(file), result.data);
  const problems = result.error.issues
    .flatMap((issue): core.$ZodIssue[] =>
      issue.code === "unrecognized_keys" ? issue.keys.map((name) => ({ ...issue, keys: [name] })) : [issue],
    )
    .slice(0, MAX_PROBLEMS)
    .map(describeIssue)
    .map(({ path, message }) => ({ line: lineOf(path), message }))
    .sort((a, b) => a.line - b.line);
  throw new SetupError(problems.map(({ line, message }) => `${file}:${line}: ${message}`).join("\n"));
}

function describeIssue(issue: core.$ZodIssue): { path: PropertyKey[]; message: string } {
  const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0] ?? ""] : issue.path;
  const name = path.length === 0 ? "the policy" : quote(path.filter((step) => typeof step === "string").join("."));
  const subject = typeof path.at(-1) === "number" ? `an item of ${name}` : name;
  switch (issue.code) {
    case "unrecognized_keys":
      return { path, message: `unknown key ${name}. ${suggestKey(String(path.at(-1)), issue.message.split(" "))}` };
    case "invalid_key":
      return { path, message: `unknown key ${name}. ${issue.issues[0]?.message}` };
    case "invalid_type":
      return { path, message: `${subject} ${describeMismatch(issue.expected, issue.input)}` };
    default:
      return { path, message: `${subject} ${issue.message}` };
  }
}

/** A key that lost its indentation is spelled right, and only in the wrong place. */
function suggestKey(found: string, choices: string[]): string {
  const homes = Object.entries(defaultPolicy(""))
    .filter(([name, keys]) => choices.includes(name) && typeof keys === "object" && Object.keys(keys).includes(found))
    .map(([name]) => `"${name}"`);
  return homes.length > 0 ? `It belongs under ${homes.join(" or ")}: indent it there.` : suggest(found, choices);
}

function describeMismatch(expected: string, input: unknown): string {
  const found = describeValue(input);
  if (input === undefined) return "needs a value.";
  if (expected === "array") return `must be a list, but is ${found}. Write it as [a, b].`;
  if (expected !== "string")
    return `must be a mapping, but is ${found}. Write "key: value" lines, indented with spaces.`;
  return `must be text, but is ${found}.${Array.isArray(input) ? "" : ' Put quotes around a value that holds ": ".'}`;
}
