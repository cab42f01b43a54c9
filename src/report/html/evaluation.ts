import {
  type Attempt,
  describeTask,
  type Evaluation,
  formatInterval,
  interpret,
  intervalOf,
  type Score,
  scoresOf,
  scoreTable,
} from "../scores.ts";
import { formatCost, formatCounted, formatDuration, oneLine } from "../text.ts";
import { badge, codeSpan, type Content, htmlPage, type Markup, markup, message } from "./markup.ts";
import { STYLE } from "./style.ts";

const COLOURS = ["#1f6feb", "#bc4c00", "#1a7f37", "#8250df", "#bf3989", "#1b7c83", "#9a6700", "#6e7781"];
/** In the drawing's own units. */
const PLOT = { width: 640, height: 350, left: 48, right: 620, top: 18, bottom: 300 };
/** The width of the columns for free and unpriced models, which a logarithmic axis cannot show. */
const COLUMN = 90;
const RADIUS = 10;

const OWN_STYLE = `
h1 { color: var(--text) }
svg { display: block; width: 100%; max-width: 760px; margin: 0 auto; font-size: 12px }
@media (max-width: 520px) { svg { font-size: 17px } }
svg text { fill: var(--quiet); text-anchor: middle }
svg .share { text-anchor: end }
svg .grid { stroke: var(--line) }
.model path { fill: none; stroke: var(--colour); stroke-width: 2; opacity: .7 }
.model circle { fill: var(--colour); stroke: var(--page) }
.model text { fill: #fff; font-size: 12px; font-weight: 600 }
.key { display: inline-block; width: 20px; margin-right: 6px; border-radius: 10px; background: var(--colour); color: #fff; font-size: 12px; font-weight: 600; line-height: 20px; text-align: center }
.legend { display: flex; flex-wrap: wrap; justify-content: center; gap: 4px 18px; margin: 12px 0; font-size: 14px }
table { font-size: 14px }
th { background: var(--panel); text-align: left }
td { vertical-align: top }
#scores td { white-space: nowrap }
#scores :is(th, td) + :is(th, td) { text-align: right }
#tasks td { min-width: 128px }
#tasks td:first-child { min-width: 220px }
small { display: block; color: var(--quiet); font-size: 12px }
`;

/** An evaluation as one page that has no script and loads nothing. */
export function renderEvaluation(evaluation: Evaluation): string {
  const { project, tasks, notices } = evaluation;
  const scores = scoresOf(evaluation);
  const [heading = [], ...rows] = scoreTable(scores);
  return htmlPage(
    `errand eval: ${oneLine(project, 100)}`,
    STYLE + OWN_STYLE,
    markup`<header>
<p class="quiet">errand eval · ${formatCounted(tasks.length, "task")} from the history of ${codeSpan(project)}</p>
<h1>Solved against cost</h1>
<p>${interpret(scores) ?? "No attempt was finished."}</p>
${notices.map((text) => markup`<p class="note warn">${message(text)}</p>`)}
</header>
<main>
<figure>${plot(scores)}
<div class="legend">${scores.map(({ model }, index) => markup`<span>${key(index)}${model}</span>`)}</div>
<p class="quiet">A vertical line is the 95% range of the share that the model solves (Wilson's interval). A horizontal line runs from its cheapest attempt to its dearest.</p>
</figure>
<section id="scores"><h2>Models</h2>
${table(
  heading,
  rows.map(([model, ...figures], index) => [[key(index), model], ...figures]),
)}
<p class="quiet">A task is solved when the real commit's tests pass on the model's change. <i>Verified</i> counts errand's own verdict, and <i>wrongly verified</i> those of them that the commit's tests reject.</p>
</section>
<section id="tasks"><h2>Tasks</h2>${taskTable(evaluation)}</section>
</main>`,
  );
}

