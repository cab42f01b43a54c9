import { accessSync, constants, existsSync } from "node:fs";
import { basename, join } from "node:path";
import { tryOrUndefined } from "../../errors.ts";
import { statusArgs, uneditedCrlfFiles } from "../../git/status.ts";
import type { TreeEntry } from "../../git/types.ts";
import { joinNul, parentsOf, splitNul } from "../../paths.ts";
import { blobId, contentOf, isFolder, isGenerated, onDisk, statOf, walk } from "../disk.ts";
import { copyIndex, writeGitDir } from "../git-dir.ts";
import type { Omission } from "../protocol.ts";
import { wordsOf } from "./edits.ts";
import type { Context } from "./git.ts";
import { findCopies, holdsLocalEdit, isTouched, leftoverTest } from "./leftovers.ts";

const MB = 2 ** 20;
/** GitHub refuses a larger file. */
const MAX_FILE_BYTES = 100 * MB;
const MAX_CHANGE_BYTES = 400 * MB;
/** What builds and tests are known to write. Nobody misses it in a change. */
const OUTPUT =
  /(^|\/)(\.[^/]+|[^/]*cache[^/]*|[^/]+\.egg-info|out|bin|obj|te?mp|logs?|coverage|htmlcov|[^/]*(report|result)s?)\/|(^|\/)(\.coverage.*|\.[^/]*cache|coverage\.\w+|junit[^/]*\.xml)$|\.(log|tmp|pid|out|bak|orig|rej|py[co]|[aod]|so|class|test|prof|map|tsbuildinfo|tgz)$/i;
const NOTHING = Buffer.alloc(0);

export interface Changes {
  written: string[];
  deleted: string[];
  /** Files that keep their blob and get another mode. */
  modeChanges: TreeEntry[];
  omissions: Omission[];
}

/** A tracked file that git reports as changed. `mode` and `id` are those of the starting tree. */
interface Tracked extends TreeEntry {
  state: string;
  newMode: string;
}

