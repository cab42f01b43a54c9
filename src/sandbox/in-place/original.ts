import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  renameSync,
  statfsSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { runGit } from "../../git/command.ts";
import type { Repository } from "../../git/types.ts";
import { isWithin } from "../paths.ts";
import { removeFolder } from "../removal.ts";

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

/** Both share blocks with the original where the file system can. */
const COPY = process.platform === "darwin" ? ["-cpPR"] : ["-a", "--reflink=auto"];
const SPARE_BYTES = 2 ** 29;

/** Refuses at once when the copy would fill the disk. */
export async function copyEntries(from: string, names: string[], to: string, signal?: AbortSignal): Promise<void> {
  mkdirSync(to, { recursive: true });
  if (names.length === 0) return;
  const options = { cwd: from, cancelSignal: signal, reject: false, env: { LC_ALL: "C" } };
  const { stdout } = await execa("du", ["-skc", "--", ...names], options);
  const bytes = 1024 * Number(/(\d+)\s+total$/.exec(stdout)?.[1] ?? 0);
  const { bavail, bsize } = statfsSync(to);
  if (bytes + SPARE_BYTES > bavail * bsize) {
    throw new Error(
      `A fresh copy of the checkout needs ${Math.ceil(bytes / 2 ** 20)} MB, and ${to} has too little room.`,
    );
  }
  const { failed, stderr } = await execa("cp", [...COPY, "--", ...names, to], options);
  signal?.throwIfAborted();
  // Commands could not have used what cp cannot read either.
  const faults = stderr.split("\n").filter((line) => !/Permission denied|is a socket|No such file/.test(line));
  if (failed && faults.length > 0) throw new Error(`The checkout could not be copied: ${faults[0]}`);
}
