import { getInput } from "@actions/core";
import { SetupError } from "../../errors.ts";
import { REPORTING_JOBS } from "../../intake/trigger.ts";
import type { TaskInputs } from "../../intake/types.ts";
import { DEFAULT_POLICY_FILE } from "../../policy/defaults.ts";

/** An input that is empty, as a missing secret is, counts as not given. */
export interface Inputs extends TaskInputs {
  model: string;
  apiKey?: string;
  baseUrl?: string;
  headers?: string;
  githubToken: string;
  workingDirectory: string;
  timeout?: string;
  maxCost?: string;
  sandbox: "required" | "off";
  outputSchema?: string;
}

export function readInputs(): Inputs {
  return {
    model: getInput("model"),
    apiKey: optional("api_key"),
    baseUrl: optional("base_url"),
    headers: optional("headers"),
    prompt: optional("prompt"),
    issue: optional("issue"),
    job: optional("job"),
    githubToken: getInput("github_token"),
    policyFile: optional("policy_file") ?? DEFAULT_POLICY_FILE,
    baseBranch: optional("base_branch"),
    workingDirectory: optional("working_directory") ?? ".",
    deliver: choice("deliver", ["pr", "workspace", "none"]),
    timeout: optional("timeout"),
    maxCost: optional("max_cost"),
    sandbox: choice("sandbox", ["required", "off"]),
    outputSchema: optional("output_schema"),
    mode: choice("mode", ["run", "plan", ...REPORTING_JOBS]),
  };
}

function optional(name: string): string | undefined {
  return getInput(name) || undefined;
}

/** The first choice is the default. */
function choice<const T extends string>(name: string, choices: [T, ...T[]]): T {
  const given = optional(name) ?? choices[0];
  const found = choices.find((value) => value === given.toLowerCase());
  if (found) return found;
  const names = choices.map((value) => `"${value}"`);
  throw new SetupError(
    `The input "${name}" is ${JSON.stringify(given)}. Set it to ${names.slice(0, -1).join(", ")} or ${names.at(-1)}.`,
  );
}
