import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import http, { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import { type LookupFunction, type Socket, connect, isIP } from "node:net";
import type { Readable } from "node:stream";
import { connect as connectTls } from "node:tls";
import { isListed, isPrivate, plainHost, portOf } from "../../hosts.ts";
import { proxyFor } from "../../proxy.ts";
import { HostRefused, notListed } from "./hosts.ts";

interface RequestOptions {
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: Readable;
  signal?: AbortSignal;
}

/** One request to a host in `network.allow`. It follows no redirect, and rejects with HostRefused for any other host. */
export async function requestAllowed(
  allow: string[],
  url: URL,
  options: RequestOptions = {},
): Promise<IncomingMessage> {
  const { method, body, signal } = options;
  const route = await routeTo(allow, url);
  const headers = { ...options.headers, host: url.host };
  const path = url.pathname + url.search;
  let request: ClientRequest;
  if (route.proxy && url.protocol === "http:") {
    request = askProxy(route.proxy, { method, headers, signal, path: url.origin + path });
  } else {
    const plain = await openTunnel(route, signal);
    const servername = isIP(route.host) ? undefined : route.host;
    const socket = url.protocol === "https:" ? connectTls({ socket: plain, host: route.host, servername }) : plain;
    request = http.request({ method, headers, signal, path, createConnection: () => socket });
  }
  return new Promise((resolve, reject) => {
    request.on("response", resolve).on("error", reject);
    if (body) body.pipe(request);
    else request.end();
  });
}

/** A TCP connection along the route. */
export async function openTunnel({ host, port, lookup, proxy }: Route, signal?: AbortSignal): Promise<Socket> {
  if (!proxy) {
    const socket = connect({ host, port, lookup, signal });
    await once(socket, "connect");
    return socket;
  }
  const path = `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
  const request = askProxy(proxy, { method: "CONNECT", path, headers: { host: path }, signal }).end();
  const [response, socket, head] = (await once(request, "connect")) as [IncomingMessage, Socket, Buffer];
  if (response.statusCode === 200) {
    socket.unshift(head);
    return socket;
  }
  socket.destroy();
  throw new Error(`The runner's proxy answered ${response.statusCode} for ${path}.`);
}

function askProxy(proxy: URL, options: RequestOptions & { path: string }): ClientRequest {
  const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString("base64");
  const host = plainHost(proxy.hostname);
  return (proxy.protocol === "https:" ? https : http).request({
    ...options,
    host,
    port: proxy.port,
    servername: isIP(host) ? "" : host,
    agent: false,
    headers: { ...options.headers, ...(proxy.username && { "proxy-authorization": `Basic ${login}` }) },
  });
}

interface Route {
  host: string;
  port: number;
  /** Answers with the addresses that were judged, so that a second look-up cannot lead elsewhere. */
  lookup: LookupFunction;
  /** The runner's own proxy, when it has one for this host. */
  proxy?: URL;
}

/** How to reach a URL's host. Rejects with HostRefused unless `network.allow` covers it. */
export async function routeTo(allow: string[], url: URL): Promise<Route> {
  const host = plainHost(url.hostname);
  const port = portOf(url);
  // Checked before the look-up, because a DNS query can carry data out too.
  if (!isListed(allow, host, port)) throw notListed(host);

  const proxy = proxyFor(url, process.env);
  const found = await lookup(host, { all: true }).catch((error: unknown): LookupAddress[] => {
    // Behind a proxy, the runner may have no name server for the internet.
    if (proxy) return [];
    throw error;
  });
  const usable = found.filter(({ address }) => !isPrivate(address) || isListed(allow, address, port));
  const barred = found.find((address) => !usable.includes(address));
  if (barred && (usable.length === 0 || proxy)) {
    const reason = `${host} resolves to the private address ${barred.address}, which is not in network.allow.`;
    throw new HostRefused(host, reason, [host, barred.address]);
  }
  const pinned: LookupFunction = (_name, options, done) =>
    process.nextTick(() =>
      options.all ? done(null, usable) : done(null, usable[0]?.address ?? "", usable[0]?.family),
    );
  return { host, port, lookup: pinned, proxy };
}
