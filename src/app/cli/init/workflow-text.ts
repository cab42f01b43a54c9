import { stringify } from "yaml";
import { runsTests } from "../../../checks/job.ts";
import type { Folder } from "../../../checks/manifests.ts";
import type { CheckPlan } from "../../../checks/types.ts";
import type { Policy } from "../../../policy/types.ts";

export interface WorkflowPlan {
  /** `owner/name@ref`. */
  action: string;
  model: string;
  /** The repository secret that holds the key. Absent for a provider that takes none. */
  secret?: string;
  /** The repository variable that holds the address, for a provider with no public one. */
  urlVariable?: string;
  policy: Policy;
  workingDirectory: string;
  toolchains: Step[];
  isGitea: boolean;
}

const CHECKOUT_REF = "${{ github.event.pull_request && github.event.repository.default_branch || '' }}";
export const TOKEN_SECRET = "ERRAND_TOKEN";
const PERMISSIONS = `    permissions:
      contents: write # push the branch
      issues: write # comment, and take the label off
      pull-requests: write # open the pull request
      actions: read # read the logs of failing CI jobs
      checks: read # read what other services report on a pull request
      statuses: read # the same, for services that use commit statuses
`;
const GITEA_PERMISSIONS = `    permissions:
      contents: read # check out; errand itself uses ${TOKEN_SECRET}
`;
/** For the steps before errand. */
const INSTALL_MINUTES = 10;

export function workflowText(plan: WorkflowPlan): string {
  const { action, model, secret, urlVariable, policy, workingDirectory, toolchains, isGitea } = plan;
  const [label, phrase] = [policy.trigger.label, policy.trigger.phrase].map(
    (text) => `'${text.replaceAll("'", "''")}'`,
  );
  const inputs = {
    model,
    ...(secret && { api_key: `\${{ secrets.${secret} }}` }),
    ...(urlVariable && { base_url: `\${{ vars.${urlVariable} }}` }),
    ...(isGitea && { github_token: `\${{ secrets.${TOKEN_SECRET} }}` }),
    prompt: "${{ inputs.prompt }}",
    ...(workingDirectory !== "." && { working_directory: workingDirectory }),
  };
  const steps = [
    "      # A review gets the default branch too, since errand fetches the pull request itself.",
    stepText({ uses: "actions/checkout@v7", with: { ref: CHECKOUT_REF, "persist-credentials": false } }),
    ...toolchains.map(stepText),
    stepText({ uses: action, with: inputs }),
  ];
  // Gitea names the label and a review's text in other fields, so there errand alone decides.
  const condition = `    # This only saves starting a runner: errand itself checks who is asking.
    if: >-
      github.event_name == 'workflow_dispatch' ||
      github.event.label.name == ${label} ||
      (contains(github.event.review.body || github.event.comment.body, ${phrase}) &&
      (github.event.issue || github.event.pull_request.head.repo.full_name == github.repository))
`;
  return `# Label an issue ${label}, begin a comment or review with ${phrase}, or run this workflow with a task.
name: errand

on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
${isGitea ? "" : "  pull_request_review_comment:\n    types: [created]\n"}  workflow_dispatch:
    inputs:
      prompt:
        description: The task
        required: true

permissions: {}

jobs:
  errand:
    name: errand
${isGitea ? "" : condition}    concurrency:
      group: errand-\${{ github.event.issue.number || github.event.pull_request.number || github.run_id }}
    runs-on: ubuntu-latest
    timeout-minutes: ${Math.ceil(policy.limits.timeout / 60_000) + INSTALL_MINUTES}
${isGitea ? GITEA_PERMISSIONS : PERMISSIONS}    steps:
${steps.join("\n")}
`;
}

function stepText(step: Step): string {
  const inputs = Object.entries(step.with).map(
    ([name, value]) =>
      `          ${name}: ${scalar(value)}${String(value).includes("secrets.") ? " # zizmor: ignore[secrets-outside-env]" : ""}`,
  );
  const note = /@[\da-f]{40}$/.test(step.uses) ? "" : " # zizmor: ignore[unpinned-uses]";
  return [`      - uses: ${scalar(step.uses)}${note}`, ...(inputs.length > 0 ? ["        with:", ...inputs] : [])].join(
    "\n",
  );
}

/** A value as one line of YAML, quoted where it has to be. */
function scalar(value: string | boolean): string {
  return stringify(value, { lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true }).trimEnd();
}

export interface Step {
  uses: string;
  with: Record<string, string | boolean>;
}

/** Automatic set-up provides package managers and dependencies, but not these. `files` name a version where CI does not. */
const INTERPRETERS: Record<string, Step & { files: string[] }> = {
  node: { uses: "actions/setup-node@v7", with: { "package-manager-cache": false }, files: [".nvmrc", ".node-version"] },
  python: { uses: "actions/setup-python@v7", with: {}, files: [".python-version"] },
  go: { uses: "actions/setup-go@v6", with: { cache: false }, files: ["go.mod"] },
  java: { uses: "actions/setup-java@v5", with: { distribution: "temurin" }, files: [".java-version"] },
  dotnet: { uses: "actions/setup-dotnet@v5", with: {}, files: [] },
  ruby: { uses: "ruby/setup-ruby@v1", with: {}, files: [] },
  php: { uses: "shivammathur/setup-php@v2", with: {}, files: [] },
  deno: { uses: "denoland/setup-deno@v2", with: {}, files: [".dvmrc"] },
};
/** Hosted runners have no usable version of these. Their actions choose one when they are given none. */
const NOT_ON_RUNNERS = ["ruby", "deno"];

/** A step for each interpreter whose version the repository names, preferably the one that its tests run on. */
export function toolchainSteps({ jobs }: CheckPlan, folder: Folder): Step[] {
  const ordered = jobs.toSorted((a, b) => Number(runsTests(b)) - Number(runsTests(a)));
  return Object.entries(INTERPRETERS).flatMap(([name, { uses, with: inputs, files }]) => {
    const versions = ordered.flatMap(({ toolchains }) => toolchains[name] ?? []);
    // Nothing that a workflow could take for an expression.
    const version = versions.find((text) => /^[\w.*/^~<>= -]+$/.test(text));
    const file = folder.nearest(...files);
    if (versions.length === 0 || !(version || file || NOT_ON_RUNNERS.includes(name))) return [];
    const choice = version ? { [`${name}-version`]: version } : file ? { [`${name}-version-file`]: file } : {};
    return [{ uses, with: { ...choice, ...inputs } }];
  });
}
