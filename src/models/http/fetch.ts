import http, { type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import type { EnvHttpProxyAgent } from "undici";
import { SetupError } from "../../errors.ts";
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

const LOOPBACK = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/;
const BODILESS = [204, 205, 304];

/**
 * The `fetch` that the SDKs are given. Node's own compiles an HTTP parser on first use, gives up on headers after
 * 300 seconds and ignores the runner's proxy variables. This one follows no redirect, so a key reaches one host only.
 */
export function createFetch(env: Env): Fetch {
  const httpProxy = proxyUrl(env, "http_proxy");
  const httpsProxy = proxyUrl(env, "https_proxy");
  let proxy: EnvHttpProxyAgent | undefined;

  async function sendByProxy(url: URL, outgoing: Outgoing): Promise<Incoming> {
    // Bundled, a CommonJS package has only a default export.
    const { default: undici } = await import("undici");
    const noProxy = env.no_proxy || env.NO_PROXY || "";
    proxy ??= new undici.EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy, proxyTunnel: false });
    try {
      return await undici.request(url, { ...outgoing, dispatcher: proxy, headersTimeout: 0, bodyTimeout: 0 });
    } catch (error) {
      // A refused tunnel is named AbortError, which the SDKs would report as a timeout.
      throw new Error("the proxy did not carry the request", { cause: error });
    }
  }

  return async (address, init = {}) => {
    const url = new URL(String(address));
    const proxied = (url.protocol === "https:" ? httpsProxy : httpProxy) && !LOOPBACK.test(url.hostname);
    const { statusCode, headers, body } = await (proxied ? sendByProxy : send)(url, {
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

function proxyUrl(env: Env, variable: string): string {
  const value = (env[variable] || env[variable.toUpperCase()] || "").trim();
  const url = !value || value.includes("://") ? value : `http://${value}`;
  if (url && !URL.canParse(url))
    throw new SetupError(`${variable} is not a URL. Set it to http://HOST:PORT, or unset it.`);
  return url;
}