/** How the files differ from the starting tree, and which edits cannot be delivered. */
export async function findChanges(context: Context): Promise<Changes> {
  const { root, layout, edits } = context;
  const [status, staged, inSubmodules] = await Promise.all([
    readStatus(context),
    stagedFiles(context),
    editedSubmodules(context),
  ]);
  const { tracked, withLocalEdits } = await withoutLocalEdits(context, status.tracked);
  const missing = tracked.filter(({ state }) => state === "D");
  const modified = tracked.filter(({ state }) => state !== "D");
  const isLeftover = leftoverTest(context);
  const [deleted, sameBytes, untracked] = await Promise.all([
    withoutSparse(context, missing),
    withSameBytes(context, modified),
    withNestedFiles(context, status.untracked, (folder) => !layout.untracked.includes(folder)),
  ]);

  const isIgnored = coveredBy(status.ignored);
  const forced = new Set(staged.filter((path) => isIgnored(path) && isPlainPath(root, path)));
  const visible = [...untracked, ...forced];
  const remaining = new Set([
    ...modified.filter((file) => !sameBytes.has(file)).map(({ path }) => path),
    ...visible.filter((path) => !isLeftover(path)),
  ]);
  const omissions: Omission[] = [];
  const omit = (reason: string, paths: string[], isLoss = true): void => {
    for (const path of paths) remaining.delete(path);
    if (paths.length > 0) omissions.push({ reason, paths: [...new Set(paths)], isLoss });
  };

  omit(
    "a change cannot carry edits inside a submodule or another repository",
    inSubmodules.filter((path) => !statOf(root, path) || isTouched(context, path)),
  );
  omit(
    `a file may have ${MAX_FILE_BYTES / MB} MB, and a change ${MAX_CHANGE_BYTES / MB} MB`,
    tooLarge(root, remaining),
  );
  omit(
    "these files cannot be read",
    [...remaining].filter((path) => !isReadable(root, path)),
  );
  omit("git must pass these files through a filter that errand cannot run", await filtered(context, [...remaining]));
  omit("these files hold content that an earlier step left outside git", [
    ...withLocalEdits,
    ...(await findCopies(context, [...remaining])),
  ]);

  const ownEdits = edits.paths().filter((path) => statOf(root, path)?.isFile() && !inSubmodules.includes(path));
  const meant = new Set([...ownEdits.filter((path) => isIgnored(path) || visible.includes(path)), ...forced]);
  const byPrograms = writtenIgnored(context, status.ignored).filter((path) => !meant.has(path));
  const rewritten = [...layout.untracked, ...visible, ...byPrograms].filter(
    (path) => isLeftover(path) && isTouched(context, path),
  );
  const leftByJob = "an earlier step left these files outside git";
  omit(leftByJob, [...meant].filter(isLeftover));
  // Tests rewrite the logs and reports that earlier steps left, so those edits alone are no loss.
  omit(
    leftByJob,
    rewritten.filter((path) => !meant.has(path)),
    false,
  );
  const ignored = [...meant, ...movedToIgnored(context, deleted, status.ignored)].filter(
    (path) => isIgnored(path) && !forced.has(path) && !isLeftover(path),
  );
  omit("git ignores these files (`git add -f` includes one)", ignored);
  const named = new Set(ignored);
  omit(
    "git ignores these files, which a command wrote",
    byPrograms.filter((path) => !isLeftover(path) && !named.has(path)),
    false,
  );
  const undone = await undoneEdits(context);
  if (undone.length > 0) {
    const reason = "a later command regenerated these files and undid the edits (change their source instead)";
    omissions.push({ reason, paths: undone, isLoss: true });
  }

  const modeChanges = [...sameBytes]
    .filter(({ mode, newMode }) => mode !== newMode)
    .map(({ path, id, newMode }) => ({ path, id, mode: newMode }));
  return { written: [...remaining], deleted: deleted.map(({ path }) => path), modeChanges, omissions };
}

async function readStatus({ git }: Context): Promise<{ tracked: Tracked[]; untracked: string[]; ignored: string[] }> {
  const lines = splitNul(await git([...statusArgs("all"), "--porcelain=v2", "--ignored=matching"]));
  const marked = (mark: string): string[] => lines.filter((line) => line[0] === mark).map((line) => line.slice(2));
  const tracked = lines.flatMap((line) => {
    const [, state = "", mode = "", newMode = "", id = "", path = ""] =
      /^1 .([MTD]) \S+ \d+ (\d+) (\d+) \w+ (\w+) (.*)/s.exec(line) ?? [];
    return state ? [{ state, mode, newMode, id, path }] : [];
  });
  return { tracked, untracked: marked("?"), ignored: marked("!") };
}

/** Runs git on the index that commands use. If they have damaged it, the result is empty. */
async function askModelsIndex({ git, layout }: Context, args: string[]): Promise<string[]> {
  if (!statOf("/", layout.commandIndex)?.isFile()) return [];
  // In a sparse repository, git would clear the bits that are being asked for.
  const all = ["-c", "sparse.expectFilesOutsideOfPatterns=true", ...args];
  return splitNul(await git(all, { index: layout.commandIndex }).catch(() => NOTHING));
}

/** `git add -f` and `git mv` show that an ignored file is meant to be committed. */
function stagedFiles(context: Context): Promise<string[]> {
  const args = ["diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", context.layout.tree];
  return askModelsIndex(context, args);
}

/** `git sparse-checkout` takes files off the disk without deleting them from the project. */
async function withoutSparse(context: Context, missing: Tracked[]): Promise<Tracked[]> {
  if (missing.length === 0) return [];
  const entries = new Set(await askModelsIndex(context, ["ls-files", "-t", "-z"]));
  const locallyEdited = new Set(context.layout.locallyEdited);
  return missing.filter(({ path }) => locallyEdited.has(path) || !entries.has(`S ${path}`));
}

