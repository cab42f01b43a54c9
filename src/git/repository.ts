import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SetupError, messageOf } from "../errors.ts";
import { decodePath } from "./bytes.ts";
import { GitError, runGit } from "./command.ts";
import type { GitOptions, Repository } from "./types.ts";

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
    // In a container job the checkout belongs to another user.
    const args = ["-c", "safe.directory=*", "-C", folder, "rev-parse", "--path-format=absolute", ...questions];
    return (await runGit(args)).toString().split("\n");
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
