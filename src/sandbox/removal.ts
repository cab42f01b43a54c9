import { existsSync } from "node:fs";
import { execa } from "execa";
import { rootCommands } from "./isolated/namespaces.ts";

/** Removes what workspaces left in a folder. What cannot be removed stays: it is in a temporary folder. */
export async function removeFolder(folder: string, mayUseRoot = false): Promise<void> {
  // The kernel leaves folders of root's in an overlay, and commands leave read-only ones.
  const asRoot = mayUseRoot ? rootCommands(["rm", "-rf", "--one-file-system", "--"]) : [];
  const asUser = ["sh", "-c", 'rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }'];
  for (const [program = "", ...args] of [...asRoot, asUser]) {
    if (!existsSync(folder)) return;
    await execa(program, [...args, folder], { detached: true, stdio: "ignore", reject: false });
  }
}
