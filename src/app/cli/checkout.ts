import { rmSync } from "node:fs";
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
import { makeTempFolder } from "../../state-file.ts";

const READ_REMOTE_MS = 10_000;

/** The working tree as it stands, uncommitted files included. */
export interface Checkout {
  repo: Repository;
  commit: string;
  tree: string;
  files: TreeFiles;
}

/** Opens the current checkout for `use`, and removes its temporary files afterwards. */
export async function withCheckout<T>(use: (checkout: Checkout) => Promise<T>): Promise<T> {
  const stateDir = makeTempFolder();
  try {
    const repo = await openRepository(process.cwd(), stateDir);
    const { commit, tree } = await snapshotWorkingTree(repo, (path) => isSecretFile(repo.root, path));
    return await use({ repo, commit, tree, files: await filesOf(repo, tree) });
  } finally {
    rmSync(stateDir, { recursive: true, force: true });
  }
}

export function forgeToken(): string | undefined {
  return process.env.GITHUB_TOKEN || process.env.GH_TOKEN;
}

export function forgeServer(): string {
  return process.env.GITHUB_SERVER_URL || "https://github.com";
}

/** `owner/name`. The token goes to no host but the forge's, whatever the remote says. */
export async function nameOnForge(repo: Repository): Promise<string | undefined> {
  if (process.env.GITHUB_REPOSITORY) return process.env.GITHUB_REPOSITORY;
  const server = forgeServer();
  const url = await runGit(["-C", repo.root, "config", "--get", "remote.origin.url"]).catch(() => "");
  const [, host, name] =
    /^(?:[\w+]+:\/\/)?(?:[^@/]*@)?([^:/]+)(?::\d+(?=\/.+\/))?[:/]([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(
      url.toString().trim(),
    ) ?? [];
  return URL.canParse(server) && host?.toLowerCase() === new URL(server).hostname ? name : undefined;
}

/** Reads other repositories' workflows with the user's token. Without one, the command line contacts no forge. */
export function remoteReader(): Origin["readRemote"] {
  const token = forgeToken();
  if (!token) return undefined;
  return async (owner, repo, path, ref) =>
    (await connectTo(`${owner}/${repo}`, token, READ_REMOTE_MS)).readFile(owner, repo, path, ref);
}

/** Its requests end after `ms` in all. Octokit is loaded only here, because most commands contact no forge. */
export async function connectTo(name: string, token: string, ms: number, interrupt?: AbortSignal): Promise<Forge> {
  const signal = interrupt ? AbortSignal.any([interrupt, timeLimit(ms)]) : timeLimit(ms);
  const { connectForge } = await import("../../forge/connect.ts");
  const context = readContext({ ...process.env, GITHUB_REPOSITORY: name });
  return connectForge({ context, token, signal, deadline: Date.now() + ms });
}
