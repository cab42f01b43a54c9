import { writeBlob } from "../../git/blobs.ts";
import { ABSENT, type Edit, editsBetween, filesOf, treeOf, withEntries } from "../../git/trees.ts";
import type { Repository, TreeEntry } from "../../git/types.ts";
import type { ChangeSummary, TestEdit, TreeName } from "../types.ts";
import { findCheckScripts } from "./check-scripts.ts";
import { mayHoldTests } from "./roles.ts";
import { type Split, type Version, needsText, splitEdits } from "./split.ts";

export interface Subject {
  repo: Repository;
  /** The commit of the code before. */
  base: string;
  tree: string;
  /** The checks and set-up steps, whose scripts count as settings. */
  commands: { run: string; cwd: string }[];
  workingDirectory: string;
}

export interface Composition {
  summary: ChangeSummary;
  /** A mixed tree is the same as `before` or `change` when it would tell nothing new. */
  trees: Record<TreeName, string>;
  /** Whether the code before has any file that may hold tests. */
  hadTests: boolean;
}

/** Parts a change into product, tests and settings, and makes the trees that mix it with the code before. */
export async function composeTrees({ repo, base, tree, commands, workingDirectory }: Subject): Promise<Composition> {
  const [edits, files, before] = await Promise.all([
    editsBetween(repo, base, tree, needsText),
    filesOf(repo, base),
    treeOf(repo, base),
  ]);
  const paths = edits.map(({ path }) => path);
  const scripts = await findCheckScripts(files, commands, workingDirectory, paths);
  const splits = await splitEdits(edits, files, scripts, workingDirectory);
  const settings = splits.filter(({ role }) => role === "setting");

  const treeWith = async (from: string, side: "oldTests" | "newTests", parts: Split[]): Promise<string> => {
    const entries: TreeEntry[] = [];
    for (const { edit, [side]: version } of parts) if (version) entries.push(await entryOf(repo, edit, version));
    // Removals go first, for where a file and a folder have traded places.
    entries.sort((a, b) => Number(b.mode === ABSENT) - Number(a.mode === ABSENT));
    return entries.length > 0 ? withEntries(repo, from, entries) : from;
  };
  const [oldTests, oldSettings, newTests] = await Promise.all([
    treeWith(tree, "oldTests", splits),
    treeWith(tree, "oldTests", settings),
    treeWith(before, "newTests", splits),
  ]);
  return {
    summary: {
      paths,
      touchesCode: splits.some(({ role }) => role !== "test" && role !== "support" && role !== "document"),
      tests: splits.flatMap(testEditOf),
      settings: settings.map(({ edit }) => edit.path),
    },
    trees: { change: tree, before, newTests, oldTests, oldSettings },
    hadTests: files.paths.some(mayHoldTests),
  };
}

function testEditOf({ role, edit: { path, before, after, oldText, newText } }: Split): TestEdit[] {
  if (role !== "test" && role !== "support" && role !== "inline") return [];
  const status = before.mode === ABSENT ? "added" : after.mode === ABSENT ? "deleted" : "modified";
  return [{ path, role, status, oldText, newText }];
}

async function entryOf(repo: Repository, { path, before, after }: Edit, version: Version): Promise<TreeEntry> {
  if (typeof version === "string") return version === "base" ? before : after;
  return { path, mode: after.mode, id: await writeBlob(repo, Buffer.from(version.text)) };
}
