import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { connectModels } from "../../src/models/model.ts";
import { startModelServer } from "../support/model-server.ts";

export const KEY = "test-" + "key-1234567890";
export const PROVIDER_OF = { chat: "compatible", responses: "openai", messages: "anthropic" };
export const BASH = { name: "bash", description: "Runs a command.", parameters: { type: "object", properties: {} } };
export const TASK = { role: "user", text: "Fix the bug." };

export async function connect(model, more = {}) {
  const [first] = await connectModels({ model, apiKey: KEY, settings: {}, env: {}, onSecret() {}, ...more });
  return first;
}

export function ask(model, more = {}) {
  const { signal } = new AbortController();
  const request = { system: "Be brief.", tools: [BASH], messages: [TASK], maxOutput: 1000, cacheKey: "context-1" };
  return model.request({ ...request, signal, onText() {}, ...more });
}

/** The error that a request ends in. */
export function failureOf(request) {
  return request.then(
    (reply) => Promise.reject(new Error(`Expected a failure, got ${JSON.stringify(reply)}`)),
    (error) => ({ message: error.message, ...error.failure }),
  );
}

/** A model connected to the scripted server. */
export async function scripted(id, script, more = {}) {
  const server = await startModelServer(script);
  onTestFinished(server.close);
  return { model: await connect(id, { baseUrl: server.url, ...more }), requests: server.requests, server };
}

/** A server for answers that the scripted one cannot give. */
export async function serve(handle) {
  const server = createServer(async (request, response) => handle(response, request, await text(request)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

/** A model whose every reply is these events, and the bodies that it was sent. */
export async function streaming(id, events, more = {}) {
  const bodies = [];
  const { url } = await serve((response, _, body) => {
    bodies.push(JSON.parse(body));
    response.end(
      events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join(""),
    );
  });
  return { model: await connect(id, { baseUrl: url, ...more }), bodies };
}

/** The history after a reply whose calls all ran. */
export function answered({ message }) {
  const results = message.calls.map(({ id, name }) => ({ role: "tool", callId: id, name, text: "ok", isError: false }));
  // Through JSON, as a checkpoint would store it.
  return JSON.parse(
    JSON.stringify([TASK, message, ...(results.length > 0 ? results : [{ role: "user", text: "Go on." }])]),
  );
}
