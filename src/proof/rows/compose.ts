import { writeBlob } from "../../git/blobs.ts";
import { filesOf, treeOf, withEntries } from "../../git/trees.ts";
import type { Repository, TreeEntry } from "../../git/types.ts";
import { ABSENT, type Edit, editsBetween } from "../../git/edits.ts";
import type { ProverSettings } from "../types.ts";
import { findCheckScripts } from "./check-scripts.ts";
import { type Version, needsText, splitEdits } from "./split.ts";

/** The trees that mix the base and the change. One is absent when it would tell nothing new. */
export interface Rows {
  /** The base with only the change's tests. */
  newTests?: string;
  /** The change with the base's tests, test settings and check scripts. */
  oldTests?: string;
  altered: string[];
  /** Files that could steer the checks but seldom do. They are named only when the checks turn out to depend on them. */
  suspects: string[];
  /** The edits that add or change tests. */
  testEdits: Edit[];
}

export async function composeRows(settings: ProverSettings, base: string, tree: string): Promise<Rows> {
  const { repo, checks, setup, workingDirectory } = settings;
  const [edits, files, baseTree] = await Promise.all([
    editsBetween(repo, base, tree, needsText),
    filesOf(repo, base),
    treeOf(repo, base),
  ]);
  const scripts = await findCheckScripts(
    files,
    [...checks, ...setup],
    workingDirectory,
    edits.map(({ path }) => path),
  );
  const splits = await splitEdits(edits, files, scripts, workingDirectory);
  const named = (weight: string): string[] =>
    splits.filter((split) => split.weight === weight).map(({ edit }) => edit.path);
  const [altered, suspects] = [named("altered"), named("suspect")];

  const treeWith = async (from: string, side: "oldTests" | "newTests"): Promise<string> => {
    const entries: TreeEntry[] = [];
    for (const { edit, [side]: version } of splits) if (version) entries.push(await entryOf(repo, edit, version));
    // Removals go first, for where a file and a folder have traded places.
    return withEntries(
      repo,
      from,
      entries.sort((a, b) => Number(b.mode === ABSENT) - Number(a.mode === ABSENT)),
    );
  };
  const [oldTests, newTests] = await Promise.all([
    altered.length + suspects.length > 0 ? treeWith(tree, "oldTests") : tree,
    splits.some(({ addsTests }) => addsTests) ? treeWith(base, "newTests") : tree,
  ]);
  return {
    oldTests: oldTests === tree ? undefined : oldTests,
    newTests: newTests === tree || newTests === baseTree ? undefined : newTests,
    altered,
    suspects,
    testEdits: splits.filter(({ addsTests }) => addsTests).map(({ edit }) => edit),
  };
}

async function entryOf(repo: Repository, { path, before, after }: Edit, version: Version): Promise<TreeEntry> {
  if (typeof version === "string") return version === "base" ? before : after;
  return { path, mode: after.mode, id: await writeBlob(repo, Buffer.from(version.text)) };
}
