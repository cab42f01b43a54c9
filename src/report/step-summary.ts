import type { Result, TranscriptEntry } from "../run/types.ts";
import { formatCount } from "../text.ts";
import { renderComment } from "./comment.ts";
import { defuse } from "./defuse.ts";
import { blocks, code, table } from "./markdown/syntax.ts";
import { renderReview } from "./review.ts";
import { type Bar, isPriced, spendingByStep, tokensOf } from "./spending.ts";
import { formatDuration } from "./text.ts";
import type { Delivery } from "./types.ts";

const BARS = 20;
const TOOLS = 15;

/** The comment, with charts and a table of tool calls. Its size is bounded, far below the runner's 1 MiB. */
export function renderStepSummary(result: Result, delivery: Delivery, entries: TranscriptEntry[]): string {
  const bars = spendingByStep(entries, BARS);
  return `${blocks(
    result.review ? renderReview(result, result.review, delivery) : renderComment(result, delivery),
    bars.some((bar) => tokensOf(bar) > 0) && charts(bars),
    toolTable(entries),
    entries.length > 0 && "For every call and result, run `errand report` on the file in the `transcript_file` output.",
  )}\n`;
}

function charts(bars: Bar[]): string {
  const costs = bars.map((bar) => Number(((bar.cost ?? 0) * 100).toFixed(4)));
  // Mermaid draws each series over the last, so a stack is a row of running sums.
  const stack = [bars.map(tokensOf), bars.map((bar) => bar.fresh + bar.output), bars.map((bar) => bar.output)];
  const thousands = stack.map((counts) => counts.map((count) => count / 1000));
  return blocks(
    "**Tokens by step:** 🟧 out, 🟦 in, ⬜ in from the cache",
    chart(bars, "Thousand tokens", thousands, "#afb8c1, #388bfd, #db6d28"),
    isPriced(bars) && blocks("**Cost by step**", chart(bars, "US cents", [costs], "#2da44e")),
  );
}

function chart(bars: Bar[], unit: string, series: number[][], colours: string): string {
  const settings = { xyChart: { height: 260 }, themeVariables: { xyChart: { plotColorPalette: colours } } };
  const grouped = bars.some((bar) => bar.last > bar.first);
  return [
    "```mermaid",
    `---\nconfig: ${JSON.stringify(settings)}\n---`,
    "xychart-beta",
    `  x-axis "${grouped ? "Up to step" : "Step"}" [${bars.map((bar) => `"${bar.last}"`).join(", ")}]`,
    `  y-axis "${unit}" 0 --> ${Math.max(...series.flat())}`,
    ...series.map((values) => `  bar [${values.join(", ")}]`),
    "```",
  ].join("\n");
}

function toolTable(entries: TranscriptEntry[]): string {
  const tools = new Map<string, { calls: number; failed: number; ms: number }>();
  for (const entry of entries) {
    if (entry.type !== "tool_result") continue;
    const { calls, failed, ms } = tools.get(entry.name) ?? { calls: 0, failed: 0, ms: 0 };
    tools.set(entry.name, { calls: calls + 1, failed: failed + Number(entry.isError), ms: ms + entry.ms });
  }
  const rows = [...tools]
    .sort(([, a], [, b]) => b.calls - a.calls)
    .slice(0, TOOLS)
    .map(([name, { calls, failed, ms }]) => [
      code(name, 60),
      formatCount(calls),
      formatCount(failed),
      formatDuration(ms),
    ]);
  return rows.length > 0 ? defuse(table(["Tool", "Calls", "Failed", "Time"], rows, [1, 2, 3])) : "";
}
