import type { TranscriptEntry } from "../../run/types.ts";
import { formatCount } from "../../text.ts";
import { type Bar, isPriced, spendingByStep, tokensOf } from "../spending.ts";
import { formatCost } from "../text.ts";
import { describeTokens } from "../wording.ts";
import { type Content, type Markup, markup } from "./markup.ts";

/** More bars could not be told apart on a phone's screen. */
const BARS = 60;

interface Series {
  name: string;
  style: string;
  value(bar: Bar): number;
}

const TOKENS: Series[] = [
  { name: "out", style: "output", value: (bar) => bar.output },
  { name: "in", style: "fresh", value: (bar) => bar.fresh },
  { name: "in from the cache", style: "cached", value: (bar) => bar.cached },
];
const COST: Series[] = [{ name: "US dollars", style: "cost", value: (bar) => bar.cost ?? 0 }];

/** Tokens and cost by step. Each bar tells its figures on hover, and leads to its step. */
export function charts(entries: TranscriptEntry[]): Content {
  const bars = spendingByStep(entries, BARS);
  if (!bars.some((bar) => tokensOf(bar) > 0)) return false;
  return [chart("Tokens", bars, TOKENS, formatCount), isPriced(bars) && chart("Cost", bars, COST, formatCost)];
}

function chart(title: string, bars: Bar[], series: Series[], format: (value: number) => string): Markup {
  const top = Math.max(...bars.map((bar) => series.reduce((sum, { value }) => sum + value(bar), 0)));
  const columns = bars.map((bar) => {
    const steps = bar.last > bar.first ? `Steps ${bar.first} to ${bar.last}` : `Step ${bar.first}`;
    const tokens = describeTokens({ input: bar.fresh + bar.cached, cached: bar.cached, output: bar.output });
    const parts = series.map(
      ({ style, value }) => markup`<i class="${style}" style="height:${((100 * value(bar)) / top).toFixed(2)}%"></i>`,
    );
    return markup`<a href="#step-${bar.first}" title="${steps}: ${tokens}, cost ${formatCost(bar.cost)}">${parts}</a>`;
  });
  const width = bars[0]?.last ?? 1;
  const legend = series.map(({ name, style }) => markup`<span><i class="${style}"></i>${name}</span>`);
  return markup`<figure>
<figcaption><b>${title} ${width > 1 ? `for each ${width} steps` : "by step"}</b>${legend}</figcaption>
<div class="scale">${format(top)}</div><div class="bars">${columns}</div>
${axis(bars)}
</figure>`;
}

/** Names every bar while there is room, and else the first step and the last. */
function axis(bars: Bar[]): Markup {
  const each = bars.length <= 15;
  const labels = each ? bars.map((bar) => bar.last) : ["step 1", `step ${formatCount(bars.at(-1)?.last ?? 1)}`];
  return markup`<div class="axis${each && " each"}">${labels.map((label) => markup`<span>${label}</span>`)}</div>`;
}
