import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { splice } from "../network/splice.ts";

const LOCAL = "localhost,127.0.0.1,::1,0.0.0.0";

/** Carries ports on the sandbox's loopback to the gateway. Gives the variables that lead programs to the proxy. */
export async function startRelays(gateway: { folder: string; services: number[] }): Promise<Record<string, string>> {
  const relay = async (name: string, host: string, port: number): Promise<number> => {
    const server = createServer({ allowHalfOpen: true }, (socket) =>
      splice(socket, connect({ path: join(gateway.folder, name), allowHalfOpen: true })),
    );
    await once(server.listen(port, host), "listening");
    return (server.address() as AddressInfo).port;
  };

  for (const port of new Set(gateway.services)) {
    await relay(String(port), "127.0.0.1", port);
    // The machine may have no IPv6.
    await relay(String(port), "::1", port).catch(() => {});
  }
  const proxy = `http://127.0.0.1:${await relay("proxy", "127.0.0.1", 0)}`;
  const names = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"];
  return { ...Object.fromEntries(names.map((name) => [name, proxy])), no_proxy: LOCAL, NO_PROXY: LOCAL };
}
