import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Endpoint } from "../../src/models/endpoint.ts";

const OUTPUT_LIMITS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
const NOT_PASSED_ON = ["host", "connection", "content-length", "transfer-encoding", "authorization", "x-api-key"];

/** Stands on loopback between an agent and the model: it holds the key, and gives every agent the same limits. */
export async function startRelay(endpoint: Endpoint, { steps, maxOutput, greedy }) {
  const target = new URL(endpoint.url);
  const relay = { requests: 0 };

  async function forward(incoming, response) {
    const raw = await text(incoming);
    const body = raw ? JSON.parse(raw) : undefined;
    // Ollama's own API, under /api/, is asked about the model and generates nothing.
    const isStep = body && !/^\/api\/\w+$/.test(incoming.url);
    if (isStep && relay.requests >= steps)
      return response.writeHead(400).end('{"error": {"message": "Out of steps."}}');
    if (isStep) relay.requests++;
    if (isStep && greedy) body.temperature = 0;
    if (isStep && maxOutput) {
      const field = OUTPUT_LIMITS.find((name) => name in body) ?? "max_tokens";
      body[field] = Math.min(body[field] ?? maxOutput, maxOutput);
    }
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const passed = Object.entries(incoming.headers).filter(([name]) => !NOT_PASSED_ON.includes(name));
    const answer = await endpoint.fetch(target.origin + incoming.url.split("?")[0] + target.search, {
      method: incoming.method,
      headers: { ...Object.fromEntries(passed), ...(await endpoint.authorize()) },
      body: JSON.stringify(body),
      signal: gone.signal,
    });
    response.writeHead(
      answer.status,
      [...answer.headers].filter(([name]) => /^(content-type|retry-after)/.test(name)),
    );
    await pipeline(answer.body ?? [], response);
  }

  const server = createServer((incoming, response) => forward(incoming, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as { port: number };
  const url = `http://127.0.0.1:${port}${target.pathname.replace(/\/$/, "")}`;
  return Object.assign(relay, { port, url, close: () => server.close().closeAllConnections() });
}
