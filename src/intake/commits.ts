import type { Repository } from "../git/types.ts";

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
export async function beforeOwnCommits(repo: Repository, tip: string, base: string): Promise<string> {
  const options = ["--first-parent", "--grep=^Errand-Conclusion: ", "--format=%P"];
  const parents = await repo.git(["log", ...options, tip, `^${base}`, "--"]);
  return parents.split("\n").at(-1)?.split(" ")[0] || tip;
}

/** Whether these commits may be overwritten. Other workflows commit as the same bot, but not with errand's trailer. */
export async function areReplaceable(repo: Repository, revisions: string[]): Promise<boolean> {
  const unmarked = await repo.git(["rev-list", "--invert-grep", "--grep=^Errand-Conclusion: ", ...revisions, "--"]);
  return unmarked === "" && areOwnCommits(repo, revisions);
}
