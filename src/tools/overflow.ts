import { randomBytes } from "node:crypto";
import { formatCount } from "../text.ts";
import type { Workspace } from "../sandbox/types.ts";

const LIMIT = 16_000;

/** A long document's beginning, with the whole saved where the model can read on or search. */
export async function withOverflowSaved(text: string, workspace: Workspace): Promise<string> {
  if (text.length <= LIMIT) return text;
  const path = `/tmp/errand-${randomBytes(4).toString("hex")}.txt`;
  await workspace.write(path, Buffer.from(text));
  const lineEnd = text.lastIndexOf("\n", LIMIT);
  const shown = text.slice(0, lineEnd > LIMIT / 2 ? lineEnd : LIMIT);
  return `${shown}\n[cut at line ${shown.split("\n").length}; all ${formatCount(text.length)} characters are in ${path}]`;
}
