import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openRepository } from "../../../git/repository.ts";
import { filesOf } from "../../../git/trees.ts";
import type { Repository, TreeFiles } from "../../../git/types.ts";
import { snapshotWorkingTree } from "../../../git/working-tree.ts";
import { isSecretFile } from "../../../sandbox/credentials.ts";

/** The working tree as it stands, uncommitted files included. */
export interface Checkout {
  repo: Repository;
  commit: string;
  tree: string;
  files: TreeFiles;
}

/** Opens the checkout that holds `cwd` for `use`, and removes its temporary files afterwards. */
export async function withCheckout<T>(cwd: string, use: (checkout: Checkout) => Promise<T>): Promise<T> {
  const stateDir = realpathSync(mkdtempSync(join(tmpdir(), "errand-")));
  try {
    const repo = await openRepository(cwd, stateDir);
    const { commit, tree } = await snapshotWorkingTree(repo, (path) => isSecretFile(repo.root, path));
    return await use({ repo, commit, tree, files: await filesOf(repo, tree) });
  } finally {
    rmSync(stateDir, { recursive: true, force: true });
  }
}
