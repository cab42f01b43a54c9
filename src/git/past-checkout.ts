import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runGit } from "./command.ts";
import type { Repository } from "./types.ts";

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
