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

/** Networks that lead to the runner, its neighbours or its cloud's metadata service rather than to the internet. */
const PRIVATE = [
  "0.0.0.0/8",
  "10.0.0.0/8",
  "100.64.0.0/10",
  "127.0.0.0/8",
  "168.63.129.16/32",
  "169.254.0.0/16",
  "172.16.0.0/12",
  "192.0.0.0/24",
  "192.168.0.0/16",
  "198.18.0.0/15",
  "224.0.0.0/3",
  "::/96",
  "64:ff9b::/32",
  "2002::/16",
  "fc00::/7",
  "fe80::/9",
  "ff00::/8",
];

export function isPrivate(address: string): boolean {
  return isListed(PRIVATE, address);
}

/** Whether the name alone shows that the host is on this machine or its network. */
export function isLocalHost(host: string): boolean {
  const name = plainHost(host);
  return isIP(name) ? isPrivate(name) : /^[^.]*$|\.(localhost|local|internal|lan|svc|home\.arpa)$/.test(name);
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
