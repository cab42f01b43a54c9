import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { streamSSE } from "hono/streaming";
import * as z from "zod/mini";
import { messageOf, RequestError, SetupError } from "../../errors.ts";
import type { RunFlags } from "../../run/local.ts";
import { interrupted } from "../cli/terminal/input.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { ANSWERS } from "../conversation/questions.ts";
import { openRegistry, type Registry } from "../conversation/registry.ts";

export async function serve(flags: RunFlags & { port: number; maxSessions: number }): Promise<void> {
  const token = process.env.ERRAND_SERVER_TOKEN?.trim() ?? "";
  if (!/^[!-~]+$/.test(token)) {
    throw new SetupError(
      "ERRAND_SERVER_TOKEN must hold the token that clients will send, in ASCII with no spaces. " +
        "To make one: export ERRAND_SERVER_TOKEN=$(openssl rand -hex 32)",
    );
  }
  const registry = await openRegistry(flags);
  // The models' SDKs use the same globals, and need the real ones.
  const server = createServer(
    getRequestListener(createRoutes(registry, token).fetch, { overrideGlobalObjects: false }),
  );
  await once(server.listen(flags.port, "127.0.0.1"), "listening").catch((error: unknown) => {
    throw new SetupError(`Cannot listen on port ${flags.port}: ${messageOf(error)}. Give another with --port.`);
  });
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);

  await interrupted();
  const closed = once(server.close(), "close");
  await registry.close();
  // Streams end by themselves with their conversations, apart from those of clients that do not read.
  setTimeout(() => server.closeAllConnections(), 500).unref();
  await closed;
}

const MAX_BYTES = 2 ** 20;
/** A client that is cut off while it sends sees a broken pipe, not the answer, so this much is read and dropped. */
const MAX_DRAINED_BYTES = 64 * MAX_BYTES;
const MAX_STREAMS = 16;
const HEARTBEAT_MS = 15_000;

const STATUSES = { invalid: 400, unknown: 404, conflict: 409, too_large: 413, too_many: 429 } as const;
const MESSAGE = z.object({ text: z.string() });
const ANSWER = z.object({ answer: z.enum(ANSWERS) });

/** The API that docs/openapi.yaml describes. */
export function createRoutes(registry: Registry, token: string): Hono {
  const find = (c: Context): Promise<Conversation> => registry.get(c.req.param("id") ?? "");
  const app = new Hono();

  app.use(async (c, next) => {
    const given = /^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? "";
    if (timingSafeEqual(digest(given), digest(token))) return next();
    const error = 'Send the token in ERRAND_SERVER_TOKEN as "Authorization: Bearer TOKEN".';
    return c.json({ error }, 401, { "www-authenticate": "Bearer" });
  });

  app.post("/sessions", async (c) => {
    await readBody(c, z.optional(z.object({})), "{}, or nothing");
    return c.json({ id: (await registry.begin("server")).listing.id }, 201);
  });
  app.get("/sessions", async (c) =>
    c.json((await registry.list("server")).map(({ id, title, turns, updatedAt }) => ({ id, title, turns, updatedAt }))),
  );
  app.get("/sessions/:id", async (c) => {
    const { listing, isBusy, waiting, questions, progress, eventLog } = await find(c);
    return c.json({
      id: listing.id,
      title: listing.title,
      busy: isBusy,
      waiting,
      permission: questions.open ?? null,
      spend: progress.spent,
      lastEventId: eventLog.lastId,
    });
  });
  app.delete("/sessions/:id", async (c) => {
    const id = c.req.param("id");
    const isKnown = (await registry.list("server")).some((listing) => listing.id === id);
    if (!isKnown) throw new RequestError("unknown", "This server has no such conversation. GET /sessions lists them.");
    await registry.unload(id);
    await registry.app.store.remove(id);
    return c.body(null, 204);
  });
  app.post("/sessions/:id/messages", async (c) => {
    const { text } = await readBody(c, MESSAGE, '{"text": "what to do"}');
    return c.json({ turn: (await find(c)).send(text) }, 202);
  });
  app.get("/sessions/:id/events", async (c) => streamEvents(c, await find(c), registry));
  app.post("/sessions/:id/permissions/:request", async (c) => {
    const { answer } = await readBody(c, ANSWER, `{"answer": "${ANSWERS.join('" | "')}"}`);
    if ((await find(c)).questions.answer(c.req.param("request"), answer)) return c.body(null, 204);
    throw new RequestError("unknown", "No such permission request is open. It may have been answered, or have lapsed.");
  });
  app.post("/sessions/:id/cancel", async (c) => {
    const conversation = await find(c);
    const result = { cancelled: conversation.isBusy, dropped: conversation.waiting };
    conversation.cancel();
    return c.json(result, 202);
  });
  app.get("/sessions/:id/diff", async (c) =>
    c.body(new Uint8Array(await (await find(c)).diff()), 200, { "content-type": "text/x-diff; charset=utf-8" }),
  );

  app.notFound((c) => c.json({ error: `There is no route ${c.req.method} ${c.req.path.slice(0, 200)}.` }, 404));
  app.onError((error, c) =>
    c.json(
      { error: registry.app.redactor.redact(messageOf(error)) },
      error instanceof RequestError ? STATUSES[error.kind] : 500,
    ),
  );
  return app;
}

