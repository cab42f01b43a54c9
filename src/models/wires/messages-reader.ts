import type {
  ContentBlock,
  Message,
  RawContentBlockDelta,
  RawMessageStreamEvent,
} from "@anthropic-ai/sdk/resources/messages";
import { isRecord, parseJson } from "../../json.ts";
import { StreamError } from "../error.ts";
import type { ToolCall, Usage } from "../types.ts";
import { NOTHING } from "./history.ts";
import type { Draft, DraftCall, Reader } from "./types.ts";
import { amount, reportedCost, toUsage } from "./usage.ts";

interface OpenBlock {
  block: ContentBlock;
  json: string;
}

export function createMessagesReader(onText: (delta: string) => void): Reader {
  const blocks = new Map<number, OpenBlock>();
  const counts: Record<string, unknown> = {};
  let reason: string | undefined;
  let refusal: string | undefined;

  /** Reports are cumulative and partly null, so they overwrite. */
  function count(report: object | undefined): void {
    for (const [name, value] of Object.entries(report ?? {})) if (value !== null) counts[name] = value;
  }

  const reader: Reader = {
    state: "open",
    began: false,
    read(value) {
      const event = value as RawMessageStreamEvent | Message;
      switch (event.type) {
        case "message":
          // A whole reply, as a refresh of the cache gets.
          for (const [index, block] of event.content.entries()) blocks.set(index, { block, json: "" });
          reason = event.stop_reason ?? undefined;
          reader.state = "closed";
          return count(event.usage);
        case "message_start":
          return count(event.message.usage);
        case "content_block_start":
          blocks.set(event.index, { block: event.content_block, json: "" });
          reader.began = true;
          return;
        case "content_block_delta":
          if (event.delta.type === "text_delta") onText(event.delta.text);
          return addDelta(blocks.get(event.index), event.delta);
        case "message_delta":
          reason = event.delta.stop_reason ?? reason;
          refusal = event.delta.stop_details?.explanation ?? refusal;
          return count(event.usage);
        case "message_stop":
          reader.state = "closed";
          return;
        default:
          if (isRecord(value) && value.error) throw new StreamError(value);
      }
    },
    usage: () => (reason ? usageOf(counts) : undefined),
    draft: () => ({
      ...draftOf([...blocks.values()]),
      reason,
      refusal,
      usage: reader.usage(),
      cost: reportedCost(counts),
    }),
  };
  return reader;
}

function addDelta(open: OpenBlock | undefined, delta: RawContentBlockDelta): void {
  if (!open) throw new Error("a part of the reply belongs to no block");
  const { block } = open;
  if (delta.type === "input_json_delta") open.json += delta.partial_json;
  if (delta.type === "text_delta" && block.type === "text") block.text = (block.text ?? "") + delta.text;
  if (block.type !== "thinking") return;
  if (delta.type === "thinking_delta") block.thinking = (block.thinking ?? "") + delta.thinking;
  if (delta.type === "signature_delta") block.signature = (block.signature ?? "") + delta.signature;
}

function draftOf(blocks: OpenBlock[]): Pick<Draft, "text" | "calls" | "native"> {
  const calls = new Map<ContentBlock, DraftCall>();
  for (const { block, json } of blocks) {
    if (block.type !== "tool_use") continue;
    const atStart = isRecord(block.input) && Object.keys(block.input).length > 0 ? JSON.stringify(block.input) : "";
    calls.set(block, { id: block.id, name: block.name, json: json || atStart });
  }
  const texts = blocks.flatMap(({ block }) => (block.type === "text" && block.text ? [block.text] : []));
  return {
    text: texts.join("\n\n"),
    calls: [...calls.values()],
    native: (whole) => replayable(blocks, (block) => whole.get(calls.get(block) as DraftCall)),
  };
}

/** The blocks in their order, less those that the API would refuse: broken calls, empty text, unsigned thinking. */
function replayable(blocks: OpenBlock[], callOf: (block: ContentBlock) => ToolCall | undefined): object[] | undefined {
  const kept = blocks.flatMap(({ block, json }): (Partial<ContentBlock> & { type: string })[] => {
    if (block.type === "text") return block.text.trim() ? [block] : [];
    if (block.type === "thinking") return block.signature ? [block] : [];
    if (block.type !== "tool_use") return [json ? ({ ...block, input: parseJson(json) ?? {} } as ContentBlock) : block];
    const call = callOf(block);
    return call ? [{ ...block, id: call.id, input: call.args }] : [];
  });
  if (kept.every(({ type }) => type === "text" || type === "tool_use")) return undefined;
  return kept.at(-1)?.type.endsWith("thinking") ? [...kept, { type: "text", text: NOTHING }] : kept;
}

/** `input_tokens` leaves out what was read from the cache or written to it. */
function usageOf(counts: Record<string, unknown>): Usage | undefined {
  const cached = amount(counts.cache_read_input_tokens);
  const cacheWrite = amount(counts.cache_creation_input_tokens);
  return toUsage({
    input: amount(counts.input_tokens) + cached + cacheWrite,
    cached,
    cacheWrite,
    output: counts.output_tokens,
  });
}
