import { type IncomingHttpHeaders, type Server, createServer } from "node:http";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../../errors.ts";
import { HostRefused } from "./hosts.ts";
import { openTunnel, requestAllowed, routeTo } from "./request.ts";
import { splice } from "./splice.ts";

/** An HTTP proxy that reaches only the hosts in `allow`. It does not listen: it is handed its connections. */
export function createProxy(allow: string[], onRefusal: (refusal: HostRefused) => void, reached?: Set<string>): Server {
  const explain = (error: unknown): { status: number; text: string } => {
    if (!(error instanceof HostRefused)) return { status: 502, text: `errand's proxy: ${messageOf(error)}\n` };
    onRefusal(error);
    return { status: 403, text: `Refused by errand: ${error.reason}\n` };
  };

  const server = createServer({ requestTimeout: 0 }, async (request, response) => {
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    try {
      const url = new URL(request.url ?? "");
      const options = {
        method: request.method,
        headers: endToEnd(request.headers),
        body: request,
        signal: gone.signal,
      };
      const reply = await requestAllowed(allow, url, options);
      reached?.add(url.hostname);
      await pipeline(reply, response.writeHead(reply.statusCode ?? 502, endToEnd(reply.headers)));
    } catch (error) {
      const { status, text } = explain(error);
      if (response.headersSent) response.destroy();
      else response.writeHead(status, { "content-type": "text/plain" }).end(text);
    }
  });

  return server.on("connect", async (request, client, head) => {
    const gone = new AbortController();
    client.on("error", () => client.destroy()).on("close", () => gone.abort());
    try {
      const route = await routeTo(allow, new URL(`https://${request.url}`));
      const remote = await openTunnel(route, gone.signal);
      reached?.add(route.host);
      client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      remote.write(head);
      splice(client, remote);
    } catch (error) {
      const { status, text } = explain(error);
      const phrase = status === 403 ? "Forbidden" : "Bad Gateway";
      client.end(`HTTP/1.1 ${status} ${phrase}\r\ncontent-length: ${Buffer.byteLength(text)}\r\n\r\n${text}`);
    }
  });
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const hopByHop = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade)$/;
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !hopByHop.test(name)));
}
