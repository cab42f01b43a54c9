import { once } from "node:events";
import http, { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import { type Socket, connect, isIP } from "node:net";
import type { Readable } from "node:stream";
import { connect as connectTls } from "node:tls";
import { plainHost } from "../../hosts.ts";
import { type Route, routeTo } from "./route.ts";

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
