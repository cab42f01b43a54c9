import type { ChatCompletionCreateParamsStreaming } from "openai/resources/chat/completions";
import type { Endpoint } from "../endpoint.ts";
import type { ProviderName } from "../providers.ts";
import type { AssistantMessage, Image, Message, ModelRequest } from "../types.ts";
import { type ChatNative, createChatReader } from "./chat-reader.ts";
import { contentOf, dataUrl, fitId, nativeOf, NOTHING } from "./history.ts";
import { createOpenAi } from "./openai.ts";
import type { Target, Wire } from "./types.ts";

/** Headers that send one conversation to the same cache. */
const CACHE_HEADERS: Partial<Record<ProviderName, string>> = {
  openrouter: "x-session-id",
  mistral: "x-affinity",
};
const MISTRAL_FAMILY = /(mi|mini|magi|dev|code)stral|[mp]ixtral/i;
const ACKNOWLEDGEMENT = { role: "assistant", content: "Noted." };

/** Chat Completions, with each provider's departures from it. */
export function createWire(target: Target, endpoint: Endpoint): Wire {
  const client = createOpenAi(target, endpoint);
  const cacheHeader = CACHE_HEADERS[target.provider];
  return {
    send(request, { headers, signal }, tier) {
      const body = { ...encodeRequest(request, target), service_tier: tier } as ChatCompletionCreateParamsStreaming;
      const routing = cacheHeader && { [cacheHeader]: request.cacheKey };
      return client.chat.completions.create(body, { headers: { ...routing, ...headers }, signal }).asResponse();
    },
    createReader: createChatReader,
  };
}

function encodeRequest({ system, tools, messages, cacheKey, maxOutput }: ModelRequest, target: Target): object {
  const { provider, name, effort, sampling } = target;
  return {
    model: name,
    stream: true,
    // Mistral always reports usage, and refuses fields that it does not know.
    ...(provider === "mistral" ? { prompt_cache_key: cacheKey } : { stream_options: { include_usage: true } }),
    ...(effort && (provider === "openrouter" ? { reasoning: { effort } } : { reasoning_effort: effort })),
    ...(provider === "openrouter" && name.includes("anthropic/") && { cache_control: { type: "ephemeral" } }),
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: "function", function: tool })) }),
    messages: [...(system ? [{ role: "system", content: system }] : []), ...encodeHistory(messages, target)],
    [provider === "groq" ? "max_completion_tokens" : "max_tokens"]: maxOutput,
    ...sampling,
  };
}

function encodeHistory(messages: readonly Message[], target: Target): object[] {
  // These families refuse a user message that does not follow an assistant's.
  const alternates = isMistral(target) || /gemma/i.test(target.name);
  const history: object[] = [];
  let previous: Message["role"] = "assistant";
  let images: Image[] = [];
  const add = (role: Message["role"], encoded: object): void => {
    if (alternates && role === "user" && previous !== "assistant") history.push(ACKNOWLEDGEMENT);
    history.push(encoded);
    previous = role;
  };
  for (const [index, message] of messages.entries()) {
    add(message.role, encodeMessage(message, target));
    if (message.role !== "tool") continue;
    if (message.images) images.push(...contentOf(message, target).images);
    // A tool message holds only text, so its images follow the last result of the turn.
    if (images.length === 0 || messages[index + 1]?.role === "tool") continue;
    add("user", userMessage("The images from the tool results above:", images));
    images = [];
  }
  return history;
}

function encodeMessage(message: Message, target: Target): object {
  if (message.role === "assistant") return encodeAssistant(message, target);
  const { text, images } = contentOf(message, target);
  if (message.role === "user") return userMessage(text, images);
  return { role: "tool", tool_call_id: callId(message.callId, target), content: text };
}

function userMessage(text: string, images: Image[]): object {
  const parts = images.map((image) => ({ type: "image_url", image_url: { url: dataUrl(image) } }));
  return { role: "user", content: parts.length > 0 ? [{ type: "text", text }, ...parts] : text };
}

function encodeAssistant(message: AssistantMessage, target: Target): object {
  const { fields, extras, thinking } = nativeOf<ChatNative>(message, target) ?? {};
  const text = message.text.trim() ? message.text : message.calls.length > 0 ? "" : NOTHING;
  const calls = message.calls.map(({ id, name, args }, index) => ({
    id: callId(id, target),
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
    extra_content: extras?.[index] ?? undefined,
  }));
  return {
    role: "assistant",
    content: thinking ? [...thinking, ...(text ? [{ type: "text", text }] : [])] : text,
    // DeepSeek needs the field on every turn, and Groq refuses what it sent.
    ...(target.provider === "deepseek" && { reasoning_content: "" }),
    ...(target.provider !== "groq" && fields),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

function callId(id: string, target: Target): string {
  return isMistral(target) ? fitId(id, /^[a-zA-Z0-9]{9}$/) : id;
}

function isMistral({ provider, name }: Target): boolean {
  return provider === "mistral" || MISTRAL_FAMILY.test(name);
}
