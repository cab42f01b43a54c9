// What commands must not see of the checkout: files in its working tree, and their contents in its history.
import { isUtf8 } from "node:buffer";
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { deflateSync } from "node:zlib";
import pLimit from "p-limit";
import { linesWith } from "../../git/blobs.ts";
import { blobsOf } from "../../git/trees.ts";
import type { Repository } from "../../git/types.ts";
import { hiddenBy } from "../../policy/paths.ts";
import { MIN_SECRET_LENGTH, secretsIn } from "../../secrets/shapes.ts";
import {
  isCredentialFile,
  isSecretFile,
  isSettingsFile,
  MAX_SEARCHED_BYTES,
  searchableText,
  secretValuesIn,
  withoutCredentials,
} from "../credentials.ts";
import { contentOf, isFolder, isGenerated, onDisk, statOf, textOf, walk } from "../disk.ts";
import type { WorkspaceSettings } from "../types.ts";

/** It turns up in error messages, so it says what it is. */
const HIDDEN_VALUE = "hidden-by-errand";
const MAX_SEARCHES = 100;

export interface HiddenFiles {
  /** Files and folders of the checkout that commands must not see. */
  hidden: string[];
  /** What commands see instead of files that hold credentials among other things. */
  redacted: Record<string, string>;
}

/**
 * `outsideGit` are the untracked and ignored paths, and `edited` the tracked files that differ from HEAD. A relative
 * entry in `expose` lifts the default for that path.
 */
export async function findHiddenFiles(
  repo: Repository,
  { outsideGit, edited }: { outsideGit: string[]; edited: string[] },
  { hide, expose, env }: WorkspaceSettings,
): Promise<HiddenFiles> {
  const { root } = repo;
  const isExposed = hiddenBy(expose.filter((path) => !isAbsolute(path) && !path.startsWith("~")));
  const everything = hide.length > 0 ? walk(root, [""], (folder) => basename(folder) !== ".git") : [];
  const hidden = new Set(
    everything.filter((path) => path && !isFolder(path) && basename(path) !== ".git").filter(hiddenBy(hide)),
  );
  const redacted: Record<string, string> = {};
  const held = secretsIn(process.env).filter((value) => value.length >= MIN_SECRET_LENGTH);
  const suspects: { path: string; values: string[] }[] = [];
  const [listed, tracked] = [new Set(outsideGit), new Set(edited)];
  // Of a generated folder, only the top is searched.
  const outside = walk(root, outsideGit, (folder) => listed.has(folder) || !isGenerated(folder.slice(0, -1)));

  for (const path of [...outside, ...edited].filter((one) => !isExposed(one) && !hidden.has(one))) {
    if (isFolder(path)) {
      if (isCredentialFile(path)) hidden.add(path.slice(0, -1));
    } else if (isSettingsFile(path)) {
      const text = textOf(onDisk(root, path)) ?? "";
      if (withoutCredentials(text) !== text) redacted[path] = withoutCredentials(text);
    } else {
      const text = searchableText(root, path);
      if (!tracked.has(path) && isSecretFile(root, path, text)) hidden.add(path);
      else if (text) suspects.push({ path, values: secretValuesIn(path, text, held) });
    }
  }

  const granted = env.map((name) => process.env[name]).join("\n");
  const found = suspects.flatMap(({ values }) => values).filter((value) => !granted.includes(value));
  const fresh = await uncommitted(repo, found);
  for (const { path, values } of suspects) {
    const secrets = [...new Set(values)].filter((value) => fresh.has(value)).sort((a, b) => b.length - a.length);
    if (secrets.length === 0) continue;
    const bytes = contentOf(root, path, MAX_SEARCHED_BYTES);
    if (bytes && isUtf8(bytes) && !statOf(root, path)?.isSymbolicLink())
      redacted[path] = secrets.reduce((text, value) => text.replaceAll(value, HIDDEN_VALUE), bytes.toString());
    else if (!tracked.has(path)) hidden.add(path);
  }
  return { hidden: [...hidden], redacted };
}

/** A value that is committed, such as a test database's password, is no secret. */
async function uncommitted(repo: Repository, values: string[]): Promise<Set<string>> {
  const fresh = new Set(values);
  // Git searches for each text in turn.
  const searched = [...fresh].filter((value) => !/[\r\n]/.test(value)).slice(0, MAX_SEARCHES);
  const lines = searched.length > 0 && repo.head ? await linesWith(repo, repo.head, searched, 0) : "";
  for (const value of searched) if (lines.includes(value)) fresh.delete(value);
  return fresh;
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
    const [log, present, inHistory, inTree, placeholder, empty] = await Promise.all([
      git(["log", "--format=", "--raw", "-z", "-m", "--root", "--no-renames", "--no-abbrev", commit, ...known]),
      blobsOf(this.#repo, tree),
      git([...objects, commit, ...known]),
      // Apart from the history, because a partial clone may have fetched an old commit's files only now.
      git([...objects, tree, `${commit}^{tree}`]),
      git(["hash-object", "-w", "--stdin"], { input: PLACEHOLDER }),
      git(["hash-object", "--stdin"]),
    ]);
    const past = [...log.matchAll(/:\d+ \d+ \w+ (\w+) \w+\0([^\0]*)\0/g)]
      .map(([, id = "", path = ""]) => ({ id, path }))
      .filter(({ id }) => !/^0+$/.test(id));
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
