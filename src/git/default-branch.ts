import { runGit } from "./command.ts";
import type { Repository } from "./types.ts";

const USUAL_NAMES = ["HEAD", "main", "master", "trunk"];
/** A remote's branch comes before the local one, which may hold commits that nobody has merged. */
const PLACES = ["refs/remotes/origin", "refs/remotes/upstream", "refs/heads"];

/** The default branch as far as the checkout tells, or else the one that is checked out. */
export async function defaultBranchOf(repo: Repository): Promise<string | undefined> {
  return (await findDefaultBranch(repo))?.name ?? repo.branch;
}

/** The newest commit of the default branch that the checkout's HEAD builds on. */
export async function findDefaultCommit(repo: Repository): Promise<string | undefined> {
  const { tip } = (await findDefaultBranch(repo)) ?? {};
  // In a shallow clone the two may share no commit.
  return tip && repo.head && tip !== repo.head ? git(repo, "merge-base", tip, repo.head).catch(() => tip) : tip;
}

/** The remote's default, or else a branch with a usual name, or else the only branch of a repository with no remote. */
async function findDefaultBranch(repo: Repository): Promise<{ name: string; tip: string } | undefined> {
  const lines = await git(repo, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", ...PLACES);
  const branches = lines.split("\n").map((line) => {
    const [ref = "", tip = "", target] = line.split(" ");
    return { ref, tip, name: (target || ref).replace(/^refs\/(heads|remotes\/\w+)\//, "") };
  });
  const usual = PLACES.flatMap((place) => USUAL_NAMES.map((name) => `${place}/${name}`));
  const only = branches.length === 1 && lines.startsWith("refs/heads/") ? branches[0] : undefined;
  return usual.flatMap((wanted) => branches.filter(({ ref }) => ref === wanted))[0] ?? only;
}

async function git({ root }: Repository, ...args: string[]): Promise<string> {
  return (await runGit(["-c", "safe.directory=*", ...args], { cwd: root })).toString().trim();
}
