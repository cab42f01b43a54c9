import { runGit } from "./command.ts";
import type { Repository } from "./types.ts";

/** The default branch as far as the checkout tells: the remote's, or else `main` or `master`, or else the one checked out. */
export async function defaultBranchOf(repo: Repository): Promise<string | undefined> {
  const refs = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"];
  const format = "--format=%(if)%(symref)%(then)%(symref:lstrip=3)%(else)%(refname:lstrip=2)%(end)";
  const name = await runGit(["for-each-ref", "--sort=-symref", "--count=1", format, ...refs], { cwd: repo.root });
  return name.toString().trim() || repo.branch;
}
