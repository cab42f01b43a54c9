// File operations on a checkout. Paths are relative to `root`, and no link is ever followed.
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { messageOf } from "../errors.ts";
import { decodePath, encodePath, parentsOf } from "../paths.ts";

/**
 * Writes and deletes files, all or none. `stage` puts the new files in a folder on the same disk, so a full disk fails
 * before anything is touched. They are then renamed into place, and the old ones are kept until that is done.
 */
export async function replaceFiles(
  root: string,
  { written, deleted }: Record<"written" | "deleted", string[]>,
  stage: (folder: string) => Promise<void>,
): Promise<void> {
  const temp = basename(fs.mkdtempSync(join(root, ".errand-")));
  const at = (...parts: string[]): Buffer => encodePath(join(root, ...parts));
  const undo: (() => void)[] = [];
  const moveUndoably = (from: string, to: string): void => {
    move(join(root, from), join(root, to));
    undo.push(() => move(join(root, to), join(root, from)));
  };
  const setAside = (path: string): void => {
    if (statOf(root, path)) moveUndoably(path, join(temp, `old-${undo.length}`));
  };
  try {
    fs.writeFileSync(at(temp, ".gitignore"), "*\n");
    fs.mkdirSync(at(temp, "new"));
    await stage(join(root, temp, "new"));
    deleted.forEach(setAside);
    for (const path of written) {
      for (const folder of parentsOf(path).filter((parent) => !statOf(root, parent))) {
        fs.mkdirSync(at(folder));
        undo.push(() => fs.rmdirSync(at(folder)));
      }
      const staged = join(temp, "new", path);
      const [old, fresh] = [statOf(root, path), statOf(root, staged)];
      // Git knows only whether a file is executable. A private file must stay private.
      if (old?.isFile() && fresh?.isFile() && (old.mode & 0o100) === (fresh.mode & 0o100)) {
        fs.chmodSync(at(staged), old.mode & 0o777);
      }
      setAside(path);
      moveUndoably(staged, path);
    }
  } catch (error) {
    try {
      for (const step of undo.reverse()) step();
    } catch (cause) {
      throw new Error(`${messageOf(error)}. Some files could not be put back, and are in ${join(root, temp)}.`, {
        cause,
      });
    }
    fs.rmSync(at(temp), { recursive: true, force: true });
    throw new Error(`${messageOf(error).replace(/\.$/, "")}. No file was changed.`, { cause: error });
  }
  fs.rmSync(at(temp), { recursive: true, force: true });
  for (const path of deleted) removeEmptyParents(root, path);
}

export function statOf(root: string, path: string): fs.Stats | undefined {
  return fs.lstatSync(encodePath(join(root, path)), { throwIfNoEntry: false });
}

/** The file or link that stands where the path needs a folder. */
export function fileAbove(root: string, path: string): string | undefined {
  return parentsOf(path).find((parent) => statOf(root, parent)?.isDirectory() === false);
}

/** Everything but folders below the path, ignored or not. */
export function filesBelow(root: string, path: string): string[] {
  if (!statOf(root, path)?.isDirectory()) return [];
  return fs.readdirSync(encodePath(join(root, path)), "buffer").flatMap((name) => {
    const child = `${path}/${decodePath(name)}`;
    return statOf(root, child)?.isDirectory() ? filesBelow(root, child) : child;
  });
}

/** As git does, it spares the folder that the process is in. */
function removeEmptyParents(root: string, path: string): void {
  try {
    for (const parent of parentsOf(path).reverse()) {
      if (join(root, parent) === process.cwd() || fileAbove(root, parent)) return;
      fs.rmdirSync(encodePath(join(root, parent)));
    }
  } catch {
    // The folder holds something, or is gone already.
  }
}

function move(from: string, to: string): void {
  const [source, target] = [encodePath(from), encodePath(to)];
  try {
    fs.renameSync(source, target);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
    // Part of the checkout is on another mount. Nothing is at the target, and Node removes a copy that fails.
    if (fs.lstatSync(source).isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, "buffer"), target);
    else fs.copyFileSync(source, target, fs.constants.COPYFILE_EXCL);
    fs.unlinkSync(source);
  }
}
