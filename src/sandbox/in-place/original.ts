import {
  appendFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { tryOrUndefined } from "../../errors.ts";
import { runGit } from "../../git/command.ts";
import type { Repository } from "../../git/types.ts";
import { isWithin } from "../../paths.ts";
import { freeBytes, textOf } from "../disk.ts";
import { removeFolder } from "../removal.ts";

const MAX_SCRIPT_BYTES = 2 ** 20;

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
      // A partial copy would use up disk space that the work needs.
      await removeFolder(draft);
      throw error;
    }
    renameSync(draft, original);
  }
  if (existsSync(objectsIn(original))) appendFileSync(alternatesOf(repo), `${objectsIn(original)}\n`);
}

/** Call this before the copy is removed. It puts the user's `.git` back if the model has destroyed its history. */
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
  if (bytes + SPARE_BYTES > freeBytes(to)) {
    throw new Error(
      `A fresh copy of the checkout needs ${Math.ceil(bytes / 2 ** 20)} MB, and ${to} has too little room.`,
    );
  }
  const { failed, stderr } = await execa("cp", [...COPY, "--", ...names, to], options);
  signal?.throwIfAborted();
  // A file that cp cannot read is one that commands could not have read either.
  const faults = stderr.split("\n").filter((line) => !/Permission denied|is a socket|No such file/.test(line));
  if (failed && faults.length > 0) throw new Error(`The checkout could not be copied: ${faults[0]}`);
}

/**
 * Points the tools in a copy of the checkout at that copy. Otherwise a virtualenv would run the model's own files and
 * packages, whichever tree is being checked. Gives the variables for its commands.
 */
export function relocate(
  from: string,
  to: string,
  ignored: string[],
  env: Record<string, string>,
): Record<string, string> {
  const moved = (path: string): string => (isWithin(path, from) ? to + path.slice(from.length) : path);
  const movedAll = (text: string): string => text.replace(/(?<![\w./-])\/[^\n"':]*/g, moved);
  // A virtualenv that ignores itself is listed by its contents.
  const folders = new Set(ignored.map((path) => join(to, path.replace(/pyvenv\.cfg$/, ""))));
  for (const venv of [...folders].filter((folder) => existsSync(join(folder, "pyvenv.cfg")))) {
    for (const file of [...filesIn(join(venv, "bin"), /./), ...editableFiles(venv)]) {
      const text = readFileSync(file, "utf8");
      if (!text.includes("\0") && text.includes(from)) writeFileSync(file, movedAll(text));
    }
  }

  const relocated = Object.fromEntries(
    Object.entries(env).map(([name, value]) => [name, value.split(":").map(moved).join(":")]),
  );
  // A virtualenv elsewhere cannot be changed, but PYTHONPATH comes before its editable installs.
  const outside = [env.VIRTUAL_ENV, ...(env.PATH?.split(":").map((folder) => join(folder, "..")) ?? [])];
  const editable = outside
    .flatMap((prefix) => (prefix && !isWithin(prefix, from) ? editableFiles(prefix) : []))
    .flatMap((file) => textOf(file)?.split("\n") ?? [])
    .filter((line) => isWithin(line, from))
    .map(moved);
  if (editable.length > 0) relocated.PYTHONPATH = [relocated.PYTHONPATH ?? [], ...new Set(editable)].flat().join(":");
  return relocated;
}

function editableFiles(prefix: string): string[] {
  const pythons =
    tryOrUndefined(() => readdirSync(join(prefix, "lib")))?.filter((name) => name.startsWith("python")) ?? [];
  return pythons.flatMap((name) =>
    filesIn(join(prefix, "lib", name, "site-packages"), /\.(pth|egg-link)$|^__editable__.*\.py$/),
  );
}

function filesIn(folder: string, pattern: RegExp): string[] {
  return (tryOrUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isFile() && pattern.test(entry.name))
    .map(({ name }) => join(folder, name))
    .filter((file) => lstatSync(file).size < MAX_SCRIPT_BYTES);
}
