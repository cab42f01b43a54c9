import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import type { LookupFunction } from "node:net";
import { isListed, plainHost } from "../../hosts.ts";
import { proxyFor } from "../../proxy.ts";
import { HostRefused, isPrivate, notListed } from "./hosts.ts";

export interface Route {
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
  const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
  // Judged before any look-up, since a question to the name server can carry data too.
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
