import { closeSync, mkdirSync, openSync, rmSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { isListed } from "../../hosts.ts";
import type { Network } from "../../policy/types.ts";
import type { CommandResult } from "../types.ts";
import { type HostRefused, notListed } from "./hosts.ts";
import { createProxy } from "./proxy.ts";
import { splice } from "./splice.ts";

const MAX_CONNECTIONS = 512;

export interface Gateway {
  readonly allow: string[];
  /** Tells the listener of each refused host, until the function that it returns is called. */
  watch(listener: (refusal: HostRefused) => void): () => void;
  close(): void;
}

/**
 * The only ways out of a sandbox: socket files in `folder`, one named `proxy` and one named for each service's port.
 * The hosts that the proxy connects to are added to `reached`.
 */
export function openGateway(folder: string, { allow, services }: Network, reached?: Set<string>): Gateway {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  // A socket's path may be only 107 bytes long, so it is reached through a descriptor.
  const descriptor = openSync(folder, "r");
  const listeners = new Set<(refusal: HostRefused) => void>();
  const sockets = new Set<Socket>();
  const track = (socket: Socket): Socket => {
    sockets.add(socket);
    return socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket));
  };
  const listen = (name: string, accept: (socket: Socket) => void): Server => {
    const server = createServer({ allowHalfOpen: true }, (socket) => accept(track(socket)));
    server.maxConnections = MAX_CONNECTIONS;
    // Where sockets cannot be made, there is simply no way out.
    server.on("error", () => {});
    return server.listen(`/proc/self/fd/${descriptor}/${name}`).unref();
  };

  const proxy = createProxy(allow, (refusal) => listeners.forEach((listener) => listener(refusal)), reached);
  const servers = [
    listen("proxy", (socket) => proxy.emit("connection", socket)),
    ...[...new Set(services)].map((port) =>
      listen(String(port), (socket) =>
        splice(socket, track(connect({ host: "localhost", port, allowHalfOpen: true }))),
      ),
    ),
  ];
  return {
    allow,
    watch(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    close() {
      for (const socket of sockets) socket.destroy();
      for (const server of servers) server.close();
      closeSync(descriptor);
    },
  };
}

const MAX_REFUSALS = 20;
const HOST = /^[\w.:-]{1,253}$/;

/**
 * Gathers the hosts that are refused from now on. Call the result once, with the names that programs looked up by
 * themselves. Commands chose those, so only what looks like a host name is kept.
 */
export function watchRefusals(gateway?: Gateway): (lookedUp: string[]) => Pick<CommandResult, "refusedHosts" | "note"> {
  const refused = new Map<string, CommandResult["refusedHosts"][number]>();
  const add = ({ host, reason, mend }: HostRefused): void => {
    if (refused.size < MAX_REFUSALS && HOST.test(host)) refused.set(host, { host, reason, mend });
  };
  const unwatch = gateway?.watch(add);
  return (lookedUp) => {
    unwatch?.();
    const hosts = lookedUp.filter((host) => HOST.test(host));
    const allowed = hosts.filter((host) => isListed(gateway?.allow ?? [], host));
    for (const host of hosts) if (!allowed.includes(host)) add(notListed(host));
    const note = `${allowed.join(", ")} can be reached only through the proxy in $HTTPS_PROXY, which a program did not use.`;
    return { refusedHosts: [...refused.values()], note: allowed.length > 0 ? note : undefined };
  };
}
