import type { Response, ResponseOutputItem, ResponseStreamEvent } from "openai/resources/responses/responses";
import { isRecord, parseJson } from "../../json.ts";
import { StreamError } from "../error.ts";
import type { ToolCall, Usage } from "../types.ts";
import type { Draft, DraftCall, Reader } from "./types.ts";
import { amount, type Charge, reportedCost, toUsage } from "./usage.ts";

export function createResponsesReader(onText: (delta: string) => void): Reader {
  const done: ResponseOutputItem[] = [];
  let streamed = "";
  let final: Response | undefined;

  const reader: Reader = {
    state: "open",
    began: false,
    read(value) {
      const event = value as ResponseStreamEvent;
      reader.began ||= /^response\.(output_item\.|.*\.delta$)/.test(event.type);
      switch (event.type) {
        case "response.output_text.delta":
        case "response.refusal.delta":
          streamed += event.delta;
          return onText(event.delta);
        case "response.output_item.done":
          // Items are taken from here: the last event's list may be empty, and ids may change between events.
          // `created_by` is for output only, and would be refused when the item goes back.
          done.push({ ...event.item, created_by: undefined } as ResponseOutputItem);
          return;
        case "response.failed":
          final = event.response;
          throw new StreamError(event.response.error ?? "the response failed");
        case "response.completed":
        case "response.incomplete":
          final = event.response;
          reader.state = "closed";
          return;
        default:
          if (event.type === "error" || (isRecord(value) && value.error)) throw new StreamError(value);
      }
    },
    usage: () => usageOf(final),
    draft: () => ({
      ...draftOf(done.length >= (final?.output?.length ?? 0) ? done : (final?.output ?? []), streamed, final),
      usage: usageOf(final),
      cost: reportedCost(final?.usage as Charge | undefined),
    }),
  };
  return reader;
}

function draftOf(items: ResponseOutputItem[], streamed: string, final: Response | undefined): Draft {
  const calls = new Map<ResponseOutputItem, DraftCall>();
  for (const item of items) {
    if (item.type === "function_call") {
      const problem = item.status === "incomplete" ? "It was left unfinished." : undefined;
      calls.set(item, { id: item.call_id, name: item.name, json: item.arguments ?? "", problem });
    } else if ("call_id" in item) {
      const name = "name" in item ? String(item.name) : item.type.replace(/_call$/, "");
      calls.set(item, { id: "", name, json: "", problem: "It is not one of the function tools on offer." });
    }
  }
  const messages = items.filter((item) => item.type === "message");
  // Commentary must not become the title of a final answer.
  const answers = messages.filter(({ phase }) => phase === "final_answer");
  const parts = (answers.length > 0 ? answers : messages).map(({ content }) => content ?? []);
  const texts = parts.map((content) =>
    content.map((part) => (part.type === "refusal" ? part.refusal : part.text)).join(""),
  );
  const reason = final?.incomplete_details?.reason;
  const refused = reason === "content_filter" || parts.flat().some(({ type }) => type === "refusal");
  return {
    text: messages.length > 0 ? texts.filter(Boolean).join("\n\n") : streamed,
    calls: [...calls.values()],
    reason: refused ? "refusal" : reason ? "incomplete" : final?.status,
    tier: final?.service_tier ?? undefined,
    native: (whole) =>
      replayable(items, (item) => (calls.has(item) ? (whole.get(calls.get(item) as DraftCall) ?? null) : undefined)),
  };
}

/** `callOf` gives an item's whole call, null for a broken one, and undefined for an item that is not a call. */
function replayable(
  items: ResponseOutputItem[],
  callOf: (item: ResponseOutputItem) => ToolCall | null | undefined,
): unknown[] | undefined {
  if (items.every((item) => item.type === "function_call" || (item.type === "message" && !item.phase)))
    return undefined;
  const kept = items.flatMap((item): ResponseOutputItem[] => {
    const call = callOf(item);
    if (call === null) return [];
    if (call && item.type === "function_call") {
      return [
        {
          ...item,
          call_id: call.id,
          arguments: isRecord(parseJson(item.arguments)) ? item.arguments : JSON.stringify(call.args),
        },
      ];
    }
    // Nothing is stored, so reasoning that came without its content cannot be looked up by its id.
    if (item.type === "reasoning") return item.encrypted_content || item.content?.length ? [item] : [];
    return item.type === "message" && !item.content?.length ? [] : [item];
  });
  // The API refuses reasoning that nothing follows, and an item's id when the reasoning before it is missing.
  while (kept.at(-1)?.type === "reasoning") kept.pop();
  const reasonings = (list: ResponseOutputItem[]): number => list.filter(({ type }) => type === "reasoning").length;
  if (kept.length === 0) return undefined;
  return reasonings(kept) > 0 || reasonings(items) === 0 ? kept : kept.map((item) => ({ ...item, id: undefined }));
}

function usageOf(response: Response | undefined): Usage | undefined {
  const usage = response?.usage;
  return toUsage({
    input: usage?.input_tokens,
    cached: usage?.input_tokens_details?.cached_tokens,
    cacheWrite: usage?.input_tokens_details?.cache_write_tokens,
    // xAI has counted reasoning apart from the output, and then only the total shows it.
    output: Math.max(amount(usage?.output_tokens), amount(usage?.total_tokens) - amount(usage?.input_tokens)),
  });
}
