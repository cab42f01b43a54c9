import { createWorkspaces } from "../../src/sandbox/workspaces.ts";

/** Lends a sandboxed workspace that holds `tree`, and can reach only the given folders and loopback ports. */
export async function inSandbox(repo, tree: string, { expose = [], services = [] }, use) {
  const settings = { workingDirectory: ".", hide: [], expose, env: [], network: { allow: [], services } };
  const workspaces = createWorkspaces(repo, { ...settings, sandbox: "required" });
  try {
    return await use(await workspaces.open({ commit: repo.head, tree, purpose: "scratch" }));
  } finally {
    await workspaces.close();
  }
}
