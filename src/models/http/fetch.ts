import http, { type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { runnerProxy } from "../../proxy.ts";
import type { Env } from "../types.ts";

export type Fetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;

interface Outgoing {
  method: string;
  headers: Record<string, string>;
  body: Buffer | string | undefined;
  signal: AbortSignal | undefined;
}

interface Incoming {
  statusCode: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

const BODILESS = [204, 205, 304];

/**
 * The `fetch` that the SDKs are given. Node's own compiles an HTTP parser on first use, gives up on headers after
 * 300 seconds and ignores the runner's proxy variables. This one follows no redirect, so a key reaches one host only.
 */
export function createFetch(env: Env): Fetch {
  const proxy = runnerProxy(env);

  async function sendByProxy(url: URL, outgoing: Outgoing): Promise<Incoming> {
    const { undici, dispatcher } = await proxy.open();
    try {
      return await undici.request(url, { ...outgoing, dispatcher, headersTimeout: 0, bodyTimeout: 0 });
    } catch (error) {
      // A refused tunnel is named AbortError, which the SDKs would report as a timeout.
      throw new Error("the proxy did not carry the request", { cause: error });
    }
  }

  return async (address, init = {}) => {
    const url = new URL(String(address));
    const { statusCode, headers, body } = await (proxy.covers(url) ? sendByProxy : send)(url, {
      method: init.method ?? "GET",
      headers: { ...Object.fromEntries(new Headers(init.headers)), "accept-encoding": "identity" },
      body: init.body as Outgoing["body"],
      signal: init.signal ?? undefined,
    });
    const empty = BODILESS.includes(statusCode);
    if (empty) body.resume();
    return new Response(empty ? null : body, {
      status: statusCode,
      headers: Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]),
    });
  };
}

async function send(url: URL, { body, ...options }: Outgoing): Promise<Incoming> {
  const { request } = url.protocol === "https:" ? await import("node:https") : http;
  const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, options, resolve).on("error", reject).end(body);
  });
  return { statusCode: incoming.statusCode ?? 502, headers: incoming.headers, body: incoming };
}