/** Sets aside the files that the job edited and hid from git, unless the job's edit is no longer in them. */
async function withoutLocalEdits(
  context: Context,
  all: Tracked[],
): Promise<{ tracked: Tracked[]; withLocalEdits: string[] }> {
  const { git, root, layout } = context;
  const locallyEdited = new Set(layout.locallyEdited);
  const tracked = all.filter(({ path }) => !locallyEdited.has(path));
  const withLocalEdits = [];
  for (const file of all.filter(({ path }) => locallyEdited.has(path))) {
    const [now, before] = [contentOf(root, file.path), contentOf(layout.original, file.path)];
    if (now && before ? now.equals(before) : !before && !isTouched(context, file.path)) continue;
    if (holdsLocalEdit(context, file.path, await git(["cat-file", "blob", file.id]))) withLocalEdits.push(file.path);
    else tracked.push(file);
  }
  return { tracked, withLocalEdits };
}

/** The files that git reports as modified, though their bytes are those that were committed or checked out. */
async function withSameBytes({ git, root }: Context, modified: Tracked[]): Promise<Set<Tracked>> {
  const files = modified.filter(({ state }) => state === "M");
  const unedited = await uneditedCrlfFiles(
    (args, input) => git(args, { input }),
    { root, scratch: join(git.dir, "checked-out") },
    files.map(({ path }) => path),
  );
  const isCommitted = ({ path, id }: Tracked): boolean => {
    const content = contentOf(root, path, MAX_FILE_BYTES);
    return content !== undefined && blobId(content, id) === id;
  };
  return new Set(files.filter((file) => unedited.has(file.path) || isCommitted(file)));
}

/** Ignored files that commands wrote, apart from the usual output of builds and tests. */
function writtenIgnored(context: Context, ignored: string[]): string[] {
  const { root, layout } = context;
  const mayMatter = (path: string): boolean => !isGenerated(path) && !OUTPUT.test(path);
  // The time comes first, because it costs least.
  const isNew = (path: string): boolean => (statOf(root, path)?.ctimeMs ?? 0) > layout.scannedAt;
  return walk(root, ignored, mayMatter).filter(
    (path) => !isFolder(path) && mayMatter(path) && isNew(path) && isTouched(context, path),
  );
}

/** Ignored files that hold what a deleted file held. A plain `mv` may be a rename or a backup, so the model is asked. */
function movedToIgnored({ root, layout }: Context, deleted: Tracked[], ignored: string[]): string[] {
  if (deleted.length === 0) return [];
  const ids = new Set(deleted.map(({ id }) => id));
  const sizes = new Set(deleted.map(({ path }) => statOf(layout.original, path)?.size));
  const old = new Set(layout.ignored);
  const isOldOutput = (folder: string): boolean => isGenerated(folder) && old.has(folder);
  return walk(root, ignored, (folder) => basename(folder) !== "node_modules" && !isOldOutput(folder)).filter((path) => {
    const size = isFolder(path) ? 0 : statOf(root, path)?.size;
    const content = size && (sizes.has(size) || sizes.has(undefined)) && contentOf(root, path, MAX_FILE_BYTES);
    return content && ids.has(blobId(content, layout.tree));
  });
}

/** Edits that a later command undid. A formatter keeps the words of an edit, so only their loss counts. */
async function undoneEdits({ git, root, layout, edits }: Context): Promise<string[]> {
  const undone = [];
  for (const { path, content } of edits.overwritten()) {
    const input = joinNul([`${layout.tree}:${path}`]);
    const reply = await git(["cat-file", "--batch", "-z"], { input }).catch(() => NOTHING);
    const header = /^\w+ blob \d+\n/.exec(reply.toString("latin1", 0, 100))?.[0];
    const start = header ? reply.subarray(header.length, -1) : NOTHING;
    const now = contentOf(root, path, MAX_FILE_BYTES) ?? NOTHING;
    const [old, present] = [wordsOf(start), wordsOf(now)];
    const added = [...wordsOf(content)].filter((word) => !old.has(word));
    const isGone = added.length > 0 && !added.some((word) => present.has(word));
    if (isGone || (now.equals(start) && !content.equals(start))) undone.push(path);
  }
  return undone;
}

