import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { timeLimit } from "../../abort.ts";
import type { Origin } from "../../checks/types.ts";
import { readContext } from "../../forge/context.ts";
import type { Forge } from "../../forge/forge.ts";
import { runGit } from "../../git/command.ts";
import { openRepository } from "../../git/repository.ts";
import { filesOf } from "../../git/trees.ts";
import type { Repository, TreeFiles } from "../../git/types.ts";
import { snapshotWorkingTree } from "../../git/working-tree.ts";
import { isSecretFile } from "../../sandbox/credentials.ts";

/** The working tree as it stands, uncommitted files included. */
export interface Checkout {
  repo: Repository;
  commit: string;
  tree: string;
  files: TreeFiles;
}

/** Opens the checkout that holds `cwd` for `use`, and removes its temporary files afterwards. */
export async function withCheckout<T>(cwd: string, use: (checkout: Checkout) => Promise<T>): Promise<T> {
  const stateDir = realpathSync(mkdtempSync(join(tmpdir(), "errand-")));
  try {
    const repo = await openRepository(cwd, stateDir);
    const { commit, tree } = await snapshotWorkingTree(repo, (path) => isSecretFile(repo.root, path));
    return await use({ repo, commit, tree, files: await filesOf(repo, tree) });
  } finally {
    rmSync(stateDir, { recursive: true, force: true });
  }
}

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
  return async (owner, repo, path, ref) =>
    (await connectTo(`${owner}/${repo}`, token, env, timeLimit(ANSWER_MS), ANSWER_MS)).readFile(owner, repo, path, ref);
}

/** Octokit is loaded only here, because most commands contact no forge. `signal` must abort within `ms`. */
export async function connectTo(
  name: string,
  token: string,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
  ms: number,
): Promise<Forge> {
  const { connectForge } = await import("../../forge/connect.ts");
  return connectForge({
    context: readContext({ ...env, GITHUB_REPOSITORY: name }),
    token,
    signal,
    deadline: Date.now() + ms,
  });
}
