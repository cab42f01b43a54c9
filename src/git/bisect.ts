import type { Repository } from "./types.ts";

/** `skip`: the test does not load there, or fails in another way. */
export type Mark = "good" | "bad" | "skip";

/** What is known so far. */
export interface Bisection {
  /** The oldest commit that is known to be bad. */
  bad: string;
  /** The newest good commit before it. With nothing `between` them, it is the parent, and `bad` is the first bad commit. */
  good?: string;
  between: number;
  /** Without a good commit: whether `bad` is the first commit of all. */
  isRoot: boolean;
  tried: number;
  skipped: number;
}

export interface BisectOptions {
  repo: Repository;
  /** Brings in that many commits of history behind one. It is called only at the edge of a shallow clone. */
  deepen(commit: string, depth: number): Promise<void>;
  /** A rejection ends the search. */
  test(commit: string): Promise<Mark>;
  /** Called with each advance, so that a search that is stopped has said how far it got. */
  onProgress(found: Bisection): void;
}

/** Each step back goes this many times as far. Most regressions are recent, and recent commits are the likeliest to run. */
const STRIDE = 4;
/** A fetch costs about as much for one commit as for this many. */
const MIN_DEPTH = 300;
/** How often to look for a commit that runs among those that do not. */
const MAX_GUESSES = 8;

/**
 * Finds the commit where a test began to fail, given that it fails on `tip`. `git bisect` needs a good commit and the
 * whole history to begin with, and this needs neither. It follows first parents, and then the branch of a merge.
 */
export async function bisect(tip: string, options: BisectOptions): Promise<Bisection> {
  const marks = new Map<string, Mark>([[tip, "bad"]]);
  const counted = (found: Range): Bisection => ({
    ...found,
    tried: marks.size - 1,
    skipped: [...marks.values()].filter((mark) => mark === "skip").length,
  });
  const test = async (commit: string): Promise<Mark> => {
    const mark = marks.get(commit) ?? (await options.test(commit));
    marks.set(commit, mark);
    return mark;
  };

  let found = await searchLine(tip, { ...options, test }, marks, (range) => options.onProgress(counted(range)));
  while (isExact(found)) {
    const [, merged] = await parentCommits(options.repo, found.bad);
    if (!merged || (await test(merged)) !== "bad") break;
    // The merge commit is a valid result, so it is replaced only if the search inside its branch names one commit.
    const inner = await searchLine(merged, { ...options, test }, marks, () => {});
    if (!isExact(inner)) break;
    found = inner;
    options.onProgress(counted(found));
  }
  options.onProgress(counted(found));
  return counted(found);
}

export function isExact({ good, between }: Range): boolean {
  return good !== undefined && between === 0;
}

type Range = Omit<Bisection, "tried" | "skipped">;

/** Searches the first parents of a bad commit. Positions count back from it. */
async function searchLine(
  tip: string,
  { repo, deepen, test }: BisectOptions,
  marks: Map<string, Mark>,
  onProgress: (range: Range) => void,
): Promise<Range> {
  let line = [tip];
  let isWhole = false;
  const extendTo = async (length: number): Promise<void> => {
    const read = async (): Promise<void> => {
      line = (await repo.git(["rev-list", "--first-parent", `--max-count=${length}`, tip])).split("\n");
      isWhole = (await parentCommits(repo, line.at(-1) ?? tip)).length === 0;
    };
    await read();
    if (isWhole || line.length === length) return;
    await deepen(tip, Math.max(length, MIN_DEPTH));
    await read();
  };

  let [reach, guesses] = [1, 0];
  for (;;) {
    const tested = line.flatMap((commit, at) => (marks.has(commit) ? at : []));
    const isMarked = (mark: Mark) => (at: number) => marks.get(line[at] ?? "") === mark;
    const good = tested.find(isMarked("good"));
    const bad = tested.filter((at) => at < (good ?? Infinity)).findLast(isMarked("bad")) ?? 0;
    const range = {
      bad: line[bad] ?? tip,
      good: good === undefined ? undefined : line[good],
      between: good === undefined ? 0 : good - bad - 1,
      isRoot: isWhole && bad === line.length - 1,
    };
    onProgress(range);

    let next: number | undefined;
    if (good === undefined && reach < Infinity) {
      await extendTo(reach + 1);
      next = line.length - 1;
      reach = next < reach ? Infinity : reach * STRIDE;
    } else {
      const known = tested.filter((at) => at >= bad && at <= (good ?? Infinity));
      const gaps = known
        .slice(1)
        .map((to, index) => ({ from: known[index] ?? bad, to }))
        .filter(({ from, to }) => to - from > 1)
        .toSorted((a, b) => b.to - b.from - (a.to - a.from));
      const gap = gaps.find(({ from, to }) => from === bad || to === good) ?? (guesses++ < MAX_GUESSES && gaps[0]);
      if (!gap) return range;
      next = Math.floor((gap.from + gap.to) / 2);
    }
    await test(line[next] ?? tip);
  }
}

/** Read from the object, because at the edge of a shallow clone git's other commands show no parents. */
async function parentCommits(repo: Repository, commit: string): Promise<string[]> {
  const [headers = ""] = (await repo.git(["cat-file", "commit", commit])).split("\n\n");
  return headers.match(/(?<=^parent )\w+$/gm) ?? [];
}
