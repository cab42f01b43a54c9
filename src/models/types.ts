import type { ModelSettings } from "../policy/types.ts";

export interface Image {
  mediaType: string;
  base64: string;
}

export interface ToolCall {
  id: string;
  name: string;
  args: Record<string, unknown>;
}

export interface AssistantMessage {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  /** Reasoning and other opaque fields, as JSON. They go back untouched, and only to the model named here. */
  native?: { model: string; data: unknown };
}

export type Message =
  | { role: "user"; text: string; images?: Image[] }
  | AssistantMessage
  | { role: "tool"; callId: string; name: string; text: string; isError: boolean; images?: Image[] };

export interface ToolDefinition {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
}

/** `input` includes `cached` and `cacheWrite`; `output` includes reasoning. */
export interface Usage {
  input: number;
  cached: number;
  cacheWrite: number;
  output: number;
}

export interface Reply {
  /** Holds whole calls only, and is always safe to send back, even when it is empty. */
  message: AssistantMessage;
  /** Calls that were cut off or are not valid JSON. They never run, and are not in `message`. */
  broken: { name: string; problem: string }[];
  finish: "done" | "length" | "refused" | "paused";
  /** Why the provider refused, when it says. */
  refusal?: string;
  usage?: Usage;
  /** US dollars, when the provider reports its charge, or a tier whose price is not the listed one. */
  cost?: number;
  /** The service tier that the reply reports, in the provider's own word. */
  tier?: string;
  /** How the server names its own build. */
  fingerprint?: string;
}

export interface ModelRequest {
  system: string;
  tools: ToolDefinition[];
  messages: readonly Message[];
  maxOutput: number;
  /** The same for every request of one context. */
  cacheKey: string;
  signal: AbortSignal;
  /** When the run's time ends, in epoch milliseconds. It decides how long the flex tier may take. */
  deadline?: number;
  onText(delta: string): void;
}

export interface Model {
  /** `provider/name`, as the user wrote it. */
  id: string;
  provider: string;
  /** The context window in tokens, when it is known. A reply may reveal it, as Ollama's first one does. */
  context?: number;
  /** The output limit to ask for at first, and the highest that the model allows. */
  maxOutput: number;
  outputLimit: number;
  vision: boolean;
  /** US dollars for that usage; undefined when the price is unknown. */
  price(usage: Usage): number | undefined;
  /** It is served from a public address, so somebody probably bills for it, even if its price is unknown. */
  isHosted: boolean;
  /** Loads the SDK ahead of the first request. */
  warm(): Promise<void>;
  /** One attempt. Rejects with a ModelError, or with the signal's reason. */
  request(request: ModelRequest): Promise<Reply>;
  /** Present where the prompt cache is short-lived, and repeating a request with no output renews it. */
  cache?: { lifetimeMs: number; refresh(request: ModelRequest): Promise<Usage | undefined> };
}

export type Env = Record<string, string | undefined>;

/** What the user gave to reach the models. */
export interface Connection {
  /** One `provider/name` a line. */
  model: string;
  apiKey?: string;
  baseUrl?: string;
  /** `Name: value` lines. */
  headers?: string;
  settings: Record<string, ModelSettings>;
  /** Nobody waits for the run, so the flex tier is the default. */
  scheduled?: boolean;
  env: Env;
  /** Called with every credential before it is first used. */
  onSecret(secret: string): void;
  /** The job's OIDC token, where there is a job. */
  idToken?(audience: string): Promise<string>;
}
