import type { GitHubClient } from "../forge/types.ts";
import type { Pull } from "./payload.ts";

const PULLS = "GET /repos/{owner}/{repo}/pulls";

/** The pull requests from one of this repository's branches, newest first. */
export async function pullsFrom(client: GitHubClient, branch: string, state: "open" | "all"): Promise<Pull[]> {
  const pulls = await client.list<Pull>(PULLS, { state, head: `${client.repo.owner}:${branch}` });
  // Gitea ignores `head`.
  return pulls.filter((pull) => !isFromFork(pull) && branchOf(pull) === branch).toSorted((a, b) => b.number - a.number);
}

export async function branchesUnderReview(client: GitHubClient): Promise<Map<string, number>> {
  const pulls = await client.list<Pull>(PULLS, { state: "open" });
  return new Map(pulls.filter((pull) => !isFromFork(pull)).map((pull) => [branchOf(pull), pull.number]));
}

export function isFromFork({ head, base }: Pull): boolean {
  return !head.repo || head.repo.id !== base.repo?.id;
}

function branchOf({ head }: Pull): string {
  return head.ref.startsWith("refs/pull/") ? (head.label ?? head.ref) : head.ref;
}
