import { join } from "node:path";
import { joinNul } from "../../paths.ts";
import { copyIndex } from "../git-dir.ts";
import type { Calls } from "../protocol.ts";
import { findChanges } from "./changes.ts";
import type { Context } from "./git.ts";
import { repair } from "./prepare.ts";

/** An edited LFS file is stored whole, since its object could not leave the sandbox. Delivery makes the pointer. */
const WITHOUT_LFS = ["-c", "filter.lfs.process=", "-c", "filter.lfs.clean="];

type Taken = { answer: Calls["snapshot"]["answer"]; bytes?: Buffer };

/** The files as a tree, with a pack of the objects that the host lacks. It has those of the tree `known`. */
export async function takeSnapshot(context: Context, known: string): Promise<Taken> {
  try {
    return await take(context, known);
  } catch {
    await repair(context.git, context.layout);
    return take(context, context.layout.tree);
  }
}

async function take(context: Context, known: string): Promise<Taken> {
  const { git, layout } = context;
  const { written, deleted, modeChanges, ...rest } = await findChanges(context);
  if (written.length + deleted.length + modeChanges.length === 0) return { answer: { tree: layout.tree, ...rest } };

  // Always built on the starting index, so that the tree depends on the files alone and not on earlier snapshots.
  const index = join(git.dir, "next-index");
  copyIndex(join(git.dir, "index"), index);
  if (deleted.length > 0)
    await git(["update-index", "--force-remove", "-z", "--stdin"], { index, input: joinNul(deleted) });
  if (modeChanges.length > 0) {
    const input = joinNul(modeChanges.map(({ mode, id, path }) => `${mode} ${id}\t${path}`));
    await git(["update-index", "-z", "--index-info"], { index, input });
  }
  const add = [...WITHOUT_LFS, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
  await git(add, { index, input: joinNul(written) });
  const tree = (await git(["write-tree", "--missing-ok"], { index })).toString().trim();
  if (tree === known || tree === layout.tree) return { answer: { tree, ...rest } };

  const input = `${tree}\n^${known}\n^${layout.tree}\n`;
  const bytes = await git(["pack-objects", "--revs", "--stdout", "--window=0", "-q"], { input });
  return { answer: { tree, ...rest }, bytes };
}
