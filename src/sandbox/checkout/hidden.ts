// What commands must not see of the checkout: files in its working tree, and their contents in its history.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { deflateSync } from "node:zlib";
import pLimit from "p-limit";
import type { Repository } from "../../git/types.ts";
import { hiddenBy } from "../../policy/paths.ts";
import { isCredentialFile, isSecretFile, isSettingsFile, withoutCredentials } from "../credentials.ts";
import { isFolder, isGenerated, onDisk, textOf, walk } from "../disk.ts";
import type { WorkspaceSettings } from "../types.ts";

const MAX_FOLDERS = 1000;
/** Bounds the delay before the first request. Later files, the deepest, are read only if their names suggest secrets. */
const MAX_FILES_READ = 2000;

export interface HiddenFiles {
  /** Files and folders of the checkout that commands must not see. */
  hidden: string[];
  /** What commands see instead of untracked settings files that hold credentials. */
  redacted: Record<string, string>;
}

/** `outsideGit` are the untracked and ignored paths. A relative entry in `expose` lifts the default for that path. */
export function findHiddenFiles(root: string, outsideGit: string[], { hide, expose }: WorkspaceSettings): HiddenFiles {
  const isExposed = hiddenBy(expose.filter((path) => !isAbsolute(path) && !path.startsWith("~")));
  const paths = withContents(root, outsideGit).filter((path) => !isExposed(path));
  const files = paths.filter((path) => !isFolder(path));
  const folders = paths.filter((path) => isFolder(path) && isCredentialFile(path)).map((path) => path.slice(0, -1));
  const secrets = files.filter((path, index) => isSecretFile(root, path, index < MAX_FILES_READ && !isGenerated(path)));
  const everything = hide.length > 0 ? walk(root, [""], (folder) => basename(folder) !== ".git") : [];
  const listed = everything
    .filter((path) => path && !isFolder(path) && basename(path) !== ".git")
    .filter(hiddenBy(hide));
  const hidden = new Set([...folders, ...secrets, ...listed]);

  const redacted: Record<string, string> = {};
  for (const path of files.filter((one) => isSettingsFile(one) && !hidden.has(one))) {
    const text = textOf(onDisk(root, path)) ?? "";
    if (withoutCredentials(text) !== text) redacted[path] = withoutCredentials(text);
  }
  return { hidden: [...hidden], redacted };
}

/** Of a generated folder, only the top is searched. */
function withContents(root: string, outsideGit: string[]): string[] {
  const listed = new Set(outsideGit);
  let entered = 0;
  return walk(
    root,
    outsideGit,
    (folder) => listed.has(folder) || (!isGenerated(folder.slice(0, -1)) && ++entered <= MAX_FOLDERS),
  );
}

const PLACEHOLDER = "This file is hidden by errand's policy.\n";

interface Redacted {
  /** The tree's hidden paths. */
  hiddenTracked: string[];
  hiddenBlobs: string[];
  /** Lines of a `packed-refs` file, which put the placeholder in place of each. */
  refs: string;
}

/**
 * Git objects for a sandbox that must not see some files: the history is copied to `folder` without their contents.
 * Git is told to show a placeholder for each, so that log, diff and checkout still work.
 */
export class RedactedHistory {
  readonly objects: string;
  readonly #repo: Repository;
  readonly #isHidden: (path: string) => boolean;
  readonly #secret = new Set<string>();
  /** Commits whose history is copied, as far as the edge of a shallow clone. */
  #copied: string[] = [];
  #edge: string | undefined;
  readonly #packed = new Set<string>();
  readonly #inTurn = pLimit(1);

  constructor(repo: Repository, folder: string, isHidden: (path: string) => boolean) {
    this.objects = folder;
    this.#repo = repo;
    this.#isHidden = isHidden;
    mkdirSync(join(folder, "pack"), { recursive: true });
  }

  /** Copies what this commit and tree need. */
  add(commit: string, tree: string): Promise<Redacted> {
    return this.#inTurn(() => this.#add(commit, tree));
  }

  async #add(commit: string, tree: string): Promise<Redacted> {
    const { git } = this.#repo;
    const edge = textOf(join(this.#repo.gitDir, "shallow"));
    if (edge !== this.#edge) [this.#copied, this.#edge] = [[], edge];
    const known = ["--not", ...this.#copied];
    const objects = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any"];
    const [log, listing, inHistory, inTree, placeholder, empty] = await Promise.all([
      git(["log", "--format=", "--raw", "-z", "-m", "--root", "--no-renames", "--no-abbrev", commit, ...known]),
      git(["ls-tree", "-r", "-z", tree]),
      git([...objects, commit, ...known]),
      // Apart from the history, because a partial clone may have fetched an old commit's files only now.
      git([...objects, tree, `${commit}^{tree}`]),
      git(["hash-object", "-w", "--stdin"], { input: PLACEHOLDER }),
      git(["hash-object", "--stdin"]),
    ]);
    const filesIn = (text: string, entry: RegExp): { id: string; path: string }[] =>
      [...text.matchAll(entry)].map(([, id = "", path = ""]) => ({ id, path }));
    const present = filesIn(listing, /\d+ blob (\w+)\t([^\0]*)\0/g);
    const past = filesIn(log, /:\d+ \d+ \w+ (\w+) \w+\0([^\0]*)\0/g).filter(({ id }) => !/^0+$/.test(id));
    for (const { id, path } of [...present, ...past]) if (id !== empty && this.#isHidden(path)) this.#secret.add(id);
    // Content that a visible file also has is not hidden.
    const shown = present.filter(({ id, path }) => !this.#isHidden(path) && this.#secret.delete(id));

    const wanted = `${inHistory}\n${inTree}`
      .split("\n")
      .filter((id) => id && !this.#secret.has(id) && !this.#packed.has(id));
    const input = `${[...wanted, ...shown.map(({ id }) => id), placeholder].join("\n")}\n`;
    await git(["pack-objects", "-q", "--window=0", join(this.objects, "pack/pack")], { input });
    this.#copied.push(commit);
    for (const id of wanted) this.#packed.add(id);
    for (const id of this.#secret) this.#writePlaceholder(id);
    return {
      hiddenTracked: present.map(({ path }) => path).filter(this.#isHidden),
      hiddenBlobs: [...this.#secret],
      refs: [...this.#secret].map((id) => `${placeholder} refs/replace/${id}\n`).join(""),
    };
  }

  /** Git refuses to commit a tree with a missing object, even one that has a replacement. */
  #writePlaceholder(id: string): void {
    const folder = join(this.objects, id.slice(0, 2));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, id.slice(2)), deflateSync(`blob ${PLACEHOLDER.length}\0${PLACEHOLDER}`));
  }
}
