import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { joinNul, splitNul } from "../../git/bytes.ts";
import { runGit } from "../../git/command.ts";
import { statusArgs } from "../../git/status.ts";
import type { Repository } from "../../git/types.ts";
import { loadState, saveState } from "../../state-file.ts";
import type { WorkspaceSettings } from "../types.ts";
import { type Borrowed, borrow, findNested } from "./borrowed.ts";
import { type Concealed, findConcealed } from "./concealed.ts";
import { type Conventions, conventionsOf } from "./conventions.ts";

/** The checkout as the job prepared it. Paths are relative to its root, and a folder's name ends in a slash. */
export interface Survey extends Concealed, Conventions {
  at: number;
  head?: { commit: string; tree: string };
  /** Tracked files that differ from HEAD. */
  dirty: string[];
  /** Tracked files that differ from HEAD, and that the job marked `--skip-worktree` or `--assume-unchanged`. */
  locallyEdited: string[];
  untracked: string[];
  ignored: string[];
  /** As the lines of a `packed-refs` file. */
  refs: string;
  own: Borrowed;
  nested: { path: string; borrowed?: Borrowed }[];
}

/** Taken once, before any command has run, and kept in `folder` for whoever reopens the work. */
export async function surveyCheckout(repo: Repository, settings: WorkspaceSettings, folder: string): Promise<Survey> {
  const file = join(folder, "survey.json");
  const saved = loadState<Survey>(file);
  if (saved) return saved;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const git = (...args: string[]): Promise<Buffer> => askCheckout(repo, args);
  const [status, config, refs, index] = await Promise.all([
    git(...statusArgs("all"), "--ignored=matching"),
    git("config", "--list", "-z"),
    git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"),
    git("ls-files", "-v", "-z"),
  ]);

  const lines = splitNul(status);
  const paths = (test: RegExp): string[] => lines.filter((line) => test.test(line)).map((line) => line.slice(3));
  const [dirty, untracked, ignored] = [paths(/^[^?!]/), paths(/^\?/), paths(/^!/)];
  const strays = [...untracked, ...ignored];
  const nested = findNested(repo.root, strays, join(folder, "indexes"));
  const own = borrow(repo.checkoutGitDir, repo.checkoutCommonDir, join(folder, "indexes/own"));
  const conventions = conventionsOf(config.toString(), repo);
  const marked = splitNul(index).filter((line) => (conventions.isSparse ? /^h/ : /^[hsS]/).test(line));
  const locallyEdited = await unmarkUnedited(
    repo,
    own,
    marked.map((line) => line.slice(2)),
  );
  const survey: Survey = {
    at: Date.now(),
    head: repo.head && repo.headTree ? { commit: repo.head, tree: repo.headTree } : undefined,
    dirty,
    locallyEdited,
    untracked,
    ignored,
    refs: refs.toString(),
    own,
    nested,
    ...conventions,
    ...findConcealed(repo.root, strays, settings),
  };
  saveState(file, survey);
  return survey;
}

/** Files that differ from the surveyed index by now. In a terminal, the user goes on editing while errand works. */
export async function findDrift(repo: Repository, { own, untracked }: Survey): Promise<string[]> {
  const status = await askCheckout(repo, statusArgs("all"), own);
  const known = new Set(untracked);
  const paths = splitNul(status).map((line) => line.slice(3));
  return paths.filter((path) => path && !path.endsWith("/") && !known.has(path));
}

/**
 * Git overlooks edits to files that are marked `--skip-worktree` or `--assume-unchanged`. This clears the marks in
 * errand's copy of the index, except on the files that the job has edited, which it returns.
 */
async function unmarkUnedited(repo: Repository, copy: Borrowed, marked: string[]): Promise<string[]> {
  if (marked.length === 0) return [];
  const mark = (flag: string, paths: string[]): Promise<Buffer> =>
    askCheckout(repo, ["-c", "core.splitIndex=false", "update-index", flag, "-z", "--stdin"], copy, joinNul(paths));
  await mark("--no-skip-worktree", marked);
  await mark("--no-assume-unchanged", marked);
  const changed = new Set(splitNul(await askCheckout(repo, statusArgs("all"), copy)).map((line) => line.slice(3)));
  const edited = marked.filter((path) => changed.has(path));
  await mark("--skip-worktree", edited);
  return edited;
}

/** Runs git in the checkout, with errand's copy of the index if one is given. */
function askCheckout(repo: Repository, args: string[], copy?: Borrowed, input?: Buffer): Promise<Buffer> {
  const env = copy && { GIT_INDEX_FILE: join(copy.indexDir, "index") };
  return runGit(["-c", "safe.directory=*", ...args], { cwd: repo.root, env, input });
}
