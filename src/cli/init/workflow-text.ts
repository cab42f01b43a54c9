import { stringify } from "yaml";
import type { Policy } from "../../policy/types.ts";
import type { Step, Toolchain } from "./toolchains.ts";

export interface WorkflowPlan {
  /** `owner/name@ref`. */
  action: string;
  model: string;
  /** The repository secret that holds the key. Absent for a provider that takes none. */
  secret?: string;
  /** The repository variable that holds the address, for a provider with no public one. */
  urlVariable?: string;
  trigger: Policy["trigger"];
  workingDirectory: string;
  toolchains: Toolchain[];
}

export function workflowText(plan: WorkflowPlan): string {
  const { action, model, secret, urlVariable, trigger, workingDirectory, toolchains } = plan;
  const [label, phrase] = [trigger.label, trigger.phrase].map((text) => `'${text.replaceAll("'", "''")}'`);
  const inFolder = workingDirectory === "." ? "" : `\n        working-directory: ${scalar(workingDirectory)}`;
  const inputs = {
    model,
    ...(secret && { api_key: `\${{ secrets.${secret} }}` }),
    ...(urlVariable && { base_url: `\${{ vars.${urlVariable} }}` }),
    prompt: "${{ inputs.prompt }}",
    ...(inFolder && { working_directory: workingDirectory }),
  };
  const steps = [
    stepText({ uses: "actions/checkout@v7", with: { "persist-credentials": false } }),
    ...toolchains.flatMap((toolchain) => [
      ...toolchain.steps.map(stepText),
      ...toolchain.install.map((run) => stepText({ run }) + inFolder),
    ]),
    stepText({ uses: action, with: inputs }),
  ];
  return `# Label an issue ${label}, begin a comment or review with ${phrase}, or run this workflow with a task.
name: errand

on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]
  workflow_dispatch:
    inputs:
      prompt:
        description: The task
        required: true

permissions: {}

jobs:
  errand:
    name: errand
    # This only saves starting a runner: errand itself checks who is asking.
    if: >-
      github.event_name == 'workflow_dispatch' ||
      github.event.label.name == ${label} ||
      startsWith(github.event.comment.body, ${phrase}) ||
      startsWith(github.event.review.body, ${phrase})
    concurrency:
      group: errand-\${{ github.event.issue.number || github.event.pull_request.number || github.run_id }}
    runs-on: ubuntu-latest
    permissions:
      contents: write # push the branch
      issues: write # comment, and take the label off
      pull-requests: write # open the pull request
    steps:
${steps.join("\n")}
`;
}

function stepText(step: Step): string {
  if ("run" in step) return `      - run: ${scalar(step.run)}`;
  const inputs = Object.entries(step.with).map(
    ([name, value]) =>
      `          ${name}: ${scalar(value)}${name === "api_key" ? " # zizmor: ignore[secrets-outside-env]" : ""}`,
  );
  const note = /@[\da-f]{40}$/.test(step.uses) ? "" : " # zizmor: ignore[unpinned-uses]";
  return [`      - uses: ${scalar(step.uses)}${note}`, "        with:", ...inputs].join("\n");
}

/** A value as one line of YAML, quoted where it has to be. */
export function scalar(value: string | boolean): string {
  return stringify(value, { lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true }).trimEnd();
}
