import { relative, resolve } from "node:path";
import { isWithin } from "../paths.ts";
import { judgeWrite } from "../policy/paths.ts";
import type { Entry, Workspace } from "../sandbox/types.ts";
import type { ToolContext } from "./tool.ts";

/** The most of one file that a tool holds in memory. */
export const MAX_FILE_BYTES = 32 * 1024 * 1024;

/** The path from the checkout's top folder, or nothing when it lies outside. */
export function fromRoot(workspace: Workspace, absolute: string): string | undefined {
  return isWithin(absolute, workspace.root) ? relative(workspace.root, absolute) : undefined;
}

/** Finds what a write to this path would really change, and has the policy judge that. */
export async function openForWriting(path: string, maxBytes: number, context: ToolContext): Promise<Entry> {
  const entry = await context.workspace.read(path, maxBytes);
  const target = fromRoot(context.workspace, entry.path);
  if (target) await context.permit(judgeWrite(context.policy, target));
  if (entry.kind === "folder") throw new Error(`${path} is a folder.`);
  if (entry.kind === "special") throw new Error(`${path} is not a regular file.`);
  context.touch(entry.path);
  return entry;
}

/** Says that a file is missing, and what its nearest existing folder holds instead. */
export async function describeMissing(path: string, workspace: Workspace): Promise<string> {
  const asked = await workspace.read(path, 0);
  if (asked.kind === "missing" && asked.isHidden)
    return `${path} is hidden, because it may hold secrets. The policy's files.hide and files.expose decide that.`;
  let folder = resolve(workspace.cwd, path);
  do {
    folder = resolve(folder, "..");
    if (fromRoot(workspace, folder) === undefined) return `${path} does not exist. Paths start from ${workspace.cwd}.`;
    const entry = await workspace.read(folder, 0);
    if (entry.kind !== "folder") continue;
    const names = entry.names.slice(0, 40).join(" ") + (entry.names.length > 40 ? " …" : "");
    return `${path} does not exist. ${relative(workspace.cwd, folder) || "."}/ holds: ${names || "nothing"}`;
  } while (folder !== "/");
  return `${path} does not exist.`;
}
