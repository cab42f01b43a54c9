import type {
  ResponseInputContent,
  ResponseInputItem,
  ResponseCreateParamsStreaming,
} from "openai/resources/responses/responses";
import type { Endpoint } from "../endpoint.ts";
import type { AssistantMessage, Message, ModelRequest } from "../types.ts";
import { contentOf, dataUrl, fitId, nativeOf, NOTHING } from "./history.ts";
import { createOpenAi } from "./openai.ts";
import { createResponsesReader } from "./responses-reader.ts";
import type { Target, Wire } from "./types.ts";

const CALL_ID = /^.{1,64}$/;

/** OpenAI's Responses API, with nothing stored at the provider: every request replays the whole history. */
export function createWire(target: Target, endpoint: Endpoint): Wire {
  const client = createOpenAi(target, endpoint);
  return {
    send: (request, options, tier) =>
      client.responses.create({ ...encodeRequest(request, target), service_tier: tier }, options).asResponse(),
    createReader: createResponsesReader,
  };
}

function encodeRequest(request: ModelRequest, target: Target): ResponseCreateParamsStreaming {
  const { system, tools, messages, cacheKey, maxOutput } = request;
  const { name, effort, facts } = target;
  return {
    model: name,
    stream: true,
    store: false,
    prompt_cache_key: cacheKey.slice(0, 64),
    ...((facts.reasons || effort) && { include: ["reasoning.encrypted_content"] }),
    ...(effort && { reasoning: { effort: effort as "low" } }),
    instructions: system,
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: "function", ...tool, strict: false })) }),
    input: messages.flatMap((message) => encodeMessage(message, target)) as ResponseInputItem[],
    max_output_tokens: maxOutput,
  };
}

function encodeMessage(message: Message, target: Target): unknown[] {
  if (message.role === "assistant") {
    // A saved conversation may hold the same model's fields from Chat Completions, which are not a list.
    const native = nativeOf<unknown>(message, target);
    return Array.isArray(native) ? native : encodeAssistant(message);
  }
  const { text, images } = contentOf(message, target);
  const parts: ResponseInputContent[] = [
    { type: "input_text", text },
    ...images.map((image) => ({ type: "input_image", image_url: dataUrl(image), detail: "auto" }) as const),
  ];
  const content = images.length > 0 ? parts : text;
  const item: ResponseInputItem =
    message.role === "user"
      ? { role: "user", content }
      : { type: "function_call_output", call_id: fitId(message.callId, CALL_ID), output: content };
  return [item];
}

function encodeAssistant({ text, calls }: AssistantMessage): unknown[] {
  const said = text.trim() ? text : calls.length === 0 && NOTHING;
  return [
    ...(said ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text: said }] }] : []),
    ...calls.map(({ id, name, args }) => ({
      type: "function_call",
      call_id: fitId(id, CALL_ID),
      name,
      arguments: JSON.stringify(args),
    })),
  ];
}
