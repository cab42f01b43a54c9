import type { Result } from "../run/types.ts";
import { defuse, unmention } from "./defuse.ts";
import { formatCounted } from "./format.ts";
import { oneLine } from "./text.ts";

/** The model's title as one inert line. */
export function titleOf({ title, change }: Result, limit: number): string {
  return defuse(unmention(oneLine(title, limit))) || `Change ${formatCounted(change?.files.length ?? 0, "file")}`;
}

/** The title and the summary as one text. A model that was stopped gave no title: that one is the task's. */
export function wordsOf({ title, summary, stop }: Result): string {
  const own = (stop?.kind ?? "answered") === "answered" && !summary.startsWith(title);
  return (own ? `${title}\n\n${summary}` : summary).trim();
}
