import type { Facts } from "../catalog.ts";
import type { ModelName } from "../providers.ts";
import type { ModelRequest, Reply, ToolCall, Usage } from "../types.ts";

export interface Target extends ModelName {
  facts: Facts;
  effort?: string;
  /** Whether to try the flex tier. */
  flex?: boolean;
  /** Absent wherever the provider's own defaults are right. */
  sampling?: Sampling;
}

export interface Sampling {
  temperature: number;
  top_p: number;
}

export interface SendOptions {
  /** Null removes a header that the SDK would add. */
  headers: Record<string, string | null>;
  signal: AbortSignal;
}

/** One wire API: how a request is sent, and how its stream is read. */
export interface Wire {
  /** Rejects with the SDK's error unless the status is a success. */
  send(request: ModelRequest, options: SendOptions, tier?: "flex"): Promise<Response>;
  createReader(onText: (delta: string) => void): Reader;
}

export interface Reader {
  /** `finished`: the reply is whole, but its usage may follow. `closed`: nothing more is due. */
  state: "open" | "finished" | "closed";
  /** Whether any output has arrived, reasoning included. */
  began: boolean;
  /** Takes one event. Throws a StreamError when it is an error. */
  read(event: unknown): void;
  /** Takes `[DONE]`, on the API where that ends a reply. */
  end?(): void;
  /** Only once the final count has arrived: an early one would understate the charge. */
  usage(): Usage | undefined;
  draft(): Draft;
}

export interface DraftCall {
  id: string;
  name: string;
  json: string;
  /** Why it must not run, when that is known without reading `json`. */
  problem?: string;
}

/** A reply as it arrived, before its calls are judged. */
export interface Draft extends Pick<Reply, "refusal" | "usage" | "cost" | "tier" | "fingerprint"> {
  /** Why the reply ended, in the provider's own word. */
  reason?: string;
  text: string;
  calls: DraftCall[];
  /** What must go back to the provider, given which calls are whole. Undefined when text and calls say it all. */
  native(whole: Map<DraftCall, ToolCall>): unknown;
}
