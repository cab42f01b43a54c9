import { messageOf, SetupError } from "../errors.ts";
import { hasMarker } from "../forge/marker.ts";
import type { Pull } from "../forge/objects.ts";
import { type Merge, mergeBase, mergeCommits } from "../git/merge.ts";
import { commitTree, startAt } from "../git/trees.ts";
import type { Repository } from "../git/types.ts";
import { snapshotWorkingTree } from "../git/working-tree.ts";
import { judgeWrite } from "../policy/paths.ts";
import type { Start } from "../run/types.ts";
import type { RepositoryState } from "./repository.ts";
import { Skip } from "./skip.ts";
import type { IntakeContext, IntakeOptions, StartingPoint } from "./types.ts";

export interface BranchChoice {
  branch: string;
  /** The branch's open pull request. */
  open?: Pull;
  /** Set when the work itself says what it is for. Else it is the open pull request's, or the base branch. */
  target?: string;
  /** Whatever the branch holds now is finished work, and this run begins anew. */
  afresh?: boolean;
  /** The request names no issue or pull request, so the checkout is the code that it means. */
  ofCheckout?: boolean;
}

/** Finds where the work begins, fetching no more than that takes. */
export async function findStart(context: IntakeContext, choice: BranchChoice): Promise<StartingPoint> {
  const { forge, remote, inputs, repository } = context;
  const { repo } = remote;
  const { branch, open } = choice;
  const notices: string[] = [];
  const target = open?.base.ref ?? choice.target ?? baseBranch(context, branch, notices);
  const tip = repository.branches.get(branch);
  const from = { branch, target, tip, notices };

  if (inputs.deliver === "workspace" || (inputs.deliver === "none" && choice.ofCheckout)) {
    const { commit, tree } = await snapshotWorkingTree(repo, () => true);
    const isElsewhere = open && repo.head !== tip && !forge.context.ref.startsWith("refs/pull/");
    const warning = `The checkout is not #${open?.number}'s branch, ${branch}. The work began from the checkout.`;
    return { ...from, start: { commit, tree, base: commit }, notices: isElsewhere ? [warning] : [] };
  }

  if (inputs.deliver === "pr") refuseUnusableBranch(repository, branch);
  const targetTip = repository.branches.get(target);
  if (!targetTip) throw new SetupError(`The branch ${target}, which the work is meant for, no longer exists.`);
  if (open && !tip) throw new Skip(`The branch of #${open.number}, ${branch}, no longer exists.`, { answer: true });

  const at = async (commit: string, base: string): Promise<Start> => {
    await remote.fetch([commit, base], forge.signal);
    return { ...(await startAt(repo, commit)), base };
  };
  if (!tip) return { ...from, start: await at(targetTip, targetTip) };

  const base = await mergeBase(remote, tip, targetTip, forge.signal);
  if (base === tip && !open) return { ...from, start: await at(targetTip, targetTip) };
  if (!base) throw new SetupError(`${branch} and ${target} have no commit in common. Delete or rename ${branch}.`);

  if (choice.afresh) {
    const start = await at(targetTip, targetTip);
    if (await areReplaceable(repo, [tip, `^${base}`])) return { ...from, start };
    // A person's commits are never overwritten: they stay in the history, behind a commit with the target's files.
    const commit = await commitTree(repo, start.tree, [tip, targetTip], `Begin again from ${target}\n`);
    return { ...from, start: { ...start, commit } };
  }

  const merge = base === targetTip || base === tip ? undefined : await conflictToResolve(context, from, tip, targetTip);
  if (!merge) {
    const start = await at(tip, base);
    const before = open && !hasMarker(open.body) ? await beforeOwnCommits(repo, tip, base) : undefined;
    return { ...from, start: { ...start, before } };
  }
  // Once merged, the branch leaves its target at the target's tip.
  const merging = { commit: targetTip, conflicts: merge.conflicts };
  return { ...from, start: { commit: tip, tree: merge.tree, base: targetTip, merging } };
}

