import type { EnvHttpProxyAgent } from "undici";
import { SetupError } from "./errors.ts";

type Env = Record<string, string | undefined>;

const LOOPBACK = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/;

/** The runner's proxy variables, for errand's own requests. */
export interface RunnerProxy {
  /** Whether a request may need the proxy. If so, the dispatcher still applies `no_proxy`. */
  covers(url: URL): boolean;
  /** Loads undici, which is slow, so only for a request that is covered. */
  open(): Promise<{ undici: typeof import("undici"); dispatcher: EnvHttpProxyAgent }>;
}

export function runnerProxy(env: Env): RunnerProxy {
  const httpProxy = proxyUrl(env, "http_proxy");
  const httpsProxy = proxyUrl(env, "https_proxy");
  const noProxy = unproxiedHosts(env);
  let dispatcher: EnvHttpProxyAgent | undefined;
  return {
    covers: (url) => (url.protocol === "https:" ? httpsProxy : httpProxy) !== "" && !LOOPBACK.test(url.hostname),
    async open() {
      // Bundled, a CommonJS package has only a default export.
      const undici = (await import("undici")).default as unknown as typeof import("undici");
      dispatcher ??= new undici.EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy, proxyTunnel: false });
      return { undici, dispatcher };
    },
  };
}

export function unproxiedHosts(env: Env): string {
  return env.no_proxy || env.NO_PROXY || "";
}

/** Empty when the variable is not set. As for curl, the scheme may be left out. */
export function proxyUrl(env: Env, variable: string): string {
  const value = (env[variable] || env[variable.toUpperCase()] || "").trim();
  const url = !value || value.includes("://") ? value : `http://${value}`;
  if (url && !URL.canParse(url))
    throw new SetupError(`${variable} is not a URL. Set it to http://HOST:PORT, or unset it.`);
  return url;
}
