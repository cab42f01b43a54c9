import { lookup } from "node:dns/promises";
import { isIPv6 } from "node:net";
import { plainHost } from "../../hosts.ts";
import type { Network } from "../../policy/types.ts";

const REGISTRY_SETTING = /registry|index|mirror|goproxy|find-links|<url>|\burl\b/i;
const MOST_REGISTRIES = 50;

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
    const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
    if (["localhost", "127.0.0.1", "::1"].includes(host)) network.services.push(port);
    else {
      for (const { address } of await lookup(host, { all: true }).catch(() => []))
        network.allow.push(`${isIPv6(address) ? `[${address}]` : address}:${port}`);
    }
  };
  const valid = [...new Set(urls)].filter((url) => URL.canParse(url)).slice(0, MOST_REGISTRIES);
  await Promise.all(valid.map((url) => add(new URL(url))));
  return network;
}
