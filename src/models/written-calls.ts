import { isRecord, parseJson } from "../json.ts";
import type { ToolDefinition } from "./types.ts";
import type { DraftCall } from "./wires/types.ts";

interface Written {
  /** The reply without the calls that were recovered. */
  text: string;
  calls: DraftCall[];
}

const MARKER =
  /^[ \t]*(?:<tool_calls?>|\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_call\|>|<function=)|^<tools>(?=\s*[[{])|<tool_call>(?=\s*[[{<])/m;
const TAGS = /<\/?(?:tool_calls?|tools)>|\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_call\|>/;
/** The start of a call, at the start of the reply or of any code block in it. */
const ATTEMPT = /(?:^|```\w*)[\s[]*\{\s*"name":\s*"([\w-]+)",\s*"(?:arguments|parameters)":/g;
const AS_TEXT =
  "It was written as text that is not one call in valid JSON. Send the call alone, and escape each quote in its strings.";

/**
 * Finds calls that a small model wrote into its text. They are run only when nothing else can be meant: marked
 * calls that end the reply, or a reply that is nothing but a call. Other attempts are explained, and never run.
 */
export function findWrittenCalls(text: string, tools: ToolDefinition[]): Written | undefined {
  const names = tools.map(({ name }) => name);
  const start = text.search(MARKER);
  const before = text.slice(0, start);
  const isQuoted = (before.match(/`/g)?.length ?? 0) % 2 === 1;
  if (start >= 0 && !isQuoted) {
    const parts = text
      .slice(start)
      .split(TAGS)
      .filter((part) => part.trim());
    const calls = parts.map((part) => readJsonCalls(part) ?? readTaggedCall(part));
    if (calls.every((found) => found !== undefined)) return { text: before.trim(), calls: calls.flat() };
    return explained(
      text,
      names.find((name) => text.includes(name, start)),
    );
  }

  const trimmed = text.trim();
  const fence = trimmed.endsWith("```") ? trimmed.lastIndexOf("```", trimmed.length - 6) : -1;
  const last = fence < 0 ? trimmed : trimmed.slice(fence + 3, -3).replace(/^\w*/, "");
  const calls = readJsonCalls(last.split(TAGS).join(""));
  if (calls?.length && calls.every(({ name }) => names.includes(name))) {
    return fence <= 0 ? { text: "", calls } : explained(text, calls[0]?.name);
  }
  const attempt = [...trimmed.matchAll(ATTEMPT)].map(([, name = ""]) => name).find((name) => names.includes(name));
  return attempt ? explained(text, attempt) : undefined;
}

function explained(text: string, name = ""): Written {
  return { text, calls: [{ id: "", name, json: "", problem: AS_TEXT }] };
}

/** `{"name": ..., "arguments": ...}`, or a list of those. */
function readJsonCalls(text: string): DraftCall[] | undefined {
  const calls = [parseJson(text)].flat().map((entry) => {
    const call = isRecord(entry) && isRecord(entry.function) ? entry.function : entry;
    if (!isRecord(call) || typeof call.name !== "string") return undefined;
    const args = call.arguments ?? call.parameters ?? call.args ?? call.input;
    return args === undefined ? undefined : { id: "", name: call.name, json: JSON.stringify(args) };
  });
  return calls.every((call) => call !== undefined) ? calls : undefined;
}

/** `<function=NAME>`, around JSON or `<parameter=KEY>` elements. */
function readTaggedCall(text: string): DraftCall[] | undefined {
  const [, name, body = ""] = /^<function=([\w-]+)>(.*)<\/function>$/s.exec(text.trim()) ?? [];
  if (!name || body.includes("<function=")) return undefined;
  const [lead, ...elements] = body.split("<parameter=");
  if (elements.length === 0) return [{ id: "", name, json: body }];
  const pairs = elements.map((element) => /^([\w-]+)>\n?(.*?)\n?<\/parameter>$/s.exec(element.trimEnd())?.slice(1));
  if (lead?.trim() || !pairs.every((pair) => pair !== undefined)) return undefined;
  return [{ id: "", name, json: JSON.stringify(Object.fromEntries(pairs)) }];
}
