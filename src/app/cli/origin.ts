import { timeLimit } from "../../abort.ts";
import type { Origin } from "../../checks/types.ts";

const ANSWER_MS = 10_000;

/** Reads other repositories' workflows with the user's token. Without one, the command line contacts no forge. */
export function remoteReader(env: NodeJS.ProcessEnv): Origin["readRemote"] {
  const token = env.GITHUB_TOKEN || env.GH_TOKEN;
  if (!token) return undefined;
  return async (owner, repo, path, ref) => {
    const [{ connectForge }, { readContext }] = await Promise.all([
      import("../../forge/connect.ts"),
      import("../../forge/context.ts"),
    ]);
    const context = readContext({ ...env, GITHUB_REPOSITORY: `${owner}/${repo}` });
    return connectForge({ context, token, signal: timeLimit(ANSWER_MS), deadline: Date.now() + ANSWER_MS }).readFile(
      owner,
      repo,
      path,
      ref,
    );
  };
}
