// To a workspace, what set-up wrote to the checkout is like what an earlier step of the job left: never part of a change.
import { join } from "node:path";
import { parseStatus } from "../git/status.ts";
import { diffEntries } from "../git/trees.ts";
import { parentsOf } from "../paths.ts";
import { loadState, saveState } from "../state-file.ts";
import type { Source } from "./checkout/source.ts";
import { statOf } from "./disk.ts";
import type { Workspace } from "./types.ts";

const MAX_STATUS_BYTES = 64 * 2 ** 20;
/** Past this many untracked files, such as a `node_modules` that git does not ignore, whole folders are named. */
const MAX_UNTRACKED = 1000;
const PACKAGES = /(^|\/)((node_modules|vendor|deps|Pods|\.yarn|\.[tn]ox|[^/]+\.egg-info)\/|\.pnp\.[\w.]+$)/;

/** The paths by which a layer differs from the checkout. */
interface LayerFiles {
  at: number;
  dirty: string[];
  untracked: string[];
  ignored: string[];
}

/**
 * Hides every file that git does not track, or is told to overlook, and the job's edits to the others. Any of them may
 * hold a credential. A model may also have written one in an earlier run, and a package manager would obey it.
 */
export function withOnlyTrackedFiles(source: Source, isKept: (path: string) => boolean = () => false): Source {
  const { repo, checkout } = source;
  const outsideGit = [...checkout.untracked, ...checkout.ignored].filter((path) => !isKept(path));
  const hidden = new Set([
    ...outsideGit.map((path) => path.replace(/\/$/, "")),
    ...checkout.locallyEdited,
    ...checkout.hidden,
  ]);
  // The workspace gets the committed text, but the checkout as the job left it can be read too.
  const edited = checkout.dirty.filter((path) => statOf(repo.root, path)?.isFile()).map((path) => [path, ""]);
  const isInLeftover = (path: string): boolean => parentsOf(path).some((parent) => hidden.has(parent));
  return {
    ...source,
    checkout: {
      ...checkout,
      hidden: [...hidden].filter((path) => !isInLeftover(path)),
      nested: checkout.nested.filter(({ path }) => !hidden.has(path) && !isInLeftover(path)),
      redacted: { ...checkout.redacted, ...Object.fromEntries(edited) },
    },
  };
}

/** A stranger can have all that commands read published. So they get what is committed, and the packages to run it. */
export function forStranger(source: Source): Source {
  const isEnvironment = (folder: string): boolean => statOf(source.repo.root, `${folder}/pyvenv.cfg`) !== undefined;
  return withOnlyTrackedFiles(source, (path) => PACKAGES.test(path) || parentsOf(`${path}.`).some(isEnvironment));
}

/** Notes what set-up has written in its workspace, which began with `tree`. */
export async function recordLayer(
  workspace: Workspace,
  { repo, checkout }: Source,
  { folder, name, tree }: { folder: string; name: string; tree: string },
): Promise<void> {
  const status = async (untracked: "all" | "normal"): Promise<Omit<LayerFiles, "at">> => {
    const file = "/tmp/errand-status";
    const command = `git status --porcelain -z --no-renames --ignore-submodules --ignored=matching -u${untracked} >${file}`;
    const options = { cwd: ".", timeoutMs: 300_000, signal: new AbortController().signal };
    const { exitCode, output } = await workspace.run(command, options);
    const entry = await workspace.read(file, MAX_STATUS_BYTES);
    if (exitCode !== 0 || entry.kind !== "file") throw new Error(`git status failed after it: ${output.text.trim()}`);
    return parseStatus(entry.bytes);
  };
  const all = await status("all");
  const found = all.untracked.length > MAX_UNTRACKED ? await status("normal") : all;
  const checkedOut = checkout.head ? await diffEntries(repo, checkout.head.tree, tree) : [];
  const files: LayerFiles = {
    ...found,
    at: Date.now(),
    dirty: [...checkedOut.map(({ path }) => path), ...found.dirty],
  };
  saveState(fileOf(folder, name), files);
}

/** The source as a workspace on these layers finds it. */
export function withLayers(source: Source, folder: string, names: string[]): Source {
  const all = [source.checkout, ...names.flatMap((name) => loadState<LayerFiles>(fileOf(folder, name)) ?? [])];
  const merged = (key: Exclude<keyof LayerFiles, "at">): string[] => [...new Set(all.flatMap((files) => files[key]))];
  const files: LayerFiles = {
    at: Math.max(...all.map(({ at }) => at)),
    dirty: merged("dirty"),
    untracked: merged("untracked"),
    ignored: merged("ignored"),
  };
  return { ...source, checkout: { ...source.checkout, ...files } };
}

function fileOf(folder: string, name: string): string {
  return join(folder, `layer-${name}.json`);
}
