// Reads a request of any of the three wire APIs into one shape, and finds what a real provider would reject in it.

export type Api = "chat" | "responses" | "messages";

export interface SeenMessage {
  role: "user" | "assistant" | "tool";
  text: string;
  calls?: { id: string; name: string; args: string }[];
  callId?: string;
}

export interface SeenRequest {
  api: Api;
  path: string;
  headers: Record<string, string | string[] | undefined>;
  /** The body as it arrived, and parsed. */
  raw: string;
  body: any;
  /** Epoch milliseconds, with fractions: when the request arrived, and when its reply ended. */
  at: number;
  answeredAt?: number;
  system: string;
  /** The names of the tools on offer. */
  tools: string[];
  messages: SeenMessage[];
  /** The text of everything after the last assistant message: tool results and user messages. */
  last: string;
  maxOutput?: number;
  /** What the server reported for this request. */
  usage?: { input: number; cached: number; cacheWrite: number; output: number };
}

export function readConversation(api: Api, body) {
  const all = { chat: readChat, responses: readResponses, messages: readMessages }[api](body);
  const isSystem = ({ role }) => role === "system" || role === "developer";
  const messages: SeenMessage[] = all.filter((message) => !isSystem(message));
  const system = [body.instructions, body.system, ...all.filter(isSystem).map(({ text }) => text)];
  return {
    system: system.filter(Boolean).map(textOf).join("\n"),
    tools: (body.tools ?? []).map((tool) => tool.function?.name ?? tool.name),
    messages,
    last: messages
      .slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
      .map(({ text }) => text)
      .join("\n"),
    maxOutput: body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens,
  };
}

export function findInvalidHistory({ api, body, messages }: SeenRequest): string | undefined {
  const open = new Set();
  for (const message of messages) {
    if (message.role === "tool") {
      if (!open.delete(message.callId)) return `tool result ${message.callId} answers no call`;
      continue;
    }
    if (open.size > 0) return `tool call ${[...open][0]} has no result`;
    if (message.role === "assistant" && !message.text && !message.calls?.length) return "an assistant turn is empty";
    for (const call of message.calls ?? []) {
      if (open.has(call.id)) return `two tool calls have the id ${call.id}`;
      open.add(call.id);
      try {
        JSON.parse(call.args);
      } catch {
        return `the arguments of tool call ${call.id} are not JSON`;
      }
    }
  }
  if (open.size > 0) return `tool call ${[...open][0]} has no result`;
  const blocks = api === "messages" ? body.messages.flatMap(({ content }) => blocksOf(content)) : [];
  return blocks.some((block) => block.type === "text" && !block.text.trim()) ? "a text block is empty" : undefined;
}

function readChat(body) {
  return body.messages.map((message) => ({
    role: message.role,
    text: textOf(message.content),
    calls: message.tool_calls?.map(({ id, function: { name, arguments: args } }) => ({ id, name, args })),
    callId: message.tool_call_id,
  }));
}

function readResponses(body) {
  const messages = [];
  for (const item of typeof body.input === "string" ? [{ role: "user", content: body.input }] : body.input) {
    if (item.type === "function_call") {
      if (messages.at(-1)?.role !== "assistant") messages.push({ role: "assistant", text: "" });
      (messages.at(-1).calls ??= []).push({ id: item.call_id, name: item.name, args: item.arguments });
    } else if (item.type === "function_call_output") {
      messages.push({ role: "tool", text: textOf(item.output), callId: item.call_id });
    } else if (item.role) {
      messages.push({ role: item.role, text: textOf(item.content) });
    }
  }
  return messages;
}

function readMessages(body) {
  return body.messages.flatMap(({ role, content }) => {
    const blocks = blocksOf(content);
    if (role === "assistant") {
      const uses = blocks.filter(({ type }) => type === "tool_use");
      const calls = uses.map(({ id, name, input }) => ({ id, name, args: JSON.stringify(input) }));
      return [{ role, text: textOf(blocks), calls }];
    }
    return blocks
      .filter(({ type }) => type !== "image")
      .map((block) =>
        block.type === "tool_result"
          ? { role: "tool", text: textOf(block.content), callId: block.tool_use_id }
          : { role, text: block.text },
      );
  });
}

const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));

const textOf = (content) =>
  blocksOf(content)
    .map((block) => block.text ?? "")
    .join("");
