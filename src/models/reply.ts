import { randomUUID } from "node:crypto";
import { isRecord, isTooDeep, parseJson } from "../json.ts";
import { StreamError } from "./error.ts";
import { OLLAMA_FINGERPRINT } from "./ollama.ts";
import { findWrittenCalls } from "./written-calls.ts";
import type { Reply, ToolCall, ToolDefinition } from "./types.ts";
import { NOTHING } from "./wires/history.ts";
import type { Draft, DraftCall } from "./wires/types.ts";

const SHORTEST_CALL_TOKENS = 15;
const MAX_DEPTH = 100;
const TOO_DEEP = `Its arguments are nested more than ${MAX_DEPTH} deep.`;
const CUT_OFF = "It was cut off at the output limit.";

const MALFORMED = "The provider could not read it as a call with valid JSON arguments.";

/** The finish reasons of all providers. */
const ENDINGS: [RegExp, Reply["finish"] | "malformed"][] = [
  [/^(stop|stop_sequence|end_turn|eos|eos_token|completed?|tool_calls?|tool_use|function_call)$/i, "done"],
  [/^(length|model_length|max_tokens|model_context_window_exceeded|incomplete)$/i, "length"],
  [/^pause_turn$/, "paused"],
  [/^function_call_filter|^(malformed_function_call|unexpected_tool_call)$/i, "malformed"],
  [/^content_filter|^(refusal|safety|recitation|blocklist|prohibited_content|spii|sensitive)$/i, "refused"],
];

/** Undefined for a reason that errand does not know. */
export function endingOf(reason: string): (typeof ENDINGS)[number][1] | undefined {
  return ENDINGS.find(([pattern]) => pattern.test(reason))?.[1];
}

/** Sorts a reply's calls into whole and broken by their content, whatever the finish reason claims. */
export function assembleReply(draft: Draft, model: string, tools: ToolDefinition[]): Reply {
  // Some servers give no reason at all for a reply that they ended properly.
  const { reason = "stop", usage, cost, tier, fingerprint } = draft;
  const ending = endingOf(reason);
  if (!ending) throw new StreamError(`the reply ended with "${reason}"`);
  const finish = ending === "malformed" ? "done" : ending;
  // Servers with no parser for a model's reasoning leave it at the start of the text.
  const said = draft.text.replace(/^\s*<think>.*?(<\/think>\s*|$)/s, "");
  // A small model may copy the placeholder for an empty turn, which is not an answer.
  const text = said.trim() === NOTHING ? "" : said;
  const written = draft.calls.length === 0 && tools.length > 0 ? findWrittenCalls(text, tools) : undefined;
  const whole = new Map<DraftCall, ToolCall>();
  const broken: Reply["broken"] = [];
  const ids = new Set<string>();
  const calls = written?.calls ?? draft.calls;
  for (const call of calls) {
    const args = ending === "malformed" ? MALFORMED : parseArguments(call, finish, call === calls.at(-1));
    if (typeof args === "string") {
      broken.push({ name: call.name, problem: args });
      continue;
    }
    const id = call.id && !ids.has(call.id) ? call.id : `call_${randomUUID().slice(-12)}`;
    ids.add(id);
    whole.set(call, { id, name: call.name, args });
  }
  const data = written ? undefined : draft.native(whole);
  if (calls.length === 0 && ending === "malformed") broken.push({ name: "", problem: MALFORMED });
  else if (
    calls.length === 0 &&
    !draft.text.trim() &&
    data === undefined &&
    tools.length > 0 &&
    finish === "done" &&
    wasDropped(draft)
  ) {
    const names = tools.map(({ name }) => name).join(", ");
    broken.push({ name: "", problem: `It named no tool on offer, or was not valid JSON. The tools are: ${names}.` });
  }
  return {
    message: {
      role: "assistant",
      text: written?.text ?? text,
      calls: [...whole.values()],
      ...(data !== undefined && { native: { model, data } }),
    },
    broken,
    finish,
    refusal: finish === "refused" ? draft.refusal : undefined,
    usage,
    cost,
    tier,
    fingerprint,
  };
}

/** Ollama drops a call that it cannot match to a tool, so only the token count shows that there was one. */
function wasDropped({ fingerprint, usage }: Draft): boolean {
  return fingerprint === OLLAMA_FINGERPRINT && (usage?.output ?? 0) >= SHORTEST_CALL_TOKENS;
}

/** The call's arguments, or why it must not run. */
function parseArguments(call: DraftCall, finish: Reply["finish"], isLast: boolean): Record<string, unknown> | string {
  if (finish === "refused") return "The provider withheld the reply that held it.";
  const mayBeCut = finish === "length" && isLast;
  if (call.problem) return mayBeCut ? CUT_OFF : call.problem;
  if (!call.name) return "It names no tool.";
  // No arguments may also mean that the reply ended just before them.
  if (!call.json.trim()) return mayBeCut ? CUT_OFF : {};
  const parsed = parseJson(call.json);
  const args = typeof parsed === "string" ? parseJson(parsed) : parsed;
  if (args === null) return {};
  if (isRecord(args) && !isTooDeep(args, MAX_DEPTH)) return args;
  if (isRecord(args) || (args === undefined && /(?:[[{][^\]}[{]*){100}/.test(call.json))) return TOO_DEEP;
  if (mayBeCut) return CUT_OFF;
  return parsed === undefined ? "Its arguments are not valid JSON." : "Its arguments are not a JSON object.";
}
