import { join } from "node:path";
import { diffEntries } from "../../git/trees.ts";
import { textOf } from "../disk.ts";
import type { GitSeed } from "../git-dir.ts";
import { isWithin } from "../paths.ts";
import type { Layout } from "../protocol.ts";
import type { Location } from "../backend.ts";
import type { Borrowed } from "./borrowed.ts";
import type { Source } from "./source.ts";
import { findDrift } from "./survey.ts";

/** The folders of git objects and indexes that a worker reads. */
export function borrowedFolders(source: Source): string[] {
  const nested = source.survey.nested.flatMap(({ path, borrowed }) =>
    borrowed && isOpen(source, path) ? borrowed : [],
  );
  const all = [ownGit(source), ...nested];
  return [...new Set(all.flatMap(({ objects, indexDir }) => [...objects, indexDir]))];
}

interface Wanted {
  commit: string;
  tree: string;
  /** What the work began with. Its files are tracked, so one that `tree` lacks was deleted. */
  workTree: string;
  /** Whether the location shows the checkout as it is now, which may not be as it was surveyed. */
  mayHaveDrifted: boolean;
}

export async function layoutOf(given: Source, location: Location, wanted: Wanted): Promise<Layout> {
  const { commit, tree, workTree, mayHaveDrifted } = wanted;
  // In the user's own files, a placeholder must never take a hidden file's place.
  const source = location.inPlace ? { ...given, hiding: undefined } : given;
  const { repo, survey } = source;
  const [censored, changed, drift] = await Promise.all([
    source.hiding?.history.add(commit, tree),
    changedSinceHead(source, [workTree, tree]),
    mayHaveDrifted ? findDrift(repo, survey) : [],
  ]);
  const hidden = new Set(survey.hidden);
  const nowTracked = survey.untracked.filter((path) => changed.has(path));
  const replacedLocalEdits = survey.locallyEdited.filter((path) => changed.has(path));
  const differing = new Set([...survey.dirty, ...nowTracked, ...replacedLocalEdits, ...drift]);
  const adopted = [...differing].filter((path) => location.inPlace || !hidden.has(path));
  const untracked = survey.untracked.filter((path) => !changed.has(path));

  const branch = `refs/heads/${(commit === survey.head?.commit && repo.branch) || "errand"}`;
  const seed = seedOf(ownGit(source), location, survey.config + location.gitConfig, commit);
  Object.assign(seed.files, {
    HEAD: `ref: ${branch}\n`,
    [branch]: `${commit}\n`,
    // A branch named errand/x would keep one named errand from being written.
    "packed-refs": censored?.refs ?? survey.refs.replace(/^\w+ refs\/heads\/errand\/.*\n/gm, ""),
    "info/attributes": survey.info.attributes,
    "info/sparse-checkout": survey.info["sparse-checkout"],
    "info/exclude": survey.info.exclude + untracked.map(exactPattern).join(""),
  });
  return {
    commit,
    tree,
    inPlace: location.inPlace,
    git: seed,
    nested: survey.nested.map(({ path, borrowed }) => ({
      path,
      git:
        borrowed && isOpen(source, path)
          ? seedOf(borrowed, location, survey.config + location.gitConfig, borrowed.head ?? "")
          : undefined,
    })),
    current: differing.size === 0 ? survey.head?.tree : undefined,
    isSparse: survey.isSparse,
    adopted,
    rescueDir: join(repo.stateDir, "replaced"),
    hidden: survey.hidden,
    hiddenTracked: censored?.hiddenTracked ?? [],
    hiddenBlobs: censored?.hiddenBlobs ?? [],
    untracked,
    ignored: survey.ignored,
    locallyEdited: survey.locallyEdited.filter((path) => !changed.has(path) && !hidden.has(path)),
    replacedLocalEdits,
    commandIndex: join(location.inPlace ? repo.checkoutGitDir : join(location.root, ".git"), "index"),
    scannedAt: survey.at,
    unavailableFilters: survey.unavailableFilters,
    original: location.original,
  };
}

function ownGit({ repo, survey, hiding }: Source): Borrowed {
  const objects = hiding ? [hiding.history.objects] : [join(repo.gitDir, "objects"), ...survey.own.objects];
  // A fetch may have moved the edge of a shallow history.
  return { ...survey.own, objects, shallow: textOf(join(repo.gitDir, "shallow")) };
}

/** A nested repository's objects would give away any file that is hidden in it. */
function isOpen({ survey }: Source, path: string): boolean {
  return !survey.hidden.some((hidden) => isWithin(hidden, path));
}

function seedOf({ objects, indexDir, shallow }: Borrowed, location: Location, config: string, commit: string): GitSeed {
  const format = commit.length === 64 ? "sha256" : "sha1";
  const files = {
    HEAD: `${commit}\n`,
    config: `[core]\n\trepositoryformatversion = 1\n\tsafecrlf = false\n[extensions]\n\tobjectformat = ${format}\n[gc]\n\tauto = 0\n${config}`,
    "objects/info/alternates": objects.map((folder) => `${location.seenAs(folder)}\n`).join(""),
    ...(shallow && { shallow }),
  };
  return { files, indexDir: location.seenAs(indexDir) };
}

/** The paths where one of these trees differs from HEAD. They matter only if the job left files of its own. */
async function changedSinceHead({ repo, survey }: Source, trees: string[]): Promise<Set<string>> {
  if (survey.untracked.length + survey.locallyEdited.length === 0) return new Set();
  const from = survey.head?.tree ?? (await repo.git(["mktree"]));
  const changes = await Promise.all([...new Set(trees)].map((tree) => diffEntries(repo, from, tree)));
  return new Set(changes.flat().map(({ path }) => path));
}

function exactPattern(path: string): string {
  return /[\r\n]/.test(path) ? "" : `/${path.replace(/[\\*?[ ]/g, "\\$&")}\n`;
}