/** The merge with the target, when it has conflicts and the model may resolve them all. */
async function conflictToResolve(
  { remote, repository: { policy } }: IntakeContext,
  { target, notices }: Omit<StartingPoint, "start">,
  tip: string,
  targetTip: string,
): Promise<Merge | undefined> {
  const merge = await mergeCommits(remote.repo, tip, targetTip).catch((error: unknown) => {
    notices.push(`Whether ${target} conflicts with this branch could not be found out: ${messageOf(error)}`);
  });
  if (!merge || merge.conflicts.length === 0) return undefined;
  const barred = merge.conflicts.find((path) => judgeWrite(policy, path).decision !== "allow");
  if (barred === undefined) return merge;
  notices.push(`${target} conflicts with this branch in ${barred}, which errand may not change. Merge it by hand.`);
  return undefined;
}

export async function requirePushRight({ forge, remote }: IntakeOptions): Promise<void> {
  try {
    await remote.checkPush(forge.signal);
  } catch (error) {
    if (!/\b40[134]\b|denied|Authentication failed|could not read Username/.test(messageOf(error))) throw error;
    throw new SetupError(
      `The "github_token" input may not push to this repository. Add "contents: write" to the job's permissions. (${messageOf(error)})`,
    );
  }
}

export function baseBranch(
  { forge, remote, inputs, repository }: IntakeContext,
  branch: string,
  notices: string[],
): string {
  const { branches, defaultBranch } = repository;
  if (inputs.baseBranch) {
    const named = inputs.baseBranch.replace(/^refs\/heads\//, "");
    if (branches.has(named) && named !== branch) return named;
    const fault = named === branch ? "where the work itself lands" : "which is not a branch of this repository";
    throw new SetupError(`The input "base_branch" names "${named}", ${fault}. The default branch is ${defaultBranch}.`);
  }
  const { head, branch: checkedOut } = remote.repo;
  const { ref, sha } = forge.context;
  const eventBranch = head === sha ? /^refs\/heads\/(.+)/.exec(ref)?.[1] : undefined;
  const meant = checkedOut ?? eventBranch;
  if (meant !== undefined && meant !== branch && branches.has(meant)) return meant;
  if (meant !== branch && head !== branches.get(defaultBranch)) {
    notices.push(
      `The checkout is not on a branch of this repository, so the work began from ${defaultBranch}. Set "base_branch" to choose another.`,
    );
  }
  return defaultBranch;
}

function refuseUnusableBranch({ branches, defaultBranch }: RepositoryState, branch: string): void {
  if (branch === defaultBranch) {
    throw new Skip(`The work would land on the default branch, ${branch}, and errand never pushes there.`, {
      answer: true,
    });
  }
  const clash = [...branches.keys()].find((other) => branch.startsWith(`${other}/`) || other.startsWith(`${branch}/`));
  if (clash)
    throw new SetupError(`Git cannot hold ${branch} beside the branch "${clash}". Rename or delete "${clash}".`);
}

/** The number before it differs on Enterprise Server. */
const BOT_ADDRESS = /^(\d+\+)?github-actions\[bot\]@/;

/**
 * Whether errand made every one of these commits, given as `git log` takes them. A person who amends or rebases one
 * becomes its committer. GitHub is the committer of those that it signs.
 */
export async function areOwnCommits(repo: Repository, revisions: string[]): Promise<boolean> {
  const log = await repo.git(["log", "--format=%ae %ce", ...revisions, "--"]);
  return log
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split(" "))
    .every(([author = "", by = ""]) => BOT_ADDRESS.test(author) && (by === author || by.startsWith("noreply@")));
}

/** The code before errand's work on a person's branch: the parent of its first commit there, or else the tip. */
async function beforeOwnCommits(repo: Repository, tip: string, base: string): Promise<string> {
  const options = ["--first-parent", "--grep=^Errand-Conclusion: ", "--format=%P"];
  const parents = await repo.git(["log", ...options, tip, `^${base}`, "--"]);
  return parents.split("\n").at(-1)?.split(" ")[0] || tip;
}

/** Whether these commits may be overwritten. Other workflows commit as the same bot, but not with errand's trailer. */
async function areReplaceable(repo: Repository, revisions: string[]): Promise<boolean> {
  const unmarked = await repo.git(["rev-list", "--invert-grep", "--grep=^Errand-Conclusion: ", ...revisions, "--"]);
  return unmarked === "" && areOwnCommits(repo, revisions);
}
