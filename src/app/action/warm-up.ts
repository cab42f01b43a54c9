import type { Repository } from "../../git/types.ts";
import { withOverrides } from "../../policy/overrides.ts";
import type { Policy } from "../../policy/types.ts";
import { folderInside } from "../../run/settings.ts";
import { workspaceSettings } from "../../run/settings.ts";
import type { Workspaces } from "../../sandbox/types.ts";
import { createWorkspaces } from "../../sandbox/workspaces.ts";
import type { Inputs } from "./inputs.ts";

export function workingDirectoryOf(repo: Repository, inputs: Inputs): string {
  return folderInside(repo.root, inputs.workingDirectory, 'The input "working_directory"');
}

/** Starts the sandbox while the task is still being read. It runs nothing of the repository's until there is work. */
export function warmUp(repo: Repository, written: Policy, inputs: Inputs): Workspaces | undefined {
  if (inputs.sandbox === "off") return undefined;
  try {
    const policy = withOverrides(written, inputs);
    const workingDirectory = workingDirectoryOf(repo, inputs);
    return createWorkspaces(repo, workspaceSettings({ policy, sandbox: inputs.sandbox, workingDirectory }));
  } catch {
    // The same fault is met again, and reported, once it is known who asked.
    return undefined;
  }
}
