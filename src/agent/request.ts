import { ModelError, withRetries } from "../models/error.ts";
import type { Model, ModelRequest, Reply, Usage } from "../models/types.ts";
import { BYTES_PER_TOKEN, type Context, sizeOf } from "./context.ts";
import type { Charge, Ledger } from "./ledger.ts";
import type { AgentEvent, Clock } from "./types.ts";

/** About as fast as hosted models write. */
const TOKENS_PER_SECOND = 100;

export interface Step {
  number: number;
  model: Model;
  ledger: Ledger;
  clock: Clock;
  emit(event: AgentEvent): void;
}

/** Gets one reply. Every attempt passes the ledger first, and is charged whether or not it succeeds. */
export function requestReply(step: Step, context: Context, wantedOutput: number): Promise<Reply> {
  return withRetries(() => attempt(step, context, wantedOutput), {
    ...step.clock,
    onRetry: (retry) => step.emit({ type: "retry", model: step.model.id, ...retry }),
  });
}

async function attempt(step: Step, context: Context, wantedOutput: number): Promise<Reply> {
  const { model, ledger, emit } = step;
  const { signal, deadline } = step.clock;
  const { maxOutput, settle } = await ledger.hold(model, context.size.most, wantedOutput);
  const estimate = (output: number): Usage => ({
    input: context.size.likely,
    cached: 0,
    cacheWrite: 0,
    output: Math.min(maxOutput, Math.ceil(output)),
  });
  let charge: Charge | undefined;
  let sentAt: number | undefined;
  let streamed = 0;
  try {
    signal.throwIfAborted();
    sentAt = Date.now();
    const request: ModelRequest = {
      system: context.system,
      tools: context.tools,
      messages: [...context.messages],
      cacheKey: context.cacheKey,
      maxOutput,
      signal,
      deadline,
      onText: (delta) => {
        streamed += Buffer.byteLength(delta) / BYTES_PER_TOKEN;
        emit({ type: "text", delta });
      },
    };
    const reply = await model.request(request);
    context.lastRequest = { request, sentAt, step: step.number, usage: reply.usage };
    context.needsLongReplies ||= reply.finish === "length";
    const output = reply.finish === "length" ? maxOutput : sizeOf(reply.message).likely;
    charge = { usage: reply.usage ?? estimate(output), cost: reply.cost, estimated: !reply.usage };
    return reply;
  } catch (error) {
    const failure = error instanceof ModelError ? error.failure : undefined;
    if (sentAt !== undefined && failure?.billable !== false) {
      // Reasoning and calls are billed but not streamed as text, so their size is estimated from the time taken.
      const unseen = model.price(estimate(1)) ? (TOKENS_PER_SECOND * (Date.now() - sentAt)) / 1000 : 0;
      charge = { usage: failure?.usage ?? estimate(Math.max(streamed, unseen)), estimated: !failure?.usage };
    }
    throw error;
  } finally {
    const cost = settle(charge);
    if (charge)
      emit({ type: "usage", step: step.number, model: model.id, usage: charge.usage, cost, total: ledger.total() });
  }
}
