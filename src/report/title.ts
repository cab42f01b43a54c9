import type { Outcome } from "../run/types.ts";
import { defuse, unmention } from "./defuse.ts";
import { formatCounted } from "./format.ts";
import { oneLine } from "./text.ts";

/** The model's title as one inert line, without the heading or bold marks that models put around it. */
export function titleOf({ title, change }: Outcome, limit: number): string {
  const bare = oneLine(title, 1000)
    .replace(/^#+ /, "")
    .replace(/^\*\*([^*]+)\*\*$/, "$1");
  return defuse(unmention(oneLine(bare, limit))) || `Change ${formatCounted(change?.files.length ?? 0, "file")}`;
}
