import { mkdirSync } from "node:fs";
import { join } from "node:path";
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
  const git = (...args: string[]): Promise<string> => askCheckout(repo, args);
  const [status, config, refs] = await Promise.all([
    git(...statusArgs("all"), "--ignored=matching"),
    git("config", "--list", "-z"),
    git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"),
  ]);

  const lines = status.split("\0").slice(0, -1);
  const paths = (test: RegExp): string[] => lines.filter((line) => test.test(line)).map((line) => line.slice(3));
  const [dirty, untracked, ignored] = [paths(/^[^?!]/), paths(/^\?/), paths(/^!/)];
  const strays = [...untracked, ...ignored];
  const nested = findNested(repo.root, strays, join(folder, "indexes"));
  const survey: Survey = {
    at: Date.now(),
    head: repo.head && repo.headTree ? { commit: repo.head, tree: repo.headTree } : undefined,
    dirty,
    untracked,
    ignored,
    refs,
    own: borrow(repo.checkoutGitDir, repo.checkoutCommonDir, join(folder, "indexes/own")),
    nested,
    ...conventionsOf(config, repo),
    ...findConcealed(repo.root, strays, settings),
  };
  saveState(file, survey);
  return survey;
}

/** Files that differ from the surveyed index by now. In a terminal, the user goes on editing while errand works. */
export async function findDrift(repo: Repository, { own, untracked }: Survey): Promise<string[]> {
  const status = await askCheckout(repo, statusArgs("all"), { GIT_INDEX_FILE: join(own.indexDir, "index") });
  const known = new Set(untracked);
  const paths = status.split("\0").map((line) => line.slice(3));
  return paths.filter((path) => path && !path.endsWith("/") && !known.has(path));
}

async function askCheckout(repo: Repository, args: string[], env?: Record<string, string>): Promise<string> {
  return (await runGit(["-c", "safe.directory=*", ...args], { cwd: repo.root, env })).toString();
}