/** Git lists a folder with a `git init` in it as a whole, unless the index has an entry beneath it. */
async function withNestedFiles(
  { git, layout }: Context,
  untracked: string[],
  isWanted: (folder: string) => boolean,
): Promise<string[]> {
  const index = join(git.dir, "nested-index");
  const opened = new Set<string>();
  let paths = untracked;
  for (;;) {
    const folders = paths.filter((path) => isFolder(path) && !opened.has(path) && isWanted(path));
    if (folders.length === 0) return paths.filter((path) => !isFolder(path));
    if (opened.size === 0) copyIndex(join(git.dir, "index"), index);
    for (const folder of folders) opened.add(folder);
    const input = joinNul(folders.map((folder) => `100644 ${layout.tree}\t${folder}.errand-placeholder`));
    await git(["update-index", "-z", "--index-info"], { index, input });
    paths = splitNul(await git(["ls-files", "-z", "--others", "--exclude-standard"], { index }));
  }
}

async function editedSubmodules({ git, root, layout }: Context): Promise<string[]> {
  const edited = layout.nested.map(async ({ path, git: seed }, number) => {
    if (!seed) return [];
    const at = { gitDir: join(git.dir, `nested-${number}`), workTree: join(root, path) };
    if (!existsSync(at.workTree)) return [path];
    if (!existsSync(at.gitDir)) writeGitDir(at.gitDir, seed);
    // This is only for a warning, so a failure must not cost the snapshot.
    const lines = splitNul(await git(statusArgs("all"), { at }).catch(() => NOTHING));
    return lines.map((line) => `${path}/${line.slice(3)}`).filter((file) => !layout.hidden.includes(file));
  });
  return (await Promise.all(edited)).flat();
}

async function filtered({ git, layout }: Context, paths: string[]): Promise<string[]> {
  if (layout.unavailableFilters.length === 0 || paths.length === 0) return [];
  const answers = splitNul(await git(["check-attr", "-z", "--stdin", "filter"], { input: joinNul(paths) }));
  return paths.filter((_, index) => layout.unavailableFilters.includes(answers[3 * index + 2] ?? ""));
}

/** The largest files are left out first. */
function tooLarge(root: string, paths: Set<string>): string[] {
  let total = 0;
  return [...paths]
    .map((path) => ({ path, size: statOf(root, path)?.size ?? 0 }))
    .sort((a, b) => a.size - b.size)
    .filter(({ size }) => size > MAX_FILE_BYTES || (total += size) > MAX_CHANGE_BYTES)
    .map(({ path }) => path);
}

function isReadable(root: string, path: string): boolean {
  if (!statOf(root, path)?.isFile()) return true;
  return tryOrUndefined(() => accessSync(onDisk(root, path), constants.R_OK) ?? true) ?? false;
}

/** Whether a file or a link is there, and no link leads to it. Git refuses any other path. */
function isPlainPath(root: string, path: string): boolean {
  const stats = statOf(root, path);
  const isFile = Boolean(stats?.isFile() || stats?.isSymbolicLink());
  return isFile && parentsOf(path).every((parent) => statOf(root, parent)?.isDirectory());
}

/** Tests for being one of these paths, or beneath one of the folders among them. */
function coveredBy(paths: string[]): (path: string) => boolean {
  const known = new Set(paths);
  return (path) => known.has(path) || parentsOf(path).some((parent) => known.has(`${parent}/`));
}
