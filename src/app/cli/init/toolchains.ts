import { runsTests } from "../../../checks/job.ts";
import type { Folder } from "../../../checks/manifests.ts";
import type { CheckPlan } from "../../../checks/types.ts";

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
