import type { Context } from "hono";
import type * as z from "zod/mini";
import { Refusal } from "../conversation/refusal.ts";

const MOST_BYTES = 2 ** 20;
/** A client that is cut off while it sends sees a broken pipe, not the answer, so this much is read and dropped. */
const MOST_DRAINED_BYTES = 64 * MOST_BYTES;

/** The body as JSON of this schema. `shape` tells the client what to send. */
export async function readBody<T>(c: Context, schema: z.ZodMiniType<T>, shape: string): Promise<T> {
  const text = await readText(c);
  let body: unknown;
  try {
    body = text ? JSON.parse(text) : undefined;
  } catch {
    throw new Refusal("invalid", `The body is not JSON. Send ${shape}.`);
  }
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const field = error.issues[0]?.path.join(".");
  throw new Refusal("invalid", `${field ? `"${field}" is missing or wrong` : "The body is no object"}. Send ${shape}.`);
}

async function readText(c: Context): Promise<string> {
  const chunks: Uint8Array[] = [];
  const declared = Number(c.req.header("content-length") ?? 0);
  let size = declared > MOST_DRAINED_BYTES ? declared : 0;
  const body = size === 0 ? c.req.raw.body?.values({ preventCancel: true }) : undefined;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size <= MOST_BYTES) chunks.push(chunk);
    else if (size > MOST_DRAINED_BYTES) break;
  }
  if (size <= MOST_BYTES) return new TextDecoder().decode(Buffer.concat(chunks));
  c.header("connection", "close");
  throw new Refusal("too_large", `The body is over the limit of ${MOST_BYTES} bytes.`);
}
