import { type Stats, accessSync, constants, existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { statusArgs } from "../../git/status.ts";
import { ifThere } from "../disk.ts";
import { leftOut } from "../left-out.ts";
import { parentsOf } from "../paths.ts";
import { copyIndex, writeGitDir } from "../git-dir.ts";
import type { Layout } from "../protocol.ts";
import { type Git, bytesOf, fields, joined } from "./git.ts";

const MB = 2 ** 20;
/** GitHub refuses a larger file. */
const MAX_FILE_BYTES = 100 * MB;
const MAX_CHANGE_BYTES = 400 * MB;

export interface Changes {
  written: string[];
  deleted: string[];
  warnings: string[];
  hasLostEdits: boolean;
}

/** How the files differ from the starting tree, whatever the model did with its own git directory. */
export async function findChanges(git: Git, root: string, layout: Layout): Promise<Changes> {
  const [status, inSubmodules] = await Promise.all([git(statusArgs("all")), editedSubmodules(git, root, layout)]);
  const entries = fields(status).map((line) => ({ state: line.charAt(1), path: line.slice(3) }));
  const having = (states: string): string[] =>
    entries.filter(({ state }) => states.includes(state)).map(({ path }) => path);
  const statOf = (path: string): Stats | undefined => ifThere(() => lstatSync(bytesOf(join(root, path))));
  const isTouched = (path: string): boolean => (statOf(path)?.mtimeMs ?? 0) > layout.surveyedAt;

  const isLeftover = covering(layout.leftovers);
  const wasIgnored = covering(layout.ignored);
  const untracked = await withNestedFiles(git, layout, having("?"), (path) => !isLeftover(path));
  const added = untracked.filter((path) => !isLeftover(path) && (!wasIgnored(path) || isTouched(path)));
  const candidates = [...having("MT"), ...added];

  const locked = await lockedFiles(git, candidates, layout.lockedFilters);
  const tooLarge = overLimit(candidates.map((path) => ({ path, size: statOf(path)?.size ?? 0 })));
  const unreadable = new Set(candidates.filter((path) => statOf(path)?.isFile() && !isReadable(join(root, path))));
  const editedLeftovers = layout.leftovers.filter((path) => !path.endsWith("/") && isTouched(path));
  const lost = [
    ...leftOut(
      inSubmodules.filter((path) => !statOf(path) || isTouched(path)),
      "a change cannot carry edits inside a submodule or another repository",
    ),
    ...leftOut([...tooLarge], `a file may have ${MAX_FILE_BYTES / MB} MB, and a change ${MAX_CHANGE_BYTES / MB} MB`),
    ...leftOut([...unreadable], "these files cannot be read"),
    ...leftOut([...locked], "git must pass these files through a filter that errand cannot run"),
  ];
  return {
    written: candidates.filter((path) => !locked.has(path) && !tooLarge.has(path) && !unreadable.has(path)),
    deleted: having("D"),
    warnings: [...lost, ...leftOut(editedLeftovers, "an earlier step left these files untracked")],
    // Tests rewrite the logs and reports that earlier steps left, so those edits alone are no loss.
    hasLostEdits: lost.length > 0,
  };
}

function isReadable(path: string): boolean {
  try {
    accessSync(bytesOf(path), constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** A test for being one of these paths, or beneath one that ends in a slash. */
function covering(paths: string[]): (path: string) => boolean {
  const known = new Set(paths);
  return (path) =>
    [path, ...parentsOf(path).map((parent) => `${parent}/`)].some((one) => known.has(bytesOf(one).toString()));
}

/** Git names a folder with a `git init` in it as a whole, unless the index has an entry beneath it. */
async function withNestedFiles(
  git: Git,
  { tree }: Layout,
  untracked: string[],
  isWanted: (folder: string) => boolean,
): Promise<string[]> {
  const index = join(git.dir, "nested-index");
  const opened = new Set<string>();
  let paths = untracked;
  for (;;) {
    const folders = paths.filter((path) => path.endsWith("/") && !opened.has(path) && isWanted(path));
    if (folders.length === 0) return paths.filter((path) => !path.endsWith("/"));
    if (opened.size === 0) copyIndex(join(git.dir, "index"), index);
    for (const folder of folders) opened.add(folder);
    const input = joined(folders.map((folder) => `100644 ${tree}\t${folder}.errand-placeholder`));
    await git(["update-index", "-z", "--index-info"], { index, input });
    paths = fields(await git(["ls-files", "-z", "--others", "--exclude-standard"], { index }));
  }
}

async function editedSubmodules(git: Git, root: string, { nested, hidden }: Layout): Promise<string[]> {
  const edited = nested.map(async ({ path, git: seed }, number) => {
    if (!seed) return [];
    const at = { gitDir: join(git.dir, `nested-${number}`), workTree: join(root, path) };
    if (!existsSync(at.workTree)) return [path];
    if (!existsSync(at.gitDir)) writeGitDir(at.gitDir, seed);
    // This only informs, so it must never cost the snapshot.
    const lines = fields(await git(statusArgs("all"), { at }).catch(() => Buffer.alloc(0)));
    return lines.map((line) => `${path}/${line.slice(3)}`).filter((file) => !hidden.includes(file));
  });
  return (await Promise.all(edited)).flat();
}

async function lockedFiles(git: Git, paths: string[], filters: string[]): Promise<Set<string>> {
  if (filters.length === 0 || paths.length === 0) return new Set();
  const answers = fields(await git(["check-attr", "-z", "--stdin", "filter"], { input: joined(paths) }));
  return new Set(paths.filter((_, index) => filters.includes(answers[3 * index + 2] ?? "")));
}

/** The largest files give way first. */
function overLimit(files: { path: string; size: number }[]): Set<string> {
  let total = 0;
  const over = files
    .sort((a, b) => a.size - b.size)
    .filter(({ size }) => size > MAX_FILE_BYTES || (total += size) > MAX_CHANGE_BYTES);
  return new Set(over.map(({ path }) => path));
}
