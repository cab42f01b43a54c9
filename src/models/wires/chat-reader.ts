import { StreamError } from "../error.ts";
import { endingOf } from "../reply.ts";
import type { Usage } from "../types.ts";
import type { DraftCall, Reader } from "./types.ts";
import { amount, type Charge, reportedCost, toUsage } from "./usage.ts";

export interface ChatNative {
  /** Fields of the assistant message, under the names that they arrived with. */
  fields?: Record<string, unknown>;
  /** Gemini's `extra_content` for each call, which holds its thought signature. */
  extras?: unknown[];
  /** Mistral's thinking, which is part of `content`. */
  thinking?: unknown[];
}

// What the many servers of this API were seen to send, which is looser than OpenAI's own types.
interface Chunk {
  system_fingerprint?: string;
  service_tier?: string;
  error?: unknown;
  choices?: {
    delta?: Delta;
    message?: Delta;
    finish_reason?: string;
    native_finish_reason?: string;
    error?: unknown;
  }[];
  usage?: Counts;
  x_groq?: { usage?: Counts; error?: unknown };
  timings?: { cache_n?: number };
}

interface Delta {
  content?: string | { type: string; text?: string; thinking?: { text?: string }[] }[];
  refusal?: string;
  reasoning?: unknown;
  reasoning_content?: unknown;
  reasoning_details?: Detail[];
  extra_content?: unknown;
  tool_calls?: CallDelta[];
}

interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: unknown };
  extra_content?: unknown;
}

interface Detail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
  signature?: string;
}

interface Counts extends Charge {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  prompt_cache_hit_tokens?: number;
  cached_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
  completion_tokens_details?: { reasoning_tokens?: number };
}

type OpenCall = DraftCall & { index?: number; extra?: unknown };

export function createChatReader(onText: (delta: string) => void): Reader {
  const calls: OpenCall[] = [];
  const details: Detail[] = [];
  const fields: Record<string, unknown> = {};
  let text = "";
  let thinking = "";
  let reason: string | undefined;
  let tier: string | undefined;
  let declined = false;
  let counts: Counts | undefined;
  let reused: number | undefined;
  let fingerprint: string | undefined;
  let sawChoice = false;

  function addText(delta: string | undefined): void {
    if (!delta) return;
    text += delta;
    onText(delta);
  }

  function readDelta(delta: Delta): void {
    for (const part of Array.isArray(delta.content) ? delta.content : [{ type: "text", text: delta.content }]) {
      if (part.type === "text") addText(part.text);
      else for (const thought of part.thinking ?? []) thinking += thought.text ?? "";
    }
    addText(delta.refusal);
    declined ||= Boolean(delta.refusal);
    for (const field of ["reasoning_content", "reasoning"] as const) {
      if (typeof delta[field] === "string" && delta[field]) fields[field] = `${fields[field] ?? ""}${delta[field]}`;
    }
    if (delta.extra_content) fields.extra_content = delta.extra_content;
    for (const detail of delta.reasoning_details ?? []) addDetail(details, detail);
    for (const call of delta.tool_calls ?? []) addCall(calls, call);
  }

  const reader: Reader = {
    state: "open",
    get began() {
      return Boolean(text || thinking) || calls.length + details.length + Object.keys(fields).length > 0;
    },
    read(event) {
      // Gemini wraps an error in an array.
      const chunk = (Array.isArray(event) ? (event[0] ?? {}) : event) as Chunk;
      const choice = chunk.choices?.[0];
      counts = chunk.usage ?? chunk.x_groq?.usage ?? counts;
      reused = chunk.timings?.cache_n ?? reused;
      fingerprint ??= chunk.system_fingerprint;
      tier = chunk.service_tier || tier;
      const error = chunk.error ?? choice?.error ?? chunk.x_groq?.error;
      // OpenRouter follows a reply that reached its output limit with an error that says only that.
      if (error && endingOf(reason ?? "") !== "length") {
        if (chunk.usage) reader.state = "finished";
        throw new StreamError(error);
      }
      if (!choice) return;
      sawChoice = true;
      readDelta(choice.delta ?? choice.message ?? {});
      if (!choice.finish_reason) return;
      // OpenRouter reduces the upstream reason to one of five, which can hide a cut or a refusal.
      const native = choice.native_finish_reason ?? "";
      reason = (endingOf(native) ?? "done") === "done" ? choice.finish_reason : native;
      reader.state = "finished";
    },
    end() {
      if (sawChoice) reader.state = "closed";
    },
    usage: () =>
      counts && reader.state !== "open" ? usageOf(counts, reused, Boolean(text || calls.length)) : undefined,
    draft: () => ({
      text,
      calls,
      reason: declined ? "refusal" : reason,
      refusal: reason && !declined ? `The reply ended with "${reason}".` : undefined,
      tier,
      usage: reader.usage(),
      cost: reportedCost(counts),
      fingerprint,
      native(whole): ChatNative | undefined {
        const extras = calls.filter((call) => whole.has(call)).map(({ extra }) => extra ?? null);
        // The details hold the same reasoning, with its signature.
        const all = details.length > 0 ? { ...fields, reasoning: undefined, reasoning_details: details } : fields;
        const native = {
          ...(Object.keys(all).length > 0 && { fields: all }),
          ...(extras.some(Boolean) && { extras }),
          ...(thinking && { thinking: [{ type: "thinking", thinking: [{ type: "text", text: thinking }] }] }),
        };
        return Object.keys(native).length > 0 ? native : undefined;
      },
    }),
  };
  return reader;
}

/** Deltas are keyed by `index`, but some servers leave it out, or give every call the same one. */
function addCall(calls: OpenCall[], { index, id, function: part, extra_content }: CallDelta): void {
  let call = calls.findLast((open) => (index == null ? !id || !part?.name || open.id === id : open.index === index));
  const startsAnother = part?.name && call?.name && (id && call.id ? id !== call.id : index == null);
  if (!call || startsAnother) calls.push((call = { id: "", name: "", json: "", index }));
  call.id ||= id ?? "";
  call.name ||= part?.name ?? "";
  call.extra ??= extra_content;
  const args = part?.arguments ?? "";
  call.json += typeof args === "string" ? args : JSON.stringify(args);
}

/** OpenRouter streams each reasoning block in pieces, and wants it back whole. */
function addDetail(details: Detail[], detail: Detail): void {
  const last = details.at(-1);
  const key = detail.type === "reasoning.text" ? "text" : detail.type === "reasoning.summary" ? "summary" : undefined;
  if (!key || !last || last.type !== detail.type || last.index !== detail.index || last.signature) {
    details.push(detail);
    return;
  }
  const given = Object.entries(detail).filter(([, value]) => value != null);
  Object.assign(last, Object.fromEntries(given), { [key]: (last[key] ?? "") + (detail[key] ?? "") });
}

function usageOf(counts: Counts, reused: number | undefined, answered: boolean): Usage | undefined {
  const input = amount(counts.prompt_tokens);
  const completion = amount(counts.completion_tokens);
  const reasoning = amount(counts.completion_tokens_details?.reasoning_tokens);
  // xAI and Gemini count reasoning apart from the completion. That shows in the total, or in its being the larger.
  const apart = reasoning > completion && (answered || completion === 0);
  return toUsage({
    input,
    cached:
      counts.prompt_tokens_details?.cached_tokens ?? counts.prompt_cache_hit_tokens ?? counts.cached_tokens ?? reused,
    cacheWrite: counts.prompt_tokens_details?.cache_write_tokens,
    output: Math.max(completion + (apart ? reasoning : 0), amount(counts.total_tokens) - input),
  });
}
