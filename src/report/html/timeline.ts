import type { TranscriptEntry } from "../../run/types.ts";
import { formatCount } from "../../text.ts";
import { formatCost, formatCounted, formatDuration, oneLine, visible } from "../text.ts";
import { describeStop, explain, labelOf, PHASES, type Tone } from "../wording.ts";
import { badge, codeSpan, type Content, disclosure, type Markup, markup, message, preformatted } from "./markup.ts";
import { accountView, changeView, checkView, planView, proofView, refusalView } from "./result.ts";

type Entry<Type> = Extract<TranscriptEntry, { type: Type }>;

type Call = Entry<"tool_call"> & { result?: Entry<"tool_result"> };
type Subagent = { type: "subagent"; number: number; items: Item[] };
type Item = Exclude<TranscriptEntry, { type: "tool_call" }> | Call | Subagent;

/** A step with all that happened in it, or what happened between two steps. */
interface Group {
  step?: Entry<"step">;
  items: Item[];
}

const ENDS_STEP = new Set(["phase", "stop", "check_start", "check", "outcome"]);
const CONTEXTS = { start: "System prompt", compaction: "New context after compaction", handover: "Handed over" };

/** Everything that happened, in order. Each call holds its result, and each subagent its own timeline. */
export function timeline(entries: TranscriptEntry[]): Content {
  return groupsView(nest(entries), true);
}

function nest(entries: TranscriptEntry[]): Item[] {
  const main: Item[] = [];
  const subagents = new Map<number, Item[]>();
  // Some servers give every call the same id, so a result belongs to the oldest call with its id that has none.
  const waiting = new Map<string, { calls: Call[]; answered: number }>();
  for (const entry of entries) {
    const number = ("subagent" in entry && entry.subagent) || 0;
    const items = number ? (subagents.get(number) ?? []) : main;
    if (number && !subagents.has(number)) {
      subagents.set(number, items);
      main.push({ type: "subagent", number, items });
    }
    if (entry.type === "tool_call") {
      const [call, key] = [{ ...entry }, `${number} ${entry.call.id}`];
      const queue = waiting.get(key) ?? { calls: [], answered: 0 };
      waiting.set(key, queue);
      queue.calls.push(call);
      items.push(call);
    } else if (entry.type === "tool_result") {
      const queue = waiting.get(`${number} ${entry.id}`);
      const call = queue && queue.answered < queue.calls.length ? queue.calls[queue.answered++] : undefined;
      if (call) call.result = entry;
    } else items.push(entry);
  }
  return main;
}

function groupsView(items: Item[], anchored: boolean): Content {
  const groups: Group[] = [];
  for (const entry of items) {
    const last = groups.at(-1);
    if (entry.type === "step") groups.push({ step: entry, items: [] });
    else if (!last || (last.step && ENDS_STEP.has(entry.type))) groups.push({ items: [entry] });
    else last.items.push(entry);
  }
  let number = 0;
  return groups.map((group) => {
    const body = group.items.map(itemView);
    if (!group.step) return markup`<div class="group">${body}</div>`;
    const id = anchored && markup` id="step-${number + 1}"`;
    return markup`<div class="group step"${id}><h3>Step ${formatCount(++number)}<span>${stepFigures(group.step, group.items)}</span></h3>${body}</div>`;
  });
}

function stepFigures(step: Entry<"step">, items: Item[]): string {
  const charges = items.filter((entry) => entry.type === "usage");
  const sum = (value: (charge: Entry<"usage">) => number): number =>
    charges.reduce((total, charge) => total + value(charge), 0);
  const tokens = `${formatCount(sum(({ usage }) => usage.input))} in, ${formatCount(sum(({ usage }) => usage.output))} out`;
  const cost = charges.every((charge) => charge.cost !== undefined) && formatCost(sum((charge) => charge.cost ?? 0));
  return [`at ${formatDuration(step.at)}`, ...(charges.length > 0 ? [tokens, cost] : [])].filter(Boolean).join(" · ");
}

function itemView(entry: Item): Content {
  switch (entry.type) {
    case "user":
      return disclosure(markup`<b>To the model</b> ${oneLine(entry.text, 120)}`, false, preformatted(entry.text));
    case "context":
      return disclosure(
        markup`<b>${CONTEXTS[entry.reason]}</b> ${codeSpan(entry.model)}`,
        false,
        preformatted(entry.system),
      );
    case "reply":
      return entry.text.trim() && markup`<blockquote class="said">${preformatted(entry.text.trim())}</blockquote>`;
    case "tool_call":
      return callView(entry);
    case "refusal":
      return refusalView(entry.refusal);
    case "plan":
      return planView(entry.items);
    case "retry":
      return note(
        "warn",
        `Attempt ${entry.attempt} failed, and was tried again after ${formatDuration(entry.waitMs)}: ${entry.message}`,
      );
    case "notice":
      return note("warn", entry.text);
    case "stop":
      return entry.stop.kind !== "answered" && note("bad", describeStop(entry.stop));
    case "phase":
      return markup`<p class="phase">${PHASES[entry.phase]} <span>at ${formatDuration(entry.at)}</span></p>`;
    case "check":
      return checkView(entry.tree, entry.result);
    case "outcome":
      return resultView(entry);
    case "subagent":
      return subagentView(entry);
    default:
      return false;
  }
}

function callView({ call, label, result }: Call): Markup {
  const problem = result ? (result.refused && "refused") || (result.isError && "failed") : "no result";
  const args = Object.entries(call.args).map(([name, value]) =>
    field(
      name,
      typeof value === "string" ? visible(value.replaceAll("\r\n", "\n")) : JSON.stringify(value, undefined, 2),
    ),
  );
  return disclosure(
    codeSpan(oneLine(visible(label), 160)),
    [problem && badge("bad", problem), result && formatDuration(result.ms)],
    [field("tool", call.name), args, result && field("result", result.text)],
    { tone: problem ? "bad" : "plain" },
  );
}

function subagentView({ number, items }: Subagent): Markup {
  const steps = formatCounted(items.filter(({ type }) => type === "step").length, "step");
  return disclosure(markup`<b>Subagent ${number}</b>`, steps, groupsView(items, false));
}

function resultView({ outcome: result, diff }: Entry<"outcome">): Markup {
  const { name, tone } = labelOf(result);
  const body = [note(tone, explain(result)), accountView(result), proofView(result), changeView(result, diff)];
  return disclosure(markup`<b>Result</b>`, badge(tone, name), body, { tone });
}

function field(name: string, text: string): Markup {
  return markup`<h4>${name}</h4>${preformatted(text)}`;
}

function note(tone: Tone, text: string): Markup {
  return markup`<p class="note ${tone}">${message(text)}</p>`;
}
