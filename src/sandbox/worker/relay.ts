import { createSocket } from "node:dgram";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import { splice } from "../network/splice.ts";
import type { WorkerSetup } from "../protocol.ts";

const LOCAL = "localhost,127.0.0.1,::1,0.0.0.0";
/** With no network, a package manager would wait for minutes between tries that cannot succeed. */
const NO_RETRIES = {
  npm_config_fetch_retries: "0",
  PIP_RETRIES: "0",
  YARN_HTTP_RETRY: "0",
  CARGO_NET_RETRY: "0",
  UV_HTTP_RETRIES: "0",
};

/** Carries ports on the sandbox's loopback to the gateway. Gives the variables that lead programs to the proxy. */
export async function startRelays(
  { folder, network }: NonNullable<WorkerSetup["gateway"]>,
  env: Record<string, string>,
  onLookup: (host: string) => void,
): Promise<Record<string, string>> {
  const relay = async (name: string, host: string, port: number): Promise<number> => {
    const server = createServer({ allowHalfOpen: true }, (socket) =>
      splice(socket, connect({ path: join(folder, name), allowHalfOpen: true })),
    );
    await once(server.listen(port, host), "listening");
    return (server.address() as AddressInfo).port;
  };

  for (const port of new Set(network.services)) {
    await relay(String(port), "127.0.0.1", port);
    // The machine may have no IPv6.
    await relay(String(port), "::1", port).catch(() => {});
  }
  const isListening = await startResolver(onLookup).then(
    () => true,
    () => false,
  );
  // Proxy variables upset tests that mock HTTP, so they are set only when there is a use for them.
  if (isListening && network.allow.length === 0) return NO_RETRIES;
  return proxyVariables(await relay("proxy", "127.0.0.1", 0), env);
}

function proxyVariables(port: number, env: Record<string, string>): Record<string, string> {
  const names = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"];
  const java = ["http", "https"]
    .map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`)
    .join(" ");
  return {
    ...Object.fromEntries(names.map((name) => [name, `http://127.0.0.1:${port}`])),
    no_proxy: LOCAL,
    NO_PROXY: LOCAL,
    GRADLE_OPTS: `${java} ${env.GRADLE_OPTS ?? ""}`,
    MAVEN_OPTS: `${java} -Daether.connector.http.useSystemProperties=true ${env.MAVEN_OPTS ?? ""}`,
  };
}

const HEADER = 12;
/** A reply, from a server that recurses, that there is no such name. Programs do not retry after it. */
const NO_SUCH_NAME = 0x8183;
const NOT_ON_THE_INTERNET = /\.(arpa|invalid|test|example|local|localhost|localdomain)$/;

/**
 * A name server that knows no name, and tells `onLookup` what was asked. That is how errand learns which hosts a program
 * wanted when it used no proxy. Rejects where port 53 cannot be had.
 */
async function startResolver(onLookup: (host: string) => void): Promise<void> {
  const socket = createSocket("udp4", (query, { port, address }) => {
    const labels = [];
    let at = HEADER;
    for (let length = query[at]; length; length = query[(at += length + 1)]) {
      labels.push(query.toString("latin1", at + 1, at + 1 + length));
    }
    // The name's last byte, its type and its class.
    const end = at + 5;
    if (end > query.length) return;
    const host = labels.join(".").toLowerCase();
    if (labels.length > 1 && host !== hostname() && !NOT_ON_THE_INTERNET.test(host)) onLookup(host);
    const reply = query.subarray(0, end).fill(0, 6, HEADER);
    reply.writeUInt16BE(NO_SUCH_NAME, 2);
    socket.send(reply, port, address, () => {});
  });
  await once(socket.bind(53, "127.0.0.1"), "listening");
}
