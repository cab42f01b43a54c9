import { Anthropic } from "@anthropic-ai/sdk";
import type { MessageCreateParamsStreaming } from "@anthropic-ai/sdk/resources/messages";
import { type Endpoint, sdkOptions } from "../endpoint.ts";
import type { AssistantMessage, Message, ModelRequest } from "../types.ts";
import { contentOf, fitId, nativeOf, NOTHING } from "./history.ts";
import { createMessagesReader } from "./messages-reader.ts";
import type { Target, Wire } from "./types.ts";

const CALL_ID = /^[\w-]+$/;
const CACHED = { cache_control: { type: "ephemeral" } };

/** Anthropic's Messages API. */
export function createWire(target: Target, endpoint: Endpoint): Wire {
  const client = new Anthropic({
    ...sdkOptions(endpoint),
    apiKey: "unused",
    streamIdleTimeout: null,
    openTelemetry: false,
  });
  return {
    send: (request, options) =>
      client.messages.create(encodeRequest(request, target) as MessageCreateParamsStreaming, options).asResponse(),
    createReader: createMessagesReader,
  };
}

function encodeRequest({ system, tools, messages, maxOutput }: ModelRequest, target: Target): object {
  const { name, effort, facts } = target;
  const thinks = effort !== "none" && (facts.adaptive || (effort && facts.reasons === undefined));
  return {
    model: name,
    stream: true,
    // The top-level marker follows the end of the history without changing any message.
    ...CACHED,
    ...(thinks && { thinking: { type: "adaptive" } }),
    ...(effort && effort !== "none" && { output_config: { effort } }),
    ...(tools.length > 0 && { tools: tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters })) }),
    // This marker lets a fresh context reuse the tools and the system prompt.
    ...(system && { system: [{ type: "text", text: system, ...CACHED }] }),
    messages: encodeHistory(messages, target),
    max_tokens: maxOutput,
  };
}

/** The results of one turn share a user message. Text after them is a message of its own, which the API joins on. */
function encodeHistory(messages: readonly Message[], target: Target): object[] {
  const history: object[] = [];
  let results: object[] = [];
  for (const [index, message] of messages.entries()) {
    const encoded = encodeMessage(message, target);
    if (message.role !== "tool") history.push(encoded);
    else if (messages[index - 1]?.role === "tool") results.push(encoded);
    else history.push({ role: "user", content: (results = [encoded]) });
  }
  return history;
}

/** A message, or for a tool's result one block. */
function encodeMessage(message: Message, target: Target): object {
  if (message.role === "assistant")
    return { role: "assistant", content: nativeOf(message, target) ?? blocksOf(message) };
  const { text, images } = contentOf(message, target);
  const pictures = images.map(({ mediaType, base64 }) => ({
    type: "image",
    source: { type: "base64", media_type: mediaType, data: base64 },
  }));
  const content = pictures.length > 0 ? [{ type: "text", text }, ...pictures] : text;
  if (message.role === "user") return { role: "user", content };
  return {
    type: "tool_result",
    tool_use_id: fitId(message.callId, CALL_ID),
    content,
    // The API takes only text in a result that is marked as an error.
    ...(message.isError && pictures.length === 0 && { is_error: true }),
  };
}

function blocksOf({ text, calls }: AssistantMessage): object[] {
  const blocks = [
    ...(text.trim() ? [{ type: "text", text }] : []),
    ...calls.map(({ id, name, args }) => ({ type: "tool_use", id: fitId(id, CALL_ID), name, input: args })),
  ];
  return blocks.length > 0 ? blocks : [{ type: "text", text: NOTHING }];
}