function plot(scores: Score[]): Markup {
  const { width, height, left, right, top, bottom } = PLOT;
  const tried = scores.filter(({ attempted }) => attempted > 0);
  const { ticks, xOf } = costAxis(tried);
  const yOf = (share: number): number => round(bottom - share * (bottom - top));
  const places = tried.map(({ costs }) => xOf(costs?.mean));
  const points = tried.map((score, order) => {
    const { model, costs, solved, attempted } = score;
    const index = scores.indexOf(score);
    const place = xOf(costs?.mean);
    // Free models share a column, and so do those without a price.
    const x = place + besideOthers(costs?.mean ? 0 : places.slice(0, order).filter((one) => one === place).length);
    const y = yOf(solved / attempted);
    const [low, high] = intervalOf(score).map(yOf);
    const spread = costs?.least ? `M${xOf(costs.least)} ${y}H${xOf(costs.most)}` : "";
    return markup`<g class="model" style="--colour:${colourOf(index)}">
<title>${model}: ${solved} of ${attempted} solved (${formatInterval(score)}), cost a task ${formatCost(costs?.mean)}</title>
<path d="M${x} ${low}V${high}M${x - 5} ${low}h10M${x - 5} ${high}h10${spread}"/>
<circle cx="${x}" cy="${y}" r="${RADIUS}"/><text x="${x}" y="${y + 4}">${index + 1}</text></g>`;
  });
  const shares = [0, 0.25, 0.5, 0.75, 1].map(
    (share) =>
      markup`<path class="grid" d="M${left} ${yOf(share)}H${right}"/><text class="share" x="${left - 4}" y="${yOf(share) + 4}">${100 * share}%</text>`,
  );
  const costs = ticks.map(
    ({ x, label }) =>
      markup`<path class="grid" stroke-dasharray="2 4" d="M${x} ${top}V${bottom}"/><text x="${x}" y="${bottom + 26}">${label}</text>`,
  );
  return markup`<svg viewBox="0 0 ${width} ${height}" role="img" aria-label="The share of tasks solved against the cost of a task. The table below has the same figures.">
${shares}${costs}<text x="${(left + right) / 2}" y="${height - 4}">Mean cost of a task</text>
${points}</svg>`;
}

/** Logarithmic, since prices differ a hundredfold. Free models stand to its left, and unknown prices to its right. */
function costAxis(scores: Score[]): { ticks: { x: number; label: string }[]; xOf(cost: number | undefined): number } {
  const paid = scores.flatMap(({ costs }) => Object.values(costs ?? {})).filter((cost) => cost > 0);
  const hasFree = scores.some(({ costs }) => costs?.mean === 0);
  const hasUnknown = scores.some(({ costs }) => !costs);
  const [from, to] = [PLOT.left + (hasFree ? COLUMN : 20), PLOT.right - (hasUnknown ? COLUMN : 20)];
  const first = Math.floor(Math.log10(Math.min(...paid)));
  const decades = Math.max(1, Math.ceil(Math.log10(Math.max(...paid))) - first);
  const inset = paid.length > 0 ? COLUMN / 3 : (PLOT.right - PLOT.left) / (hasFree && hasUnknown ? 3 : 2);
  const xOf = (cost: number | undefined): number => {
    if (!cost) return round(cost === 0 ? PLOT.left + inset : PLOT.right - inset);
    return round(from + ((Math.log10(cost) - first) / decades) * (to - from));
  };
  const steps = decades > 2 ? [1] : [1, 2, 5];
  const amounts = Array.from({ length: paid.length > 0 ? decades + 1 : 0 }, (_, decade) =>
    (decade < decades ? steps : [1]).map((step) => Number(`${step}e${first + decade}`)),
  ).flat();
  const ticks = [
    ...(hasFree ? [{ x: xOf(0), label: "free" }] : []),
    ...amounts.map((amount) => ({ x: xOf(amount), label: amount < 0.01 ? `$${amount}` : formatCost(amount) })),
    ...(hasUnknown ? [{ x: xOf(undefined), label: "unknown" }] : []),
  ];
  return { ticks, xOf };
}

/** To the right and to the left in turn. */
function besideOthers(earlier: number): number {
  return Math.ceil(earlier / 2) * (earlier % 2 ? 2 : -2) * RADIUS;
}

function taskTable({ tasks, models, attempts }: Evaluation): Markup {
  return table(
    ["Task", ...models.map((model, index) => [key(index), model])],
    tasks.map((task) => [
      markup`${codeSpan(task.commit.slice(0, 7))} ${oneLine(task.title, 200)}<small>${describeTask(task)}</small>`,
      ...models.map((model) =>
        attemptView(attempts.find((one) => one.commit === task.commit && one.model === model && one.end)),
      ),
    ]),
  );
}

function attemptView(attempt: Attempt | undefined): Markup {
  if (!attempt?.end) return badge("plain", "not attempted");
  const { conclusion, solved, why, steps, ms } = attempt.end;
  const figures = [conclusion, formatCounted(steps, "step"), formatDuration(ms)];
  if (attempt.cost !== undefined) figures.push(formatCost(attempt.cost));
  return markup`${solved ? badge("good", "solved") : badge("bad", "not solved")}<small>${figures.join(" · ")}</small>${why && markup`<small>${message(why)}</small>`}`;
}

function table(heading: Content[], rows: Content[][]): Markup {
  return markup`<table><tr>${heading.map((cell) => markup`<th>${cell}</th>`)}</tr>
${rows.map((row) => markup`<tr>${row.map((cell) => markup`<td>${cell}</td>`)}</tr>\n`)}</table>`;
}

function key(index: number): Markup {
  return markup`<span class="key" style="--colour:${colourOf(index)}">${index + 1}</span>`;
}

function colourOf(index: number): string | undefined {
  return COLOURS[index % COLOURS.length];
}

function round(value: number): number {
  return Math.round(10 * value) / 10;
}
