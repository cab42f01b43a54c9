import type { Workspace } from "../../sandbox/types.ts";
import { decodeFile } from "../text-file.ts";

const MAX_BYTES = 4 * 1024 * 1024;

/** A file's text, unless it is missing, binary or too large for a language server. */
export async function readSource(workspace: Workspace, path: string): Promise<string | undefined> {
  const entry = await workspace.read(path, MAX_BYTES);
  return entry.kind === "file" && entry.size <= MAX_BYTES ? decodeFile(entry.bytes)?.text : undefined;
}
