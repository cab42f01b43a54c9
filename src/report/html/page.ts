import type { Spend } from "../../agent/types.ts";
import type { Result, TranscriptEntry, TranscriptHeader } from "../../run/types.ts";
import { formatCount } from "../../text.ts";
import { distinctRefusals } from "../findings.ts";
import { formatCost, formatDuration, oneLine } from "../text.ts";
import { describeTokens, explain, labelOf, NO_SANDBOX, UNKNOWN_PRICE } from "../wording.ts";
import { charts } from "./chart.ts";
import { codeSpan, type Content, htmlPage, list, type Markup, markup, message, trusted, write } from "./markup.ts";
import { accountView, changeView, proofView, refusalView } from "./result.ts";
import { STYLE } from "./style.ts";
import { timeline } from "./timeline.ts";

const UNFINISHED = {
  icon: "⏳",
  name: "Unfinished",
  tone: "warn",
  meaning: "The transcript ends before an outcome: the run was killed, or is still going on.",
};

/** A transcript as one page that has no script and loads nothing. */
export function renderHtml(header: TranscriptHeader, entries: TranscriptEntry[]): string {
  // A chat goes on after a result, so one is final only if no message or step follows it.
  const last = entries.findLast(({ type }) => type === "outcome" || type === "user" || type === "step");
  const final = last?.type === "outcome" ? last : undefined;
  const result = final?.outcome;
  const spend = result?.spend ?? entries.findLast((entry) => entry.type === "usage")?.total;
  const { icon, name, tone, meaning } = result ? labelOf(result) : UNFINISHED;
  const refusals = entries.flatMap((entry) => (entry.type === "refusal" ? [entry.refusal] : []));

  const parts: [id: string, title: string, body: Content][] = [
    ["summary", "The model says", result && accountView(result)],
    ["proof", "Proof", result && proofView(result)],
    ["refusals", "Refusals", distinctRefusals([...refusals, ...(result?.refusals ?? [])]).map(refusalView)],
    ["diff", "Diff", final && changeView(final.outcome, final.diff)],
    ["spending", "Spending", [charts(entries), spend && byModel(spend)]],
    ["timeline", "Timeline", entries.length > 0 && [FILTER, timeline(entries.filter((entry) => entry !== final))]],
  ];
  const sections = parts.map(([id, title, body]) => ({ id, title, body: write(body) })).filter(({ body }) => body);

  const title = markup`errand: ${name}${result?.title && ` · ${oneLine(result.title, 100)}`}`;
  return htmlPage(
    title,
    STYLE,
    markup`<header class="${tone}">
<p class="quiet">errand · ${header.startedAt.slice(0, 16).replace("T", " ")} UTC · from ${codeSpan(header.start.commit.slice(0, 7))}</p>
<h1>${icon} ${name}</h1>
<p class="message">${message(result ? explain(result) : meaning)}</p>
${warnings(result)}${spend && figures(spend, entries.at(-1)?.at ?? 0)}
</header>
<nav>${sections.map(({ id, title }) => id !== "summary" && markup`<a href="#${id}">${title}</a>`)}</nav>
<main>
${sections.map(({ id, title, body }) => markup`<section id="${id}"><h2>${title}</h2>${trusted(body)}</section>\n`)}</main>`,
  );
}

const FILTER = markup`<label class="filter"><input type="checkbox" id="problems"> Only failures and refusals</label>`;

function warnings(result: Result | undefined): Content {
  const texts = [...(result?.sandboxed === false ? [NO_SANDBOX] : []), ...new Set(result?.notices)];
  return texts.map((text) => markup`<p class="note warn">${message(text)}</p>`);
}

function figures(spend: Spend, ms: number): Markup {
  const all = {
    Cost: formatCost(spend.cost),
    Time: formatDuration(ms),
    Steps: formatCount(spend.steps),
    "Tokens in": formatCount(spend.input),
    Cached: formatCount(spend.cached),
    "Tokens out": formatCount(spend.output),
  };
  return markup`<dl>${Object.entries(all).map(([name, value]) => markup`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

function byModel({ models, cost }: Spend): Content {
  return [
    list(models.map((model) => [codeSpan(model.id), ` ${describeTokens(model)}, cost ${formatCost(model.cost)}`])),
    cost === undefined && markup`<p class="quiet">${message(UNKNOWN_PRICE)}</p>`,
  ];
}
