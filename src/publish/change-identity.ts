import { createHash } from "node:crypto";
import type { Repository } from "../git/types.ts";

/**
 * The same for the same lines added to and taken from the same files, wherever other commits have moved them.
 * `git patch-id` would not do: it ignores white space, which is all that many lint fixes change.
 */
export async function identityOf(repo: Repository, from: string, to: string): Promise<string> {
  const patch = await repo.gitBytes(["diff-tree", "-r", "-p", "-U0", "--binary", "--no-renames", from, to]);
  const lines = patch.toString("latin1").replace(/(?<=^|\n)(@@|index) [^\n]*/g, "$1");
  return createHash("sha256").update(lines, "latin1").digest("hex").slice(0, 32);
}
