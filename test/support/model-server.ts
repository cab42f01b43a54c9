// A scripted model on loopback that speaks Chat Completions, Responses and Messages. Scripts import it too.
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { findInvalidHistory, readConversation, type SeenRequest } from "./model-requests.ts";
import { type ScriptedReply, STREAMS } from "./model-streams.ts";

export interface Step {
  text?: string;
  /** `args` given as a string is sent as it is, so it can be bad JSON. `freeform` is a custom tool's namespace. */
  calls?: { name: string; args: Record<string, unknown> | string; id?: string; freeform?: string }[];
  reasoning?: string;
  /** Fills in over the default of four characters a token; `false` reports none. */
  usage?: Partial<ScriptedReply["usage"]> | false;
  /** US dollars, reported as OpenRouter does. */
  cost?: number;
  /** The service tier that an OpenAI reply reports. */
  tier?: string;
  /** Streams these events as they are, instead of a reply. */
  events?: unknown[];
  finish?: ScriptedReply["finish"];
  /** Milliseconds to wait before answering. */
  delay?: number;
  /** Answers with this HTTP status, `body` and `headers` instead of a reply. */
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
  /** Goes silent for good: before the headers, or (`true`) halfway through the stream. */
  stall?: true | "headers";
  /** Breaks off halfway through the stream: by a clean end (`true`), or by resetting the socket. */
  cut?: true | "reset";
}

type Scripted = Step | ((request: SeenRequest, index: number) => Step | Promise<Step>);

/** One step a request. Past the end of an array the server answers 400, which no client retries. */
export type Script = Scripted[] | Exclude<Scripted, Step>;

export interface ServerOptions {
  /** Any other key gets 401. */
  key?: string;
  /** A request of more tokens gets an overflow error, and uses no step. */
  context?: number;
}

export const call = (name: string, args: Record<string, unknown> | string = {}): Step => ({ calls: [{ name, args }] });
export const bash = (command: string, more = {}) => call("bash", { command, ...more });
export const read = (path: string, more = {}) => call("read_file", { path, ...more });
export const write = (path: string, content: string) => call("write_file", { path, content });
export const edit = (path: string, old_str: string, new_str: string) => call("edit_file", { path, old_str, new_str });
export const answer = (text: string): Step => ({ text });
/** Several calls in one reply. */
export const together = (...steps: Step[]): Step => ({ calls: steps.flatMap((step) => step.calls ?? []) });
export const failure = (status: number, message = "Scripted failure", headers = {}): Step => ({
  status,
  body: { error: { message } },
  headers,
});

const APIS = {
  "/chat/completions": "chat",
  "/responses": "responses",
  "/messages": "messages",
  Predict: "messages",
} as const;
const CHARACTERS_PER_TOKEN = 4;

