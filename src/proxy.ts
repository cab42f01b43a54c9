// The only reader of the runner's proxy variables.
import { isIP } from "node:net";
import type { Dispatcher } from "undici";
import { SetupError } from "./errors.ts";
import { isListed, portOf } from "./hosts.ts";

type Env = Record<string, string | undefined>;

const LOOPBACK = ["localhost", "127.0.0.0/8", "0.0.0.0", "::1"];

/** The proxy that carries requests to a URL, if any. Loopback and the hosts in `no_proxy` are reached directly. */
export function proxyFor(url: URL, env: Env): URL | undefined {
  const proxy = readProxy(env, url.protocol === "https:" ? "https_proxy" : "http_proxy");
  if (!proxy) return undefined;
  const direct = (env.no_proxy || env.NO_PROXY || "")
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, ""))
    .flatMap((entry) => (isIP(entry) ? [entry] : [entry, `*.${entry}`]));
  return direct.includes("*") || isListed([...LOOPBACK, ...direct], url.hostname, portOf(url)) ? undefined : proxy;
}

/**
 * A `fetch` that follows the proxy variables, which Node's own ignores. It has no time limit of its own, so pass a
 * signal. Throws a SetupError at once when a variable is not a URL.
 */
export function createFetch(env: Env): typeof fetch {
  for (const variable of ["http_proxy", "https_proxy"]) readProxy(env, variable);
  let dispatcher: Dispatcher | undefined;
  return async (input, init) => {
    // Bundled, a CommonJS package has only a default export.
    const { default: undici } = await import("undici");
    dispatcher ??= new undici.Agent({
      factory(origin) {
        const proxy = proxyFor(new URL(origin), env);
        return proxy ? new undici.ProxyAgent({ uri: proxy.href, proxyTunnel: false }) : new undici.Pool(origin);
      },
    }).compose(
      (dispatch) => (options, handler) => dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
    );
    return (await undici.fetch(input as URL, { ...(init as object), dispatcher })) as unknown as Response;
  };
}

/** Writes the variables back as whole URLs, because the Actions toolkit would take `localhost:3128` for a scheme. */
export function normaliseProxyVariables(env: Env): void {
  for (const variable of ["http_proxy", "https_proxy"]) {
    const proxy = readProxy(env, variable);
    if (proxy) env[variable] = proxy.href;
  }
}

/** As for curl, the scheme may be left out. */
function readProxy(env: Env, variable: string): URL | undefined {
  const value = (env[variable] || env[variable.toUpperCase()] || "").trim();
  if (!value) return undefined;
  const url = value.includes("://") ? value : `http://${value}`;
  if (URL.canParse(url)) return new URL(url);
  throw new SetupError(`${variable} is not a URL. Set it to http://HOST:PORT, or unset it.`);
}
