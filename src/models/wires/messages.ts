import { Anthropic } from "@anthropic-ai/sdk";
import type { MessageCreateParams } from "@anthropic-ai/sdk/resources/messages";
import type { AuthClient } from "google-auth-library";
import { type Endpoint, sdkOptions } from "../endpoint.ts";
import type { AssistantMessage, Message, ModelRequest } from "../types.ts";
import { contentOf, fitId, nativeOf, NOTHING } from "./history.ts";
import { createMessagesReader } from "./messages-reader.ts";
import type { Target, Wire } from "./types.ts";

const CALL_ID = /^[\w-]+$/;
const CACHED = { cache_control: { type: "ephemeral" } };

/** For models that take a budget of thinking tokens in place of an effort. The API takes none below the first. */
const BUDGETS: Record<string, number> = {
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 24_576,
};
const MIN_BUDGET = 1024;
/** The API versions that the clouds document. They need not follow Anthropic's own. */
const CLOUD_VERSIONS: Record<string, string> = { bedrock: "2023-06-01", vertex: "vertex-2023-10-16" };

/** Anthropic's Messages API. */
export async function createWire(target: Target, endpoint: Endpoint): Promise<Wire> {
  const version = CLOUD_VERSIONS[target.provider];
  const client = await createClient(endpoint, version ? { "anthropic-version": version } : {});
  // Without this, these models think only before their first tool call.
  const interleaves = target.facts.thinking === "budget" && /(sonnet|opus)-4/.test(target.name);
  return {
    send(request, { headers, signal }) {
      const betas = interleaves && [headers["anthropic-beta"] ?? [], "interleaved-thinking-2025-05-14"].flat();
      const options = { headers: { ...headers, ...(betas && { "anthropic-beta": betas.join(",") }) }, signal };
      return client.messages.create(encodeRequest(request, target) as MessageCreateParams, options).asResponse();
    },
    createReader: createMessagesReader,
  };
}

/** Credentials come with each request. The placeholders keep the SDKs from looking for their own. */
async function createClient(
  endpoint: Endpoint,
  defaultHeaders: Record<string, string>,
): Promise<{ messages: Pick<Anthropic["messages"], "create"> }> {
  const options = { ...sdkOptions(endpoint), defaultHeaders, streamIdleTimeout: null, openTelemetry: false as const };
  if (!endpoint.vertex) return new Anthropic({ ...options, apiKey: "unused" });
  const { AnthropicVertex } = await import("@anthropic-ai/vertex-sdk");
  const authClient = { getRequestHeaders: async () => new Headers() } as AuthClient;
  return new AnthropicVertex({ ...options, ...endpoint.vertex, authClient });
}

function encodeRequest({ system, tools, messages, maxOutput }: ModelRequest, target: Target): object {
  const inCloud = target.provider !== "anthropic";
  return {
    model: target.name,
    // A request with no output only refreshes the cache, and the API does not stream it.
    stream: maxOutput > 0,
    // The top-level marker follows the end of the history without changing any message. Not every cloud takes it.
    ...(!inCloud && CACHED),
    ...thinkingOf(target, maxOutput),
    ...(tools.length > 0 && { tools: tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters })) }),
    // This marker lets a fresh context reuse the tools and the system prompt.
    ...(system && { system: [{ type: "text", text: system, ...CACHED }] }),
    messages: encodeHistory(messages, target, inCloud),
    max_tokens: maxOutput,
  };
}

function thinkingOf({ effort, facts }: Target, maxOutput: number): object {
  if (effort === "none") return {};
  const budget = facts.thinking === "budget" ? BUDGETS[effort ?? ""] : undefined;
  if (budget) {
    // The budget counts toward the output limit, and must leave room for a call.
    const tokens = Math.min(budget, maxOutput - MIN_BUDGET);
    return tokens < MIN_BUDGET ? {} : { thinking: { type: "enabled", budget_tokens: tokens } };
  }
  const adaptive = facts.thinking === "adaptive" || (effort && facts.reasons === undefined);
  return { ...(adaptive && { thinking: { type: "adaptive" } }), ...(effort && { output_config: { effort } }) };
}

/** The results of one turn share a user message. Text after them is a message of its own, which the API joins on. */
function encodeHistory(messages: readonly Message[], target: Target, markEnd: boolean): object[] {
  const history: object[] = [];
  let results: object[] = [];
  for (const [index, message] of messages.entries()) {
    const encoded = encodeMessage(message, target, markEnd && index === messages.length - 1);
    if (message.role !== "tool") history.push(encoded);
    else if (messages[index - 1]?.role === "tool") results.push(encoded);
    else history.push({ role: "user", content: (results = [encoded]) });
  }
  return history;
}

/** A message, or for a tool's result one block. */
function encodeMessage(message: Message, target: Target, marked: boolean): object {
  if (message.role === "assistant")
    return { role: "assistant", content: nativeOf(message, target) ?? blocksOf(message) };
  const { text, images } = contentOf(message, target);
  const pictures = images.map(({ mediaType, base64 }) => ({
    type: "image",
    source: { type: "base64", media_type: mediaType, data: base64 },
  }));
  const content = pictures.length > 0 ? [{ type: "text", text }, ...pictures] : text;
  if (message.role === "user")
    return {
      role: "user",
      content: marked
        ? [{ type: "text", text }, ...pictures].map((block, index) =>
            index === pictures.length ? { ...block, ...CACHED } : block,
          )
        : content,
    };
  return {
    type: "tool_result",
    tool_use_id: fitId(message.callId, CALL_ID),
    content,
    // The API takes only text in a result that is marked as an error.
    ...(message.isError && pictures.length === 0 && { is_error: true }),
    ...(marked && CACHED),
  };
}

function blocksOf({ text, calls }: AssistantMessage): object[] {
  const blocks = [
    ...(text.trim() ? [{ type: "text", text }] : []),
    ...calls.map(({ id, name, args }) => ({ type: "tool_use", id: fitId(id, CALL_ID), name, input: args })),
  ];
  return blocks.length > 0 ? blocks : [{ type: "text", text: NOTHING }];
}
