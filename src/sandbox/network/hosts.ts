import { lookup } from "node:dns/promises";
import { isIPv6 } from "node:net";
import { hostname } from "node:os";
import { plainHost, portOf } from "../../hosts.ts";
import { flowList } from "../../policy/suggest.ts";
import type { Network } from "../../policy/types.ts";

const REGISTRY_SETTING = /registry|index|mirror|goproxy|find-links|<url>|\burl\b/i;
const MAX_REGISTRIES = 50;

export class HostRefused extends Error {
  override name = "HostRefused";
  readonly host: string;
  readonly reason: string;
  /** The policy line that would allow it. */
  readonly mend: string;

  constructor(host: string, reason: string, entries: string[]) {
    super(reason);
    this.host = host;
    this.reason = reason;
    this.mend = `network: { allow: ${flowList(entries)} }`;
  }
}

export function notListed(host: string): HostRefused {
  return new HostRefused(host, `${host} is not in network.allow.`, [host]);
}

/** In a sandbox these names lead to its own loopback, so allowing them gives commands nothing. */
export function localHostNotices({ allow, services }: Network): string[] {
  const local = allow.filter((entry) => {
    const host = entry.toLowerCase().replace(/\.?(:\d+)?$/, "");
    return host === "localhost" || host.endsWith(".localhost") || host === hostname().toLowerCase();
  });
  if (local.length === 0 || services.length > 0) return [];
  const ports = local.flatMap((entry) => /:(\d+)$/.exec(entry)?.[1] ?? []).join(", ") || "PORT";
  return [
    `\`network.allow\` does not let commands reach ${local.join(", ")}, because the sandbox has a loopback of its own. List the port instead, and connect to localhost: \`network: { services: [${ports}] }\``,
  ];
}

/**
 * What automatic set-up may reach: every public host, what the policy allows, and the registries that the job has
 * configured, which may be on its own network. `settings` are the job's variables and package managers' settings files.
 */
export async function setupNetwork(allow: string[], settings: string[]): Promise<Network> {
  const urls = settings
    .flatMap((text) => text.split(/\n(?![ \t])/))
    .filter((entry) => REGISTRY_SETTING.test(entry) && !/^\s*[#;]/.test(entry))
    .flatMap((entry) => entry.match(/https?:\/\/[^\s/"'<,|]+/g) ?? []);
  const network: Network = { allow: ["*", ...allow], services: [] };
  const add = async (url: URL): Promise<void> => {
    const host = plainHost(url.hostname);
    const port = portOf(url);
    if (["localhost", "127.0.0.1", "::1"].includes(host)) network.services.push(port);
    else {
      for (const { address } of await lookup(host, { all: true }).catch(() => []))
        network.allow.push(`${isIPv6(address) ? `[${address}]` : address}:${port}`);
    }
  };
  const valid = [...new Set(urls)].filter((url) => URL.canParse(url)).slice(0, MAX_REGISTRIES);
  await Promise.all(valid.map((url) => add(new URL(url))));
  return network;
}
