import { timeLimit } from "../../abort.ts";
import type { Origin } from "../../checks/types.ts";
import { runGit } from "../../git/command.ts";
import type { Repository } from "../../git/types.ts";

const ANSWER_MS = 10_000;

export function tokenIn(env: NodeJS.ProcessEnv): string | undefined {
  return env.GITHUB_TOKEN || env.GH_TOKEN;
}

export function serverIn(env: NodeJS.ProcessEnv): string {
  return env.GITHUB_SERVER_URL || "https://github.com";
}

/** `owner/name`. The token goes to no host but the forge's, whatever the remote says. */
export async function nameOnForge(repo: Repository, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  if (env.GITHUB_REPOSITORY) return env.GITHUB_REPOSITORY;
  const server = serverIn(env);
  const url = await runGit(["-C", repo.root, "config", "--get", "remote.origin.url"]).catch(() => "");
  const [, host, name] =
    /^(?:[\w+]+:\/\/)?(?:[^@/]*@)?([^:/]+)(?::\d+(?=\/.+\/))?[:/]([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(
      url.toString().trim(),
    ) ?? [];
  return URL.canParse(server) && host?.toLowerCase() === new URL(server).hostname ? name : undefined;
}

/** Reads other repositories' workflows with the user's token. Without one, the command line contacts no forge. */
export function remoteReader(env: NodeJS.ProcessEnv): Origin["readRemote"] {
  const token = tokenIn(env);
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
