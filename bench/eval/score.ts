import { formatCost } from "../../src/report/format.ts";
import { formatCount } from "../../src/text.ts";

const sum = (items, key) => items.reduce((total, item) => total + Number(item[key]), 0);

/** One attempt's line of results.jsonl. */
export function toResult({ usages, ...attempt }) {
  const cost = usages.every((usage) => usage.cost !== undefined) ? sum(usages, "cost") : undefined;
  return {
    ...attempt,
    input: sum(usages, "input"),
    cached: sum(usages, "cached"),
    output: sum(usages, "output"),
    cost,
  };
}

/** A Markdown table with a column for each agent. */
export function scoreTable(agents: string[], results): string {
  const count = (key) => (own) => formatCount(sum(own, key));
  const rows = {
    "Tasks solved": (own) => `${sum(own, "solved")} of ${own.length}`,
    "`verified`, yet rejected by the hidden tests": (own) => {
      const verified = own.filter(({ conclusion }) => conclusion === "verified");
      return own[0]?.conclusion
        ? `${verified.length - sum(verified, "solved")} of ${verified.length}`
        : "gives no verdict";
    },
    "Tool errors": (own) => `${sum(own, "toolErrors")} of ${sum(own, "toolCalls")} calls`,
    Requests: count("requests"),
    "Input tokens": count("input"),
    "Cached tokens": count("cached"),
    "Output tokens": count("output"),
    Cost: (own) => (own.every(({ cost }) => cost !== undefined) ? formatCost(sum(own, "cost")) : "unknown"),
    Seconds: count("seconds"),
  };
  const cells = (cell) => agents.map((name) => cell(results.filter(({ agent }) => agent === name)));
  return [
    ["", ...agents],
    ["---", ...agents.map(() => "---:")],
    ...Object.entries(rows).map(([title, cell]) => [title, ...cells(cell)]),
  ]
    .map((row) => `| ${row.join(" | ")} |`)
    .join("\n");
}
