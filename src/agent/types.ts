import type { Message, ToolCall, Usage } from "../models/types.ts";
import type { PlanItem, ToolEvent } from "../tools/types.ts";

export type Limit = "steps" | "tokens" | "cost" | "timeout";

/** Why the loop ended. The first reason wins, so a cancel during a timeout is still a timeout. */
export type Stop =
  | { kind: "answered"; text: string }
  | { kind: "limit"; limit: Limit }
  | { kind: "cancelled" }
  /**
   * `permanent`: a bad key, an unknown model or an empty account, which waiting does not fix.
   * `byModel`: the provider served it, and the model declined the task or gave no usable reply.
   */
  | { kind: "outage"; message: string; permanent: boolean; byModel?: true }
  | { kind: "crashed"; message: string };

export interface Tally extends Usage {
  requests: number;
  /** US dollars. Absent when any price is unknown. */
  cost?: number;
}

/** What the ledger has counted: subagents, retries and compaction included. */
export interface Spend extends Tally {
  steps: number;
  /** Requests that reported no usage, and were charged at their estimate. */
  estimated: number;
  models: (Tally & { id: string })[];
}

export type AgentEvent = (
  | ToolEvent
  | { type: "user"; text: string }
  /** A fresh context: the first one, one after compaction, or the next model's. */
  | { type: "context"; reason: "start" | "compaction" | "handover"; model: string; system: string }
  | { type: "step"; step: number; model: string }
  /** Streamed, and not kept in transcripts. A `retry` voids the text of its step so far. */
  | { type: "text"; delta: string }
  | { type: "retry"; model: string; attempt: number; waitMs: number; message: string }
  | { type: "reply"; step: number; text: string; calls: ToolCall[]; ms: number }
  /** One request was charged. `total` is the whole run so far. */
  | { type: "usage"; step: number; model: string; usage: Usage; cost?: number; total: Spend }
  | { type: "tool_call"; call: ToolCall; label: string }
  | { type: "tool_result"; id: string; name: string; text: string; isError: boolean; refused: boolean; ms: number }
  | { type: "stop"; stop: Stop }
) & {
  /** Set on a subagent's events; they count from 1. */
  subagent?: number;
};

/** Enough to go on with a conversation. Within one `context`, `messages` only grows. */
export interface ConversationState {
  /** Counts fresh contexts, from 0. */
  context: number;
  model: string;
  system: string;
  messages: readonly Message[];
  /** What people asked for, word for word; every fresh context starts with it. */
  asked: string[];
  /** The model's notes on the contexts before this one. */
  notes?: string;
  plan: PlanItem[];
}

/** When work must end. The signal aborts at the deadline (epoch milliseconds), or earlier on a cancel. */
export interface Clock {
  signal: AbortSignal;
  deadline: number;
}
