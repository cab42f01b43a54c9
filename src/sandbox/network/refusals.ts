import type { CommandResult } from "../types.ts";
import type { Gateway } from "./gateway.ts";
import { isListed } from "../../hosts.ts";
import { type HostRefused, notListed } from "./hosts.ts";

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
