import type { WorkspaceSettings } from "../sandbox/types.ts";
import type { RunSetup } from "./types.ts";

export function workspaceSettings(setup: Pick<RunSetup, "policy" | "sandbox" | "workingDirectory">): WorkspaceSettings {
  const { policy, sandbox, workingDirectory } = setup;
  const { files, env, network } = policy;
  return { sandbox, workingDirectory, hide: files.hide, expose: files.expose, env, network };
}
