// Writes one reply as the server-sent events of each wire API.

export interface ScriptedReply {
  id: number;
  model: string;
  reasoning?: string;
  text: string;
  calls: { id: string; name: string; args: string; freeform?: string }[];
  finish: "done" | "length" | "refused";
  usage?: { input: number; cached: number; cacheWrite: number; output: number };
  cost?: number;
  tier?: string;
}

export const STREAMS = { chat: chatEvents, responses: responsesEvents, messages: messagesEvents };

function chatEvents({ id, model, reasoning, text, calls, finish, usage, cost }: ScriptedReply) {
  const chunk = (rest) => data({ id: `chatcmpl-${id}`, object: "chat.completion.chunk", created: 0, model, ...rest });
  const delta = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] });
  const reason = { done: calls.length > 0 ? "tool_calls" : "stop", length: "length", refused: "content_filter" };
  const counts = usage && {
    prompt_tokens: usage.input,
    completion_tokens: usage.output,
    total_tokens: usage.input + usage.output,
    prompt_tokens_details: { cached_tokens: usage.cached, cache_write_tokens: usage.cacheWrite },
    cost,
  };
  return [
    delta({ role: "assistant", content: "" }),
    ...halves(reasoning).map((reasoning_content) => delta({ reasoning_content })),
    ...halves(text).map((content) => delta({ content })),
    ...calls.flatMap(({ id, name, args }, index) => [
      delta({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
      ...halves(args).map((part) => delta({ tool_calls: [{ index, function: { arguments: part } }] })),
    ]),
    delta({}, reason[finish]),
    ...(counts ? [chunk({ choices: [], usage: counts })] : []),
    "data: [DONE]\n\n",
  ];
}

function responsesEvents({ id, model, reasoning, text, calls, finish, usage, tier }: ScriptedReply) {
  const output = [
    ...(reasoning ? [{ type: "reasoning", id: `rs_${id}`, summary: [], encrypted_content: seal(reasoning) }] : []),
    ...(text
      ? [
          {
            type: "message",
            id: `msg_${id}`,
            role: "assistant",
            content: [{ type: "output_text", text, annotations: [] }],
          },
        ]
      : []),
    ...calls.map(({ id, name, args, freeform }) =>
      freeform
        ? { type: "custom_tool_call", id: `ctc_${id}`, call_id: id, name, namespace: freeform, input: args }
        : { type: "function_call", id: `fc_${id}`, call_id: id, name, arguments: args },
    ),
  ];
  const status = finish === "done" ? "completed" : "incomplete";
  const response = { id: `resp_${id}`, object: "response", model, service_tier: tier };
  return [
    event("response.created", { response: { ...response, status: "in_progress", output: [] } }),
    ...output.flatMap((item: any, output_index) => {
      const place = { item_id: item.id, output_index };
      const blank = { reasoning: {}, message: { content: [] }, function_call: { arguments: "" } }[item.type];
      const done = { ...item, status: output_index === output.length - 1 ? status : "completed" };
      return [
        event("response.output_item.added", { output_index, item: { ...item, ...blank } }),
        ...halves(item.content?.[0].text).map((delta) =>
          event("response.output_text.delta", { ...place, content_index: 0, delta }),
        ),
        ...halves(item.arguments).map((delta) => event("response.function_call_arguments.delta", { ...place, delta })),
        event("response.output_item.done", { output_index, item: item.type === "reasoning" ? item : done }),
      ];
    }),
    event(`response.${status}`, {
      response: {
        ...response,
        status,
        output,
        incomplete_details: {
          done: null,
          length: { reason: "max_output_tokens" },
          refused: { reason: "content_filter" },
        }[finish],
        usage: usage && {
          input_tokens: usage.input,
          input_tokens_details: { cached_tokens: usage.cached, cache_write_tokens: usage.cacheWrite },
          output_tokens: usage.output,
          total_tokens: usage.input + usage.output,
        },
      },
    }),
  ];
}

function messagesEvents({ id, model, reasoning, text, calls, finish, usage }: ScriptedReply) {
  const blocks = [
    reasoning && [
      { type: "thinking", thinking: "", signature: "" },
      ...halves(reasoning).map((thinking) => ({ type: "thinking_delta", thinking })),
      { type: "signature_delta", signature: seal(reasoning) },
    ],
    text && [{ type: "text", text: "" }, ...halves(text).map((text) => ({ type: "text_delta", text }))],
    ...calls.map(({ id, name, args }) => [
      { type: "tool_use", id, name, input: {} },
      ...halves(args).map((partial_json) => ({ type: "input_json_delta", partial_json })),
    ]),
  ].filter(Boolean);
  const counts = usage && {
    input_tokens: usage.input - usage.cached - usage.cacheWrite,
    cache_read_input_tokens: usage.cached,
    cache_creation_input_tokens: usage.cacheWrite,
    output_tokens: Math.min(1, usage.output),
  };
  const reason = { done: calls.length > 0 ? "tool_use" : "end_turn", length: "max_tokens", refused: "refusal" };
  return [
    event("message_start", {
      message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage: counts },
    }),
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      event("content_block_start", { index, content_block }),
      ...deltas.map((delta) => event("content_block_delta", { index, delta })),
      event("content_block_stop", { index }),
    ]),
    event("message_delta", { delta: { stop_reason: reason[finish] }, usage: usage && { output_tokens: usage.output } }),
    event("message_stop", {}),
  ];
}

const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const event = (type, rest) => `event: ${type}\n${data({ type, ...rest })}`;
const seal = (reasoning) => Buffer.from(reasoning).toString("base64");

function halves(text = "") {
  const middle = Math.ceil(text.length / 2);
  return [text.slice(0, middle), text.slice(middle)].filter(Boolean);
}
