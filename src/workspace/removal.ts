import { existsSync } from "node:fs";
import { removeAsRoot } from "./sandbox/ways.ts";

/** Removes what workspaces left in a folder. What cannot be removed stays: it is in a temporary folder. */
export async function removeFolder(folder: string, wasSandboxed: boolean): Promise<void> {
  if (wasSandboxed && existsSync(folder)) await removeAsRoot(folder);
  if (!existsSync(folder)) return;
  const { execa } = await import("execa");
  const script = 'rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }';
  await execa("sh", ["-c", script, folder], { reject: false, detached: true, stdio: "ignore" });
}
