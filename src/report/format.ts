import { formatCount } from "../text.ts";

/** `1 file`, `1,200 files`. */
export function formatCounted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** US dollars, with more digits for small sums: neither an unknown price nor a tiny one may read as free. */
export function formatCost(cost: number | undefined): string {
  if (cost === undefined) return "unknown";
  if (cost > 0 && cost < 0.0001) return "under $0.0001";
  const [dollars, fraction] = cost.toFixed(cost < 0.1 ? 4 : 2).split(".");
  return `$${formatCount(Number(dollars))}.${fraction?.replace(/(?<=\d\d)0+$/, "")}`;
}

/** `40ms`, `1.2s`, `45s`, `3m 05s`, `1h 02m`. */
export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 9950) return `${(Math.round(ms / 100) / 10).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m ${twoDigits(seconds % 60)}s`;
  return `${Math.floor(minutes / 60)}h ${twoDigits(minutes % 60)}m`;
}

function twoDigits(count: number): string {
  return String(count).padStart(2, "0");
}
