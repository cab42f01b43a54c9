// What set-up installs is kept as lower layers for the overlays of later sandboxes. All locations are side by side:
//   setup/        the one location in which set-up runs, job after job. Its home folder and caches serve every job.
//   layers/NAME/  what one job's set-up wrote to the checkout, to interpreters and to its temporary folder.
import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin, parentsOf } from "../../paths.ts";
import { Skeleton } from "./skeleton.ts";
import type { View } from "./view.ts";

export const SETUP_FOLDER = "setup";

/** The folder in a location that holds the overlay of one of the host's folders. It is short, as mount options must be. */
export function overlayName(path: string): string {
  return createHash("sha256").update(path).digest("hex").slice(0, 12);
}

/** The folders that hold what set-up wrote to `path`, for a location in `folder`. The first is on top. */
export function layersOf(folder: string, names: string[], path: string, view: View): string[] {
  if (names.length === 0) return [];
  const setup = join(dirname(folder), SETUP_FOLDER);
  const shared =
    path === view.home
      ? new Skeleton(join(setup, "files")).folder(path)
      : join(setup, "layers", overlayName(path), "upper");
  const own = names.map((name) => join(dirname(folder), "layers", name, overlayName(path)));
  return [...own, shared].filter((layer) => existsSync(layer) && readdirSync(layer).length > 0);
}

/** Moves what belongs to one job out of the set-up location in `folder`, which can then serve the next. */
export function saveLayer(
  folder: string,
  name: string,
  { view, root, temp, concealed }: { view: View; root: string; temp: string; concealed: string[] },
): void {
  const layer = join(dirname(folder), "layers", name);
  mkdirSync(layer, { recursive: true });
  renameSync(join(folder, "files", temp), join(layer, overlayName(temp)));
  const interpreters = [...view.folders.keys()].filter((path) => holdsInterpreters(path, view));
  for (const path of [root, ...interpreters]) {
    const upper = join(folder, "layers", overlayName(path), "upper");
    if (existsSync(upper)) renameSync(upper, join(layer, overlayName(path)));
  }
  for (const path of concealed) removeWhiteout(join(layer, overlayName(root)), path);
}

/** Packages are installed beside an interpreter, and two jobs may want different versions of one. */
function holdsInterpreters(folder: string, { env }: View): boolean {
  const isToolCache = env.RUNNER_TOOL_CACHE !== undefined && isWithin(folder, env.RUNNER_TOOL_CACHE);
  return isToolCache || ["bin", "shims"].some((name) => existsSync(join(folder, name, "python3")));
}

/** An overlay records a removal as a character device. No link on the way to it is followed. */
function removeWhiteout(upper: string, path: string): void {
  const statOf = (one: string): ReturnType<typeof lstatSync> => lstatSync(join(upper, one), { throwIfNoEntry: false });
  if (parentsOf(path).every((parent) => statOf(parent)?.isDirectory()) && statOf(path)?.isCharacterDevice())
    rmSync(join(upper, path));
}
