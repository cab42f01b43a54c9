export interface ChangedFile {
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  /** The old path of a renamed file. */
  from?: string;
  /** Lines. Both are absent for a binary file. */
  added?: number;
  removed?: number;
}

/** One path of a tree. Mode `000000` means that it is absent. */
export interface TreeEntry {
  path: string;
  mode: string;
  id: string;
}

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
  signal?: AbortSignal;
}

/**
 * errand's own bare repository. It borrows the checkout's objects and never writes to the checkout, and no
 * command can reach it, so it runs no hook, filter or setting that the model or the repository chose.
 */
export interface Repository {
  /** The checkout's top folder. */
  readonly root: string;
  /** The checkout's own git directory, and the one that it shares with other worktrees (often the same). */
  readonly checkoutGitDir: string;
  readonly checkoutCommonDir: string;
  /** The checkout's HEAD commit, and its tree. Absent in a repository with no commits. */
  readonly head?: string;
  readonly headTree?: string;
  /** The checked-out branch. Absent on a detached HEAD. */
  readonly branch?: string;
  /** The run's private folder. It holds `gitDir`, and is hidden from commands. */
  readonly stateDir: string;
  readonly gitDir: string;
  /** More folders that are hidden from commands, whatever asks for them. */
  readonly concealed?: string[];
  /** Gives stdout without its final newline, or rejects with git's own message. */
  git(args: string[], options?: GitOptions): Promise<string>;
  gitBytes(args: string[], options?: GitOptions): Promise<Buffer>;
}

/** A commit's or a tree's files, readable without a working tree. */
export interface TreeFiles {
  paths: string[];
  /** Decoded as UTF-8 without a byte order mark; follows links inside the tree. Undefined when there is no such file. */
  read(path: string): Promise<string | undefined>;
}
