import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decodePath } from "../paths.ts";
import { GitError } from "./command.ts";
import type { Remote } from "./remote.ts";
import { commitTree } from "./trees.ts";
import type { Repository } from "./types.ts";

export interface Merge {
  tree: string;
  /** Paths that could not be merged. Where both sides changed the same lines, `tree` holds conflict markers. */
  conflicts: string[];
}

const DEPTHS = [32, 256, 2048, Infinity];

/** The best common ancestor, with no more history fetched than it takes to be sure. Undefined when there is none. */
export async function mergeBase(
  remote: Remote,
  a: string,
  b: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  await remote.fetch([a, b], signal);
  if (a === b) return a;
  for (const depth of DEPTHS) {
    const base = await localMergeBase(remote.repo, a, b);
    if (await isHistoryComplete(remote.repo, [a, b], base)) return base;
    await remote.deepen([a, b], depth, signal);
  }
  return localMergeBase(remote.repo, a, b);
}

/** Merges two commits whose common history is here. Conflict markers name the sides `this-branch` and `target-branch`. */
export async function mergeCommits(repo: Repository, ours: string, theirs: string): Promise<Merge> {
  // Git labels the markers with the names that it was given.
  await repo.git(["update-ref", "--stdin"], {
    input: `update refs/this-branch ${ours}\nupdate refs/target-branch ${theirs}\n`,
  });
  return mergeTree(repo, "this-branch", "target-branch");
}

/** Applies the difference between the trees `from` and `to` on the tree `onto`. It needs no history. */
export async function reapply(
  repo: Repository,
  { from, to, onto }: Record<"from" | "to" | "onto", string>,
): Promise<Merge> {
  // Before version 2.40, merge-tree takes its base only from history.
  const base = await commitTree(repo, `${from}^{tree}`, [], "base");
  const side = (tree: string): Promise<string> => commitTree(repo, `${tree}^{tree}`, [base], "side");
  return mergeTree(repo, ...(await Promise.all([side(onto), side(to)])));
}

async function mergeTree(repo: Repository, ours: string, theirs: string): Promise<Merge> {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
  const listing = await repo.git(args).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    if (error.exitCode === 1 && error.stdout.length > 0) return decodePath(error.stdout);
    throw error.message.includes("usage:") ? new Error("Merging needs git 2.38 or newer on the runner.") : error;
  });
  const [tree = "", ...conflicts] = listing.split("\0").filter(Boolean);
  return { tree, conflicts };
}

function localMergeBase(repo: Repository, a: string, b: string): Promise<string | undefined> {
  return repo.git(["merge-base", a, b]).catch((error: unknown) => {
    if (error instanceof GitError && error.exitCode === 1) return undefined;
    throw error;
  });
}

/** If a shallow boundary lies between a tip and the base, the unfetched history may hold a nearer base. */
async function isHistoryComplete(repo: Repository, tips: string[], base: string | undefined): Promise<boolean> {
  const file = join(repo.gitDir, "shallow");
  if (!existsSync(file) || (base !== undefined && tips.includes(base))) return true;
  const cuts = new Set(readFileSync(file, "utf8").split("\n"));
  const between = await repo.git(["rev-list", ...tips, ...(base === undefined ? [] : [`^${base}`])]);
  return !between.split("\n").some((commit) => cuts.has(commit));
}
