import type { Image, ToolCall, ToolDefinition } from "../models/types.ts";
import type { Objection, Verdict } from "../policy/types.ts";
import type { Finish } from "./finish.ts";

export interface PlanItem {
  text: string;
  done: boolean;
}

export interface ToolResult {
  text: string;
  isError: boolean;
  images?: Image[];
  /** The policy stopped the call, and nothing of it ran. */
  refused?: boolean;
}

export type ToolEvent =
  | { type: "refusal"; refusal: Objection }
  | { type: "plan"; items: PlanItem[] }
  /** The model ended its work. */
  | { type: "finished"; finish: Finish }
  /** The validated value of `submit_result`. */
  | { type: "submitted"; value: unknown }
  /** A command has run for another minute. */
  | { type: "still_running"; label: string; seconds: number }
  /** Something that the maintainer should know, such as a server that is down. */
  | { type: "notice"; text: string };

/** What the agent loop passes to each call. */
export interface CallContext {
  signal: AbortSignal;
  emit(event: ToolEvent): void;
}

/** The tools of one conversation. */
export interface Toolbox {
  readonly definitions: ToolDefinition[];
  /** One short line that says what the call does, for logs and front ends. */
  label(call: ToolCall): string;
  /** Whether it may run at the same time as neighbouring calls that also may. */
  concurrent(call: ToolCall): boolean;
  /** Never rejects: a failure is a result that the model reads. */
  call(call: ToolCall, context: CallContext): Promise<ToolResult>;
  /** A new context began, so nothing that was shown earlier is still in it. */
  forget(): void;
  close(): Promise<void>;
}

/** Instruction files, read from the trusted commit. */
export interface Instructions {
  /** For the system prompt: the files that cover the working directory, and the list of skills. May be empty. */
  prompt: string;
  /** The files for folders below that which cover this path (relative to the checkout), outermost first. */
  nested(path: string): Promise<{ path: string; text: string }[]>;
  /** The text of a listed skill, when this path (relative to the checkout) is its SKILL.md. */
  skill(path: string): string | undefined;
}

/** Settles the policy's verdicts for one conversation, and remembers the lasting answers. */
export interface Permissions {
  /** Returns the objection if the call is refused, and undefined if it may go ahead. */
  settle(verdict: Verdict, signal: AbortSignal): Promise<Objection | undefined>;
}
