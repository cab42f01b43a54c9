import { join } from "node:path";
import { diffEntries } from "../../git/trees.ts";
import { isWithin } from "../../paths.ts";
import { textOf } from "../disk.ts";
import type { GitSeed } from "../git-dir.ts";
import type { Layout } from "../protocol.ts";
import type { GitData } from "./git-data.ts";
import { findLaterEdits, type Source } from "./source.ts";

/** The folders of git objects and indexes that a worker reads. */
export function gitFolders(source: Source): string[] {
  const nested = source.checkout.nested.flatMap(({ path, gitData }) =>
    gitData && canShowHistory(source, path) ? gitData : [],
  );
  const all = [ownGit(source), ...nested];
  return [...new Set(all.flatMap(({ objects, indexDir }) => [...objects, indexDir]))];
}

/** What a workspace is to hold. */
export interface LayoutTarget {
  commit: string;
  tree: string;
  /** What the work began with. Its files are tracked, so one that `tree` lacks was deleted. */
  workTree: string;
}

/** A location as its worker sees it. */
interface WorkerView {
  /** The git directory that commands use. */
  gitDir: string;
  /** Holds the checkout as the job prepared it. */
  original: string;
  /** The worker's path for one of the `gitFolders`. */
  seenAs(folder: string): string;
  /** More lines for the settings of its git directories. */
  gitConfig?: string;
  /** It shows the checkout as it is now, which may not be as it was scanned. */
  mayHaveDrifted?: boolean;
}

/** For an overlay or a copy of the checkout. Its hidden files are removed. */
export async function layoutOfCopy(source: Source, target: LayoutTarget, view: WorkerView): Promise<Layout> {
  const layout = await layoutOf(source, target, view);
  const hidden = new Set(layout.hidden);
  return { ...layout, kind: "copy", dirty: layout.dirty.filter((path) => !hidden.has(path)), unreadable: [] };
}

/** For the user's own checkout. Its hidden files stay on the disk, and no placeholder may take the place of one. */
export async function layoutOfCheckout(source: Source, target: LayoutTarget, view: WorkerView): Promise<Layout> {
  const layout = await layoutOf({ ...source, hiding: undefined }, target, view);
  return { ...layout, kind: "checkout", unreadable: layout.hidden };
}

async function layoutOf(
  source: Source,
  { commit, tree, workTree }: LayoutTarget,
  view: WorkerView,
): Promise<Omit<Layout, "kind" | "unreadable">> {
  const { repo, checkout } = source;
  const [redacted, changed, laterEdits] = await Promise.all([
    source.hiding?.history.add(commit, tree),
    changedSinceHead(source, [workTree, tree]),
    view.mayHaveDrifted ? findLaterEdits(repo, checkout) : [],
  ]);
  const hidden = new Set(checkout.hidden);
  const nowTracked = checkout.untracked.filter((path) => changed.has(path));
  const replacedLocalEdits = checkout.locallyEdited.filter((path) => changed.has(path));
  const differing = new Set([...checkout.dirty, ...nowTracked, ...replacedLocalEdits, ...laterEdits]);
  const untracked = checkout.untracked.filter((path) => !changed.has(path));

  const branch = `refs/heads/${(commit === checkout.head?.commit && repo.branch) || "errand"}`;
  const config = checkout.config + (view.gitConfig ?? "");
  const seed = seedOf(ownGit(source), view, config, commit);
  Object.assign(seed.files, {
    HEAD: `ref: ${branch}\n`,
    [branch]: `${commit}\n`,
    // A branch named errand/x would keep one named errand from being written.
    "packed-refs": redacted?.refs ?? checkout.refs.replace(/^\w+ refs\/heads\/errand\/.*\n/gm, ""),
    "info/attributes": checkout.info.attributes,
    "info/sparse-checkout": checkout.info["sparse-checkout"],
    "info/exclude": checkout.info.exclude + untracked.map(exactPattern).join(""),
  });
  return {
    commit,
    tree,
    git: seed,
    nested: checkout.nested.map(({ path, gitData }) => ({
      path,
      git: gitData && canShowHistory(source, path) ? seedOf(gitData, view, config, gitData.head ?? "") : undefined,
    })),
    current: differing.size === 0 ? checkout.head?.tree : undefined,
    isSparse: checkout.isSparse,
    dirty: [...differing],
    backupDir: join(repo.stateDir, "replaced"),
    hidden: checkout.hidden,
    hiddenTracked: redacted?.hiddenTracked ?? [],
    hiddenBlobs: redacted?.hiddenBlobs ?? [],
    untracked,
    ignored: checkout.ignored,
    locallyEdited: checkout.locallyEdited.filter((path) => !changed.has(path) && !hidden.has(path)),
    replacedLocalEdits,
    commandIndex: join(view.gitDir, "index"),
    scannedAt: checkout.at,
    unavailableFilters: checkout.unavailableFilters,
    original: view.original,
  };
}

function ownGit({ repo, checkout, hiding }: Source): GitData {
  const objects = hiding ? [hiding.history.objects] : [join(repo.gitDir, "objects"), ...checkout.own.objects];
  // A fetch may have moved the edge of a shallow history.
  return { ...checkout.own, objects, shallow: textOf(join(repo.gitDir, "shallow")) };
}

/** A nested repository's objects would give away any file that is hidden in it. */
function canShowHistory({ checkout }: Source, path: string): boolean {
  return !checkout.hidden.some((hidden) => isWithin(hidden, path));
}

function seedOf(
  { objects, indexDir, shallow }: GitData,
  { seenAs }: WorkerView,
  config: string,
  commit: string,
): GitSeed {
  const format = commit.length === 64 ? "sha256" : "sha1";
  const files = {
    HEAD: `${commit}\n`,
    config: `[core]\n\trepositoryformatversion = 1\n\tsafecrlf = false\n[extensions]\n\tobjectformat = ${format}\n[gc]\n\tauto = 0\n${config}`,
    "objects/info/alternates": objects.map((folder) => `${seenAs(folder)}\n`).join(""),
    ...(shallow && { shallow }),
  };
  return { files, indexDir: seenAs(indexDir) };
}

/** The paths where one of these trees differs from HEAD. They matter only if the job left files of its own. */
async function changedSinceHead({ repo, checkout }: Source, trees: string[]): Promise<Set<string>> {
  if (checkout.untracked.length + checkout.locallyEdited.length === 0) return new Set();
  const from = checkout.head?.tree ?? (await repo.git(["mktree"]));
  const changes = await Promise.all([...new Set(trees)].map((tree) => diffEntries(repo, from, tree)));
  return new Set(changes.flat().map(({ path }) => path));
}

function exactPattern(path: string): string {
  return /[\r\n]/.test(path) ? "" : `/${path.replace(/[\\*?[ ]/g, "\\$&")}\n`;
}
