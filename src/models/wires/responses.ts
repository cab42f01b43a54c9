import type {
  ResponseInputContent,
  ResponseInputItem,
  ResponseCreateParamsStreaming,
} from "openai/resources/responses/responses";
import type { AssistantMessage, Message, ModelRequest } from "../types.ts";
import { toBody } from "./body.ts";
import { contentOf, dataUrl, encodeOnce, fitId, nativeOf, NOTHING } from "./history.ts";
import { toJson } from "./json.ts";
import { createResponsesReader } from "./responses-reader.ts";
import type { Target, Wire } from "./types.ts";

const CALL_ID = /^.{1,64}$/;

/** OpenAI's Responses API, with nothing stored at the provider: every request replays the whole history. */
export function createWire(target: Target): Wire {
  const encode = encodeOnce((message) => encodeMessage(message, target));
  return {
    path: "/responses",
    createReader: createResponsesReader,
    encode: (request) => ({
      body: toBody(request.messages, {
        fixed: fixedFields(request, target),
        historyKey: "input",
        history: request.messages.map(encode),
        varying: { max_output_tokens: request.maxOutput },
      }),
    }),
  };
}

function fixedFields(
  { system, tools, cacheKey }: ModelRequest,
  { name, effort, facts }: Target,
): ResponseCreateParamsStreaming {
  return {
    model: name,
    stream: true,
    store: false,
    prompt_cache_key: cacheKey.slice(0, 64),
    ...((facts.reasons || effort) && { include: ["reasoning.encrypted_content"] }),
    ...(effort && { reasoning: { effort: effort as "low" } }),
    instructions: system,
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: "function", ...tool, strict: false })) }),
  };
}

function encodeMessage(message: Message, target: Target): unknown[] {
  if (message.role === "assistant") return nativeOf<unknown[]>(message, target) ?? encodeAssistant(message);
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
      arguments: toJson(args),
    })),
  ];
}
