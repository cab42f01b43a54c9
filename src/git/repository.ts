import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SetupError } from "../errors.ts";
import { decodePath } from "../paths.ts";
import { GitError, gitInCheckout, runGit } from "./command.ts";
import type { GitOptions, Repository } from "./types.ts";

const USUAL_NAMES = ["HEAD", "main", "master", "trunk"];
/** A remote's branch comes before the local one, which may hold commits that nobody has merged. */
const PLACES = ["refs/remotes/origin", "refs/remotes/upstream", "refs/heads"];

/** Opens the checkout that holds `folder`. Opening the same `stateDir` again finds the objects of the first time. */
export async function openRepository(folder: string, stateDir: string): Promise<Repository> {
  const [root = "", checkoutGitDir = "", checkoutCommonDir = "", format = "sha1", ...tip] = await describe(folder);
  const [head, headTree, ref] = /^[\da-f]+$/.test(tip[0] ?? "") ? tip : [];
  const gitDir = join(stateDir, "repository.git");
  if (!existsSync(gitDir)) createBare(gitDir, checkoutCommonDir, format);

  const gitBytes = (args: string[], options?: GitOptions): Promise<Buffer> =>
    runGit([`--git-dir=${gitDir}`, ...args], { ...options, cwd: gitDir });
  return {
    root,
    checkoutGitDir,
    checkoutCommonDir,
    head,
    headTree,
    branch: ref?.startsWith("refs/heads/") ? ref.slice("refs/heads/".length) : undefined,
    stateDir,
    gitDir,
    gitBytes,
    async git(args, options) {
      const output = await gitBytes(args, options);
      // Output with -z holds paths, whose bytes must survive. The rest is text.
      return (args.includes("-z") ? decodePath(output) : output.toString()).replace(/\n$/, "");
    },
  };
}

async function describe(folder: string): Promise<string[]> {
  const questions = [
    "--show-toplevel",
    "--git-dir",
    "--git-common-dir",
    "--show-object-format",
    "HEAD",
    "HEAD^{tree}",
    "--symbolic-full-name",
    "HEAD",
  ];
  try {
    return (await gitInCheckout(folder, "rev-parse", "--path-format=absolute", ...questions)).split("\n");
  } catch (error) {
    // With no commit yet, git answers the other questions and then fails on HEAD.
    if (error instanceof GitError && error.stdout.length > 0) return error.stdout.toString().split("\n");
    throw new SetupError(
      `${folder} is not a git checkout. In a workflow, run actions/checkout before errand. (${messageOf(error)})`,
    );
  }
}

/** Written by hand: `git init` would cost a process, and would copy in the job's template hooks. */
function createBare(gitDir: string, commonDir: string, format: string): void {
  mkdirSync(join(gitDir, "objects/info"), { recursive: true, mode: 0o700 });
  mkdirSync(join(gitDir, "refs"));
  writeFileSync(join(gitDir, "HEAD"), "ref: refs/heads/errand\n");
  writeFileSync(
    join(gitDir, "config"),
    `[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = ${format}\n`,
  );
  writeFileSync(join(gitDir, "objects/info/alternates"), `${join(commonDir, "objects")}\n`);
  if (existsSync(join(commonDir, "shallow"))) copyFileSync(join(commonDir, "shallow"), join(gitDir, "shallow"));
}

/** Whether the checkout was cloned with a filter, so that files of other commits may be missing. */
export function isPartialClone({ checkoutCommonDir }: Repository): boolean {
  const packs = join(checkoutCommonDir, "objects/pack");
  return existsSync(packs) && readdirSync(packs).some((name) => name.endsWith(".promisor"));
}

/** Removes errand's own objects, once nothing is left to deliver. The transcript and the patch stay. */
export function discardRepository(repo: Repository): void {
  rmSync(repo.gitDir, { recursive: true, force: true });
}

/** The default branch as far as the checkout tells, or else the one that is checked out. */
export async function defaultBranchOf(repo: Repository): Promise<string | undefined> {
  return (await findDefaultBranch(repo))?.name ?? repo.branch;
}

/** The newest commit of the default branch that the checkout's HEAD builds on. */
export async function findDefaultCommit(repo: Repository): Promise<string | undefined> {
  const { tip } = (await findDefaultBranch(repo)) ?? {};
  // In a shallow clone the two may share no commit.
  return tip && repo.head && tip !== repo.head
    ? gitInCheckout(repo.root, "merge-base", tip, repo.head).catch(() => tip)
    : tip;
}

/** The remote's default, or else a branch with a usual name, or else the only branch of a repository with no remote. */
async function findDefaultBranch(repo: Repository): Promise<{ name: string; tip: string } | undefined> {
  const lines = await gitInCheckout(
    repo.root,
    "for-each-ref",
    "--format=%(refname) %(objectname) %(symref)",
    ...PLACES,
  );
  const branches = lines.split("\n").map((line) => {
    const [ref = "", tip = "", target] = line.split(" ");
    return { ref, tip, name: (target || ref).replace(/^refs\/(heads|remotes\/\w+)\//, "") };
  });
  const usual = PLACES.flatMap((place) => USUAL_NAMES.map((name) => `${place}/${name}`));
  const only = branches.length === 1 && lines.startsWith("refs/heads/") ? branches[0] : undefined;
  return usual.flatMap((wanted) => branches.filter(({ ref }) => ref === wanted))[0] ?? only;
}

/**
 * Makes a new checkout whose branch `main` is at a past commit. It shares no objects with the repository, and holds
 * nothing that came later. The tags of earlier commits come along, since builds take their version from them.
 */
export async function checkOutAlone(repo: Repository, commit: string, folder: string): Promise<void> {
  const gitDir = join(folder, ".git");
  mkdirSync(folder, { recursive: true });
  const listing = ["for-each-ref", `--merged=${commit}`, "--format=%(objectname) %(refname)", "refs/tags"];
  const [tags] = await Promise.all([
    runGit(["-c", "safe.directory=*", ...listing], { cwd: repo.root }).then(String),
    runGit(["init", "-q", "--template=", "-b", "main", `--object-format=sha${commit.length === 64 ? 256 : 1}`, folder]),
  ]);
  await copyObjects(repo, [commit, ...(tags.match(/^\w+/gm) ?? [])], gitDir);
  if (existsSync(join(repo.gitDir, "shallow"))) copyFileSync(join(repo.gitDir, "shallow"), join(gitDir, "shallow"));
  writeFileSync(join(gitDir, "packed-refs"), `${commit} refs/heads/main\n${tags}`);
  await runGit(["read-tree", "--reset", "-u", commit], { cwd: folder, env: { GIT_LFS_SKIP_SMUDGE: "1" } });
}

/** Copies all that these revisions reach into another git directory. `^REV` leaves out what that one has. */
export async function copyObjects(repo: Repository, revisions: string[], gitDir: string): Promise<void> {
  const folder = join(gitDir, "objects/pack");
  mkdirSync(folder, { recursive: true });
  await repo.git(["pack-objects", "-q", "--revs", "--window=0", "--missing=allow-any", join(folder, "pack")], {
    input: `${revisions.join("\n")}\n`,
  });
}
