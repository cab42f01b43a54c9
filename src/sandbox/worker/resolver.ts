import { createSocket } from "node:dgram";
import { once } from "node:events";
import { hostname } from "node:os";

const HEADER = 12;
/** A reply, from a server that recurses, that there is no such name. Programs do not retry after it. */
const NO_SUCH_NAME = 0x8183;
const NOT_ON_THE_INTERNET = /\.(arpa|invalid|test|example|local|localhost|localdomain)$/;

/**
 * A name server that knows no name, and tells `heard` what was asked. That is how errand learns which hosts a program
 * wanted when it used no proxy. Rejects where port 53 cannot be had.
 */
export async function startResolver(heard: (host: string) => void): Promise<void> {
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
    if (labels.length > 1 && host !== hostname() && !NOT_ON_THE_INTERNET.test(host)) heard(host);
    const reply = query.subarray(0, end).fill(0, 6, HEADER);
    reply.writeUInt16BE(NO_SUCH_NAME, 2);
    socket.send(reply, port, address, () => {});
  });
  await once(socket.bind(53, "127.0.0.1"), "listening");
}
