import type { Conclusion } from "../run/types.ts";
import { formatCost, formatDuration } from "./text.ts";

/** A past commit whose tests fail on its parent. */
export interface EvalTask {
  commit: string;
  title: string;
  /** What the model is told. */
  text: string;
  /** The issues that the text is taken from. With none, it is the commit's message. */
  issues: number[];
  /** How many tests pass on the commit, and how many of those fail on its parent. */
  tests: number;
  failToPass: number;
  /** All of those fail for lack of a name that the commit adds, which a model may have to guess. */
  needsNewNames: boolean;
}

/** One model's try at one task. */
export interface Attempt {
  commit: string;
  model: string;
  /** US dollars. Absent when the price is unknown. */
  cost?: number;
  /** Absent when it was cut short by something other than its own limits. Then only its cost counts. */
  end?: { conclusion: Conclusion; solved: boolean; why: string; steps: number; ms: number };
}

/** Plain data. */
export interface Evaluation {
  project: string;
  tasks: EvalTask[];
  models: string[];
  attempts: Attempt[];
  notices: string[];
}

export interface Score {
  model: string;
  attempted: number;
  solved: number;
  verified: number;
  /** errand concluded `verified`, and the commit's tests disagree. */
  falseVerified: number;
  /** All that was spent, on unfinished attempts too. */
  cost?: number;
  /** Of one finished attempt. */
  costs?: { mean: number; least: number; most: number };
  meanMs?: number;
}

/** The normal distribution's quantile for 95%. */
const Z = 1.96;

export function scoresOf({ tasks, models, attempts }: Evaluation): Score[] {
  return models.map((model) => {
    const own = attempts.filter((one) => one.model === model && tasks.some(({ commit }) => commit === one.commit));
    const finished = own.flatMap(({ end, cost }) => (end ? { ...end, cost } : []));
    const verified = finished.filter(({ conclusion }) => conclusion === "verified");
    const costs = finished.flatMap(({ cost }) => cost ?? []);
    const isPriced = costs.length > 0 && costs.length === finished.length;
    return {
      model,
      attempted: finished.length,
      solved: finished.filter(({ solved }) => solved).length,
      verified: verified.length,
      falseVerified: verified.filter(({ solved }) => !solved).length,
      cost: own.every(({ cost }) => cost !== undefined) ? sum(own.map(({ cost }) => cost ?? 0)) : undefined,
      costs: isPriced
        ? { mean: sum(costs) / costs.length, least: Math.min(...costs), most: Math.max(...costs) }
        : undefined,
      meanMs: finished.length > 0 ? sum(finished.map(({ ms }) => ms)) / finished.length : undefined,
    };
  });
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

/** Wilson's 95% interval for the share of such tasks that a model solves. It stays wide at none and at all. */
export function intervalOf({ solved, attempted }: Pick<Score, "solved" | "attempted">): [low: number, high: number] {
  if (attempted === 0) return [0, 1];
  const middle = solved + Z ** 2 / 2;
  const reach = Z * Math.sqrt((solved * (attempted - solved)) / attempted + Z ** 2 / 4);
  const scale = attempted + Z ** 2;
  return [Math.max(0, (middle - reach) / scale), Math.min(1, (middle + reach) / scale)];
}

export function formatInterval(score: Score): string {
  return `${intervalOf(score)
    .map((share) => Math.round(100 * share))
    .join("–")}%`;
}

/** The table of the terminal and of the page, with its heading first. */
export function scoreTable(scores: Score[]): string[][] {
  const rows = scores.map((score) => {
    const { model, attempted, solved, verified, falseVerified, cost, costs, meanMs = 0 } = score;
    const figures = [formatInterval(score), verified, falseVerified, formatCost(costs?.mean), formatDuration(meanMs)];
    const shown = figures.map((figure) => (attempted > 0 ? String(figure) : "-"));
    return [model, `${solved} of ${attempted}`, ...shown, formatCost(cost)];
  });
  return [
    ["Model", "Solved", "95% range", "Verified", "Wrongly verified", "Cost a task", "Time a task", "Spent"],
    ...rows,
  ];
}

/** What the figures can and cannot tell. */
export function interpret(scores: Score[]): string | undefined {
  const tried = scores.filter(({ attempted }) => attempted > 0);
  const [best, ...others] = tried.toSorted((a, b) => b.solved / b.attempted - a.solved / a.attempted);
  if (!best) return undefined;
  if (best.solved === 0) return "No task was solved.";
  if (others.length === 0) return `On tasks like these, expect ${best.model} to solve ${formatInterval(best)}.`;
  const close = others.filter((score) => intervalOf(score)[1] >= intervalOf(best)[0]);
  if (close.length === 0) return `${best.model} solved the most, by more than chance would explain.`;
  const names = [best, ...close].map(({ model }) => model);
  return `The ranges of ${names.slice(0, -1).join(", ")} and ${names.at(-1)} overlap, so their order may be chance. More tasks narrow the ranges.`;
}

export function describeTask({ failToPass, tests, issues, needsNewNames }: EvalTask): string {
  return [
    `${failToPass} of ${tests} tests fail before`,
    ...(needsNewNames ? ["they use new names"] : []),
    issues.length > 0 ? `from ${issues.map((number) => `#${number}`).join(" and ")}` : "from its message",
  ].join(", ");
}