function streamEvents(c: Context, conversation: Conversation, registry: Registry): Response {
  const { eventLog } = conversation;
  const after = c.req.header("last-event-id") || "0";
  if (!/^\d{1,15}$/.test(after) || Number(after) > eventLog.lastId) {
    throw new RequestError(
      "invalid",
      `Last-Event-ID must be a number from 0 to ${eventLog.lastId}, the latest event's id.`,
    );
  }
  if (registry.watch(conversation, 0) >= MAX_STREAMS) {
    throw new RequestError("too_many", `The conversation has ${MAX_STREAMS} event streams already. Close one.`);
  }
  // Hono answers HEAD with this route, and then nobody would read the stream or end it.
  if (c.req.method === "HEAD") return c.body(null, 200, { "content-type": "text/event-stream" });
  return streamSSE(c, async (stream) => {
    const gone = new AbortController();
    stream.onAbort(() => gone.abort());
    registry.watch(conversation, 1);
    const heartbeat = setInterval(() => stream.write(":\n\n"), HEARTBEAT_MS);
    try {
      await stream.write(":\n\n");
      for await (const batch of eventLog.follow(Number(after), AbortSignal.any([gone.signal, c.req.raw.signal]))) {
        // JSON holds no line break, so each event is one `data` line.
        await stream.write(batch.map(({ id, event }) => `id: ${id}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
      }
    } finally {
      clearInterval(heartbeat);
      registry.watch(conversation, -1);
    }
  });
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

/** The body as JSON of this schema. `shape` tells the client what to send. */
async function readBody<T>(c: Context, schema: z.ZodMiniType<T>, shape: string): Promise<T> {
  const text = await readText(c);
  let body: unknown;
  try {
    body = text ? JSON.parse(text) : undefined;
  } catch {
    throw new RequestError("invalid", `The body is not JSON. Send ${shape}.`);
  }
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const field = error.issues[0]?.path.join(".");
  throw new RequestError(
    "invalid",
    `${field ? `"${field}" is missing or wrong` : "The body is no object"}. Send ${shape}.`,
  );
}

async function readText(c: Context): Promise<string> {
  const chunks: Uint8Array[] = [];
  const declared = Number(c.req.header("content-length") ?? 0);
  let size = declared > MAX_DRAINED_BYTES ? declared : 0;
  const body = size === 0 ? c.req.raw.body?.values({ preventCancel: true }) : undefined;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size <= MAX_BYTES) chunks.push(chunk);
    else if (size > MAX_DRAINED_BYTES) break;
  }
  if (size <= MAX_BYTES) return new TextDecoder().decode(Buffer.concat(chunks));
  c.header("connection", "close");
  throw new RequestError("too_large", `The body is over the limit of ${MAX_BYTES} bytes.`);
}
