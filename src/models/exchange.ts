import { createParser } from "eventsource-parser";
import { unlessAborted } from "../abort.ts";
import { isRecord, parseJson } from "../json.ts";
import { classify, type Stage } from "./classify.ts";
import type { Endpoint } from "./endpoint.ts";
import { ModelError, StreamError } from "./error.ts";
import { assembleReply } from "./reply.ts";
import type { ModelRequest, Reply } from "./types.ts";
import type { Reader, Target, Wire } from "./wires/types.ts";

export interface Client {
  target: Target;
  endpoint: Endpoint;
  wire: Wire;
}

/** How long to wait after a reply has ended: first for its usage, then for the stream to close so that it can be reused. */
const LINGER_MS = { finished: 10_000, closed: 100 };
/** Far more than the longest reply takes, so only a server that never stops reaches it. */
const MAX_CHARACTERS = 128 * 2 ** 20;

/** One request and its streamed reply. `flex` asks for that tier, and says how long to wait for its first output. */
export async function exchange(client: Client, request: ModelRequest, flex?: { waitMs: number }): Promise<Reply> {
  const { target, endpoint, wire } = client;
  request.signal.throwIfAborted();
  const reader = wire.createReader(request.onText);
  const watch = startWatch(request.signal, endpoint.idleMs);
  const queued = flex && setTimeout(() => reader.began || watch.abort("no output in time"), flex.waitMs);
  let stage: Stage = "sign-in";
  try {
    const credentials = await unlessAborted(endpoint.authorize(), watch.signal);
    stage = "request";
    const options = { headers: { authorization: null, ...credentials }, signal: watch.signal };
    const response = await wire.send(wellFormed(request), options, flex && "flex");
    stage = "reply";
    const onProgress = (): void => watch.wait(reader.state === "open" ? endpoint.idleMs : LINGER_MS[reader.state]);
    await readStream(response, reader, onProgress).catch((error: unknown) => {
      // A connection that breaks after the reply has ended loses nothing, or only the usage.
      if (reader.state === "open" || error instanceof StreamError || request.signal.aborted) throw error;
    });
    if (reader.state === "open") throw new Error("the reply ended early");
    const draft = reader.draft();
    const tier = draft.tier || response.headers.get("x-gemini-service-tier")?.toLowerCase();
    return assembleReply({ ...draft, tier }, target.id, request.tools);
  } catch (error) {
    request.signal.throwIfAborted();
    const cause: unknown = watch.signal.aborted && !(error instanceof StreamError) ? watch.signal.reason : error;
    const { message, ...failure } = classify(cause, stage, target, endpoint);
    const { began, state } = reader;
    const usage = reader.usage();
    // A request that is rejected inside a stream, before any output, is as free as one rejected by an HTTP status.
    const wasRejected = error instanceof StreamError && !began && state === "open" && !usage;
    throw new ModelError(message, { ...failure, billable: failure.billable && !wasRejected, began, usage }, { cause });
  } finally {
    clearTimeout(queued);
    watch.stop();
  }
}

/** Providers refuse half of a surrogate pair, which cutting text can leave. */
function wellFormed<T>(value: T): T {
  if (typeof value === "string") return value.toWellFormed() as T;
  if (Array.isArray(value)) return value.map(wellFormed) as T;
  if (!isRecord(value) || value instanceof AbortSignal) return value;
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, wellFormed(entry)])) as T;
}

/**
 * The SDKs' own iterators are not used. They drop keep-alives, without which a stall looks like a model that thinks,
 * and they yield nothing for a reply that is not a stream.
 */
async function readStream(response: Response, reader: Reader, onProgress: () => void): Promise<void> {
  let events = 0;
  let size = 0;
  let unframed = "";
  const parser = createParser({
    onEvent({ event, data }) {
      events++;
      if (reader.state === "closed" || !data.trim()) return;
      if (data.trim() === "[DONE]") return reader.end?.();
      const value = parseJson(data);
      if (event === "error" && !value) throw new StreamError(data);
      if (value === undefined) throw new Error("an event in the reply is not JSON");
      if (value) reader.read(value);
      if (event === "error") throw new StreamError(value);
    },
  });
  const decoder = new TextDecoder();
  onProgress();
  for await (const bytes of response.body ?? []) {
    const text = decoder.decode(bytes as Uint8Array, { stream: true });
    if ((size += text.length) > MAX_CHARACTERS) throw new Error("the reply does not end");
    parser.feed(text);
    if (events === 0) unframed += text;
    onProgress();
  }
  // Some servers leave out the blank line after their last event.
  parser.feed("\n\n");
  if (events === 0 && /^\s*[[{<]/.test(unframed)) readUnframed(unframed, reader);
}

/** A 200 response that is not a stream holds an error, a whole reply, or some other site's page. */
function readUnframed(text: string, reader: Reader): void {
  const value = parseJson(text);
  if (value) reader.read(value);
  if (reader.state === "open") throw new StreamError({ message: "the answer is not a model's reply" }, 404);
}

interface Watch {
  signal: AbortSignal;
  abort(reason: string): void;
  /** Starts the wait for the next bytes afresh. */
  wait(ms: number): void;
  stop(): void;
}

/** Aborts with the caller's signal, or after a silence. */
function startWatch(outer: AbortSignal, idleMs: number): Watch {
  const controller = new AbortController();
  const { signal } = controller;
  const forward = (): void => controller.abort(outer.reason);
  outer.addEventListener("abort", forward);
  const abort = (reason: string): void => controller.abort(new Error(reason));
  let timer: NodeJS.Timeout | undefined;
  const wait = (ms: number): void => {
    clearTimeout(timer);
    timer = setTimeout(abort, ms, `silent for ${ms / 1000} s; ERRAND_IDLE_TIMEOUT sets how long to wait`);
  };
  wait(idleMs);
  return {
    signal,
    abort,
    wait,
    stop() {
      clearTimeout(timer);
      outer.removeEventListener("abort", forward);
    },
  };
}