/** `url` is the `base_url` for OpenAI's two APIs, and `origin` the one for Anthropic's. */
export async function startModelServer(script: Script, options: ServerOptions = {}) {
  const requests: SeenRequest[] = [];
  let used = 0;

  async function choose(request: SeenRequest): Promise<Step> {
    const { authorization, "x-api-key": key } = request.headers;
    const isSigned = String(authorization).startsWith("AWS4-HMAC-SHA256 ");
    if (options.key && !isSigned && authorization !== `Bearer ${options.key}` && key !== options.key)
      return failure(401, "Incorrect API key provided.");
    const invalid = findInvalidHistory(request);
    if (invalid) return failure(400, `Invalid history: ${invalid}.`);
    if (tokensIn(request.raw) > (options.context ?? Infinity))
      return failure(400, `This model's maximum context length is ${options.context} tokens.`);
    if (request.maxOutput === 0) return refreshOf(request);
    const index = used++;
    const step = Array.isArray(script) ? script[index] : script;
    const chosen = typeof step === "function" ? await step(request, index) : step;
    return chosen ?? failure(400, `The script has no step ${index + 1}.`);
  }

  /** A request for no output reads the last request's input from the cache, and uses no step. */
  function refreshOf(request: SeenRequest): Step {
    const cached = requests.findLast(({ usage }) => usage)?.usage.input ?? 0;
    request.usage = { input: cached, cached, cacheWrite: 0, output: 0 };
    const usage = { input_tokens: 0, cache_read_input_tokens: cached, output_tokens: 0 };
    return { status: 200, body: { type: "message", content: [], stop_reason: "max_tokens", usage } };
  }

  async function serve(incoming, response) {
    const raw = await readText(incoming);
    const at = now();
    const path = incoming.url;
    const api = Object.entries(APIS).find(([ending]) => path.split("?")[0].endsWith(ending))?.[1];
    if (!api || incoming.method !== "POST") return refuse(response, failure(404, `No route for ${path}.`));
    const body = JSON.parse(raw);
    const request = { api, path, headers: incoming.headers, raw, body, at, ...readConversation(api, body) };
    const id = requests.push(request);
    await play(await choose(request), request, id, response);
  }

  const server = createServer({ keepAliveTimeout: 600_000 }, (incoming, response) =>
    serve(incoming, response).catch((error) => refuse(response, failure(400, `The script threw: ${error.stack}`))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  async function close() {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  }
  return { url: `${origin}/v1`, origin, requests, close, [Symbol.asyncDispose]: close };
}

async function play(step: Step, request: SeenRequest, id: number, response) {
  if (step.delay) await sleep(step.delay, undefined, { ref: false });
  if (step.stall === "headers") return;
  if (step.status) return refuse(response, step);
  if (step.events) {
    const frame = (event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
    return response.writeHead(200, { "content-type": "text/event-stream" }).end(step.events.map(frame).join(""));
  }
  const reply = replyTo(step, request, id);
  const events = STREAMS[request.api](reply);
  const firstHalf = events.slice(0, Math.floor((events.length - 1) / 2)).join("");
  response.writeHead(200, { "content-type": "text/event-stream", ...step.headers });
  if (step.stall) return response.write(firstHalf);
  if (step.cut === "reset") return response.write(firstHalf, () => response.destroy());
  if (!step.cut) request.usage = reply.usage;
  request.answeredAt = now();
  response.end(step.cut ? firstHalf : events.join(""));
}

function refuse(response, { status, headers, body = { error: { message: "Scripted failure" } } }: Step) {
  if (!response.headersSent) response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

/** Like a real model, it stops mid-word, or mid-call, at the request's output limit. */
function replyTo(step: Step, request: SeenRequest, id: number): ScriptedReply {
  const limit = request.maxOutput ?? Infinity;
  let wanted = 0;
  const fit = (text = "") => {
    const room = Math.max(0, limit * CHARACTERS_PER_TOKEN - wanted);
    wanted += text.length;
    return text.slice(0, room);
  };
  const reasoning = fit(step.reasoning);
  const text = fit(step.text);
  const calls = (step.calls ?? [])
    .map(({ name, args, id: given, freeform }, index) => ({
      freeform,
      id: given ?? `call_${id}_${index}`,
      name,
      args: fit(typeof args === "string" ? args : JSON.stringify(args)),
    }))
    .filter(({ args }) => args || wanted <= limit * CHARACTERS_PER_TOKEN);
  const output = Math.max(1, Math.ceil(wanted / CHARACTERS_PER_TOKEN));
  const usage = { input: tokensIn(request.raw), cached: 0, cacheWrite: 0, output, ...step.usage };
  return {
    id,
    model: request.body.model,
    reasoning,
    text,
    calls,
    finish: step.finish ?? (output > limit ? "length" : "done"),
    usage: step.usage === false ? undefined : { ...usage, output: Math.min(usage.output, limit) },
    cost: step.cost,
    tier: step.tier,
  };
}

const tokensIn = (text: string) => Math.ceil(text.length / CHARACTERS_PER_TOKEN);
const now = () => performance.timeOrigin + performance.now();
