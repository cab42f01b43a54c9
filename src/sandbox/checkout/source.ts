import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { runGit } from "../../git/command.ts";
import { parseStatus, statusArgs } from "../../git/status.ts";
import type { Repository } from "../../git/types.ts";
import { joinNul, splitNul } from "../../paths.ts";
import { hiddenBy } from "../../policy/paths.ts";
import { loadState, saveState } from "../../state-file.ts";
import type { WorkspaceSettings } from "../types.ts";
import { findNested, type GitData, type GitSettings, gitSettingsOf, readGitData } from "./git-data.ts";
import { RedactedHistory, findHiddenFiles, type HiddenFiles } from "./hidden.ts";

/** What all the workspaces of a run are made from. */
export interface Source {
  repo: Repository;
  checkout: CheckoutState;
  workingDirectory: string;
  /** Present when the policy hides files. Commands then get this history instead of the real one. */
  hiding?: { isHidden(path: string): boolean; history: RedactedHistory };
}

export async function readSource(repo: Repository, settings: WorkspaceSettings, folder: string): Promise<Source> {
  const checkout = await scanCheckout(repo, settings, folder);
  const source = { repo, checkout, workingDirectory: settings.workingDirectory };
  if (settings.hide.length === 0) return source;
  const isHidden = hiddenBy(settings.hide);
  return { ...source, hiding: { isHidden, history: new RedactedHistory(repo, join(folder, "history"), isHidden) } };
}

/** The checkout as the job prepared it. Paths are relative to its root, and a folder's name ends in a slash. */
export interface CheckoutState extends HiddenFiles, GitSettings {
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
  own: GitData;
  nested: { path: string; gitData?: GitData }[];
}

/** Taken once, before any command has run, and kept in `folder` for whoever reopens the work. */
async function scanCheckout(repo: Repository, settings: WorkspaceSettings, folder: string): Promise<CheckoutState> {
  const file = join(folder, "checkout.json");
  const saved = loadState<CheckoutState>(file);
  if (saved) return saved;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const git = (...args: string[]): Promise<Buffer> => askCheckout(repo, args);
  const [status, config, refs, index] = await Promise.all([
    git(...statusArgs("all"), "--ignored=matching"),
    git("config", "--list", "-z"),
    git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"),
    git("ls-files", "-v", "-z"),
  ]);

  const { dirty, untracked, ignored } = parseStatus(status);
  const outsideGit = [...untracked, ...ignored];
  const nested = findNested(repo.root, outsideGit, join(folder, "indexes"));
  const own = readGitData(repo.checkoutGitDir, repo.checkoutCommonDir, join(folder, "indexes/own"));
  const gitSettings = gitSettingsOf(config.toString(), repo);
  const marked = splitNul(index).flatMap((line) =>
    (gitSettings.isSparse ? /^h/ : /^[hsS]/).test(line) ? line.slice(2) : [],
  );
  const locallyEdited = await unmarkUnedited(repo, own, marked);
  const checkout: CheckoutState = {
    at: Date.now(),
    head: repo.head && repo.headTree ? { commit: repo.head, tree: repo.headTree } : undefined,
    dirty,
    locallyEdited,
    untracked,
    ignored,
    refs: refs.toString(),
    own,
    nested,
    ...gitSettings,
    ...(await findHiddenFiles(repo, { outsideGit, edited: [...dirty, ...locallyEdited] }, settings)),
  };
  saveState(file, checkout);
  return checkout;
}

/** Files that differ from the scanned index by now. In a terminal, the user goes on editing while errand works. */
export async function findLaterEdits(repo: Repository, { own, untracked }: CheckoutState): Promise<string[]> {
  const status = await askCheckout(repo, statusArgs("all"), own);
  const known = new Set(untracked);
  const paths = splitNul(status).map((line) => line.slice(3));
  return paths.filter((path) => path && !path.endsWith("/") && !known.has(path));
}

/**
 * Git overlooks edits to files that are marked `--skip-worktree` or `--assume-unchanged`. This clears the marks in
 * errand's copy of the index, except on the files that the job has edited, which it returns.
 */
async function unmarkUnedited(repo: Repository, copy: GitData, marked: string[]): Promise<string[]> {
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
function askCheckout(repo: Repository, args: string[], copy?: GitData, input?: Buffer): Promise<Buffer> {
  const env = copy && { GIT_INDEX_FILE: join(copy.indexDir, "index") };
  return runGit(["-c", "safe.directory=*", ...args], { cwd: repo.root, env, input });
}
