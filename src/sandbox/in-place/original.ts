import { appendFileSync, existsSync, readFileSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runGit } from "../../git/command.ts";
import type { Repository } from "../../git/types.ts";
import { isWithin } from "../paths.ts";
import { removeFolder } from "../removal.ts";
import { copyEntries } from "./copy.ts";

/**
 * Copies the checkout before the model can change it. Proofs start from the copy, so a patched dependency does not
 * reach them, and errand's own repository falls back on its objects when the model destroys `.git`.
 */
export async function saveOriginal(repo: Repository, original: string, signal: AbortSignal): Promise<void> {
  if (!existsSync(original)) {
    const draft = `${original}.new`;
    const names = readdirSync(repo.root).filter((name) => !isWithin(repo.stateDir, join(repo.root, name)));
    try {
      await removeFolder(draft);
      await copyEntries(repo.root, names, draft, signal);
    } catch (error) {
      // A copy that failed must not keep the disk from the work.
      await removeFolder(draft);
      throw error;
    }
    renameSync(draft, original);
  }
  if (existsSync(objectsIn(original))) appendFileSync(alternatesOf(repo), `${objectsIn(original)}\n`);
}

/** Before the copy goes: puts the user's `.git` back if the model has destroyed its history. */
export async function releaseOriginal(repo: Repository, original: string): Promise<void> {
  if (!repo.head || !existsSync(objectsIn(original))) return;
  const gitDir = join(repo.root, ".git");
  const isWhole = await runGit([`--git-dir=${gitDir}`, "cat-file", "-e", repo.head]).then(
    () => true,
    () => false,
  );
  if (!isWhole) {
    // Set aside, not removed: it may hold something of the user's after all.
    if (existsSync(gitDir)) await copyEntries(repo.root, [".git"], join(repo.stateDir, "replaced"));
    await removeFolder(gitDir);
    await copyEntries(original, [".git"], repo.root);
  }
  writeFileSync(
    alternatesOf(repo),
    readFileSync(alternatesOf(repo), "utf8").replaceAll(`${objectsIn(original)}\n`, ""),
  );
}

function objectsIn(checkout: string): string {
  return join(checkout, ".git/objects");
}

function alternatesOf(repo: Repository): string {
  return join(repo.gitDir, "objects/info/alternates");
}
