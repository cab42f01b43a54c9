// Matches a host against a list, as `network.allow` and `no_proxy` write one.
import { BlockList, isIP } from "node:net";
import { domainToASCII } from "node:url";

/** An entry is a name, `*.` and a name, `*`, an address or a range, and covers every port unless it gives one. */
export function isListed(entries: string[], host: string, port?: number): boolean {
  const wanted = plainHost(host);
  return entries.some((entry) => {
    const [, pattern = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
    if (onlyPort !== undefined && port !== undefined && Number(onlyPort) !== port) return false;
    if (isIP(wanted)) return coversAddress(pattern, wanted);
    if (pattern === "*") return true;
    return pattern.startsWith("*.")
      ? wanted.endsWith(`.${plainHost(pattern.slice(2))}`)
      : wanted === plainHost(pattern);
  });
}

/** In lower-case ASCII, without brackets or a final dot. */
export function plainHost(host: string): string {
  const bare = host.replace(/^\[(.*)\]$/, "$1").replace(/\.$/, "");
  return isIP(bare) ? bare : domainToASCII(bare) || bare;
}

export function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === "https:" ? 443 : 80));
}

function coversAddress(pattern: string, address: string): boolean {
  const [first = "", bits] = pattern.split("/");
  const network = first.replace(/^\[(.*)\]$/, "$1");
  if (!isIP(network)) return false;
  const widest = isIP(network) === 6 ? 128 : 32;
  const prefix = bits === undefined ? widest : Number(bits);
  if (bits === "" || !Number.isInteger(prefix) || prefix < 0 || prefix > widest) return false;
  // A BlockList also knows an IPv4 address in its IPv6 spelling.
  const range = new BlockList();
  range.addSubnet(network, prefix, familyOf(network));
  return range.check(address, familyOf(address));
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
