import { randomUUID } from "node:crypto";
import type { AssistantMessage, Message, ModelRequest, ToolDefinition, Usage } from "../models/types.ts";

/** Fewer than the four of English prose, because code and logs are denser, and a low guess costs an overflow. */
export const BYTES_PER_TOKEN = 3;

/** In tokens. Providers add role markers to each message, and a preamble of their own to the tools. */
const WORST_CASE = { perMessage: 64, perImage: 8000, preamble: 1000 };
const LIKELY = { perMessage: 8, perImage: 1500 };

/** A size in tokens. No tokenizer gives more than one token for a byte, so `most` is safe to budget with. */
export interface Size {
  likely: number;
  most: number;
}

/** One append-only history, and its size as the provider will count it. */
export class Context {
  readonly system: string;
  readonly tools: ToolDefinition[];
  readonly cacheKey = randomUUID();
  /** The last request that got a reply, which is what the provider has in its cache. */
  lastRequest?: { request: ModelRequest; sentAt: number; step: number; usage?: Usage };
  /** A reply has reached the output limit, so later ones may use all that the model allows. */
  needsLongReplies = false;
  readonly #messages: Message[] = [];
  #size: Size;
  /** The size estimated from bytes alone, to compare with the provider's counts. */
  #fromBytes: number;
  /** The provider's last count, when it was believable, and the least that was added since. */
  #counted?: { input: number; added: number };
  #opening?: number;

  constructor(system: string, tools: ToolDefinition[], messages: readonly Message[] = []) {
    this.system = system;
    this.tools = tools;
    const bytes = Buffer.byteLength(system) + Buffer.byteLength(JSON.stringify(tools));
    this.#fromBytes = Math.ceil(bytes / BYTES_PER_TOKEN);
    this.#size = { likely: this.#fromBytes, most: bytes + WORST_CASE.preamble };
    for (const message of messages) {
      this.add(message);
      this.#opening ??= this.#size.likely;
    }
  }

  get messages(): readonly Message[] {
    return this.#messages;
  }

  get size(): Size {
    return this.#size;
  }

  /** Tokens added since the first request: all that a fresh context could shed. */
  get growth(): number {
    return this.#size.likely - (this.#opening ?? this.#size.likely);
  }

  add(message: Message): void {
    this.#messages.push(message);
    const size = sizeOf(message);
    this.#size = { likely: this.#size.likely + size.likely, most: this.#size.most + size.most };
    this.#fromBytes += size.likely;
    // Chat templates drop earlier reasoning at a user's turn, so the count may rightly fall there.
    if (message.role === "user") this.#counted = undefined;
    else if (this.#counted) this.#counted.added += leastTokens(message.text);
  }

  /** Appends a reply, and takes the provider's count in place of the estimates so far. */
  addReply(message: AssistantMessage, usage: Usage | undefined): void {
    this.#opening ??= usage?.input ?? this.#size.likely;
    if (usage) {
      const believable = usage.input > this.#fromBytes / 3 && usage.input < this.#fromBytes * 2;
      this.#counted = believable ? { input: usage.input, added: 0 } : undefined;
      // Reasoning goes back with the reply, and only the output count tells its size.
      const reasoning = message.native ? Math.max(0, usage.output - sizeOf(message).likely) : 0;
      this.#size = { likely: usage.input + reasoning, most: usage.input + usage.output };
    }
    this.add(message);
  }

  /** The server's window, when its count shows that it dropped part of this history without saying so. */
  windowIfTruncated(usage: Usage): number | undefined {
    const seen = Math.max(this.#counted?.input ?? 0, usage.input);
    const nearest = 2 ** Math.round(Math.log2(seen));
    // With no earlier count, the only sign is a count that is far too small and close to a power of two.
    const isShort = this.#counted
      ? usage.input < this.#counted.input + this.#counted.added && usage.input !== this.#counted.input
      : usage.input < this.#fromBytes / 4 && Math.abs(seen - nearest) <= 8;
    if (!isShort || seen < 1000) return undefined;
    return 2 ** Math.ceil(Math.log2(seen - 8));
  }
}

export function sizeOf(message: Message): Size {
  const calls = message.role === "assistant" && message.calls.length > 0 ? JSON.stringify(message.calls) : "";
  const images = message.role === "assistant" ? 0 : (message.images?.length ?? 0);
  const bytes = Buffer.byteLength(message.text) + Buffer.byteLength(calls);
  return {
    likely: Math.ceil(bytes / BYTES_PER_TOKEN) + LIKELY.perMessage + images * LIKELY.perImage,
    most: bytes + WORST_CASE.perMessage + images * WORST_CASE.perImage,
  };
}

/** Every word takes a token at least. */
function leastTokens(text: string): number {
  return text.match(/[A-Za-z]+/g)?.length ?? 0;
}
