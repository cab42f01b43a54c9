import { ModelError } from "../models/error.ts";
import type { Image, Reply } from "../models/types.ts";
import { type Finish, textOf } from "../tools/finish.ts";
import { runCalls } from "./calls.ts";
import { stopFor } from "./halt.ts";
import type { Ledger } from "./ledger.ts";
import { Memory, type MemoryOptions } from "./memory.ts";
import { Reminders } from "./reminders.ts";
import { requestReply, type Step } from "./request.ts";
import type { AgentEvent, Clock, ConversationState, Stop } from "./types.ts";

export interface ConversationOptions extends MemoryOptions {
  ledger: Ledger;
  /** Awaited after each finished step. */
  checkpoint?(state: ConversationState): void | Promise<void>;
  /** What errand has found out since it was last asked. It is added to the model's next tool result. */
  news?(): string | undefined;
}

export interface Conversation {
  readonly memory: Memory;
  /** Runs the model until it answers or is stopped. Never rejects, and leaves a history that can go on. */
  send(text: string, clock: Clock, options?: { from?: "person" | "errand"; images?: Image[] }): Promise<Stop>;
}

export function startConversation(options: ConversationOptions): Conversation {
  const { ledger, toolbox, checkpoint } = options;
  const memory = new Memory(options);

  let finished: Finish | undefined;

  function emit(event: AgentEvent): void {
    if (event.type === "finished") {
      finished = event.finish;
      // Front ends show what the model says from these events.
      if (textOf(finished)) options.emit({ type: "text", delta: `${textOf(finished)}\n` });
    }
    if (event.type === "plan") memory.plan = event.items;
    options.emit(event);
  }

  async function loop(clock: Clock): Promise<Stop> {
    const reminders = new Reminders(ledger, clock);
    for (;;) {
      await checkpoint?.(memory.state);
      const reply = await nextReply(clock);
      const { text, calls } = reply.message;
      const correction = reminders.correct(reply, memory.model.id);

      if (calls.length > 0) {
        const answers = await memory.keepCached(runCalls(calls, toolbox, clock.signal, emit), clock);
        // Remarks are appended to the last result, because some providers refuse a user's turn straight after one.
        const ending = finished;
        finished = undefined;
        const advice = ending ? [] : [correction ?? [], reminders.advise(answers), options.news?.() ?? []].flat();
        const remarks = advice.map((remark) => `\n[errand] ${remark}`);
        for (const [index, { call, result }] of answers.entries()) {
          const text = index === answers.length - 1 ? result.text + remarks.join("") : result.text;
          const { isError, images } = result;
          memory.context.add({ role: "tool", callId: call.id, name: call.name, text, isError, images });
        }
        if (ending) {
          // It closes the model's turn, so that a user's may follow.
          memory.context.add({ role: "assistant", text: "(finished)", calls: [] });
          await checkpoint?.(memory.state);
          return { kind: "answered", text: textOf(ending) };
        }
      } else if (correction) {
        memory.hear(correction, "errand");
      } else if (reply.finish !== "paused") {
        await checkpoint?.(memory.state);
        return { kind: "answered", text };
      }
    }
  }

  async function nextReply(clock: Clock): Promise<Reply> {
    const takeStep = (): Step => ({ number: ledger.takeStep(), model: memory.model, ledger, clock, emit });
    for (;;) {
      clock.signal.throwIfAborted();
      if (memory.needsRoom) await memory.compact(takeStep);
      const step = takeStep();
      const started = performance.now();
      emit({ type: "step", step: step.number, model: step.model.id });
      try {
        const reply = await requestReply(step, memory.context, memory.outputRoom);
        memory.checkSeenWhole(reply.usage);
        memory.context.addReply(reply.message, reply.usage);
        const { text, calls } = reply.message;
        emit({ type: "reply", step: step.number, text, calls, ms: Math.round(performance.now() - started) });
        return reply;
      } catch (error) {
        if (!(error instanceof ModelError && error.failure.action === "compact")) throw error;
        memory.overflowed(error);
      }
    }
  }

  async function withFallbacks(clock: Clock): Promise<Stop> {
    for (;;) {
      const stop = await loop(clock).catch((error: unknown) => stopFor(error, clock.signal));
      if (stop.kind !== "outage" || !(await memory.handOver())) return stop;
      emit({ type: "notice", text: `${memory.model.id} took over after a failure: ${stop.message}` });
    }
  }

  return {
    memory,
    async send(text, clock, { from = "person", images } = {}) {
      memory.hear(text, from, images);
      const stop = await withFallbacks(clock).catch((error: unknown) => stopFor(error, clock.signal));
      emit({ type: "stop", stop });
      return stop;
    },
  };
}
