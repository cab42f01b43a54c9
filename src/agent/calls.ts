import type { ToolCall } from "../models/types.ts";
import type { Toolbox, ToolResult } from "../tools/types.ts";
import type { AgentEvent } from "./types.ts";

export interface Answered {
  call: ToolCall;
  result: ToolResult;
}

/** Runs a reply's calls in order, neighbours at once where that is safe. Every call gets a result, even after a stop. */
export async function runCalls(
  calls: ToolCall[],
  toolbox: Toolbox,
  signal: AbortSignal,
  emit: (event: AgentEvent) => void,
): Promise<Answered[]> {
  async function run(call: ToolCall): Promise<Answered> {
    if (signal.aborted) return { call, result: { text: "Not run: the work was stopped.", isError: true } };
    const started = performance.now();
    emit({ type: "tool_call", call, label: toolbox.label(call) });
    const result = await toolbox.call(call, { signal, emit });
    const { text, isError, refused = false } = result;
    const ms = Math.round(performance.now() - started);
    emit({ type: "tool_result", id: call.id, name: call.name, text, isError, refused, ms });
    return { call, result };
  }

  const answers: Promise<Answered>[] = [];
  let beside = false;
  for (const call of calls) {
    const concurrent = toolbox.concurrent(call);
    if (!(beside && concurrent)) await Promise.all(answers);
    answers.push(run(call));
    beside = concurrent;
  }
  return Promise.all(answers);
}
