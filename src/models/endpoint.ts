import { validateHeaderName, validateHeaderValue } from "node:http";
import { MissingKey, SetupError } from "../errors.ts";
import { createFetch } from "../proxy.ts";
import { vertexProject, vertexRegion } from "./clouds.ts";
import { type Provider, type ProviderName, PROVIDERS } from "./providers.ts";
import { type Authorize, findSignIn } from "./sign-in.ts";
import type { Connection, Env } from "./types.ts";

/** Where one provider's requests go, and what they carry. */
export interface Endpoint {
  url: string;
  fetch: typeof fetch;
  /** The headers of a request, credentials included. */
  authorize: Authorize;
  /** How long the server may stay silent. */
  idleMs: number;
  /** How long Anthropic keeps an unused prompt cache. Zero means that errand does not refresh it. */
  cacheLifetimeMs: number;
  vertex?: { projectId: string; region: string };
  /** How messages name the sources of the address and of the credentials. */
  inputs: { url: string; key: string };
}

interface SdkOptions {
  baseURL: string;
  fetch: typeof fetch;
  maxRetries: number;
  timeout: number;
  logLevel: "off";
}

const CREDENTIAL_HEADER = /auth|key|token|secret|cookie|password|signature/;

/** Retries and time limits are errand's own, since they must respect the run's budget and deadline. */
export function sdkOptions({ url, fetch }: Endpoint): SdkOptions {
  return { baseURL: url, fetch, maxRetries: 0, timeout: 86_400_000, logLevel: "off" };
}

/** `api_key`, `base_url` and `headers` belong to the first model's provider, and never reach another. */
export function resolveEndpoint(name: ProviderName, isFirst: boolean, connection: Connection): Endpoint {
  const provider: Provider = PROVIDERS[name];
  const { env, onSecret } = connection;
  const given = isFirst ? connection : undefined;
  const keyVariable = provider.keyVariables.find((variable) => env[variable]?.trim()) ?? provider.keyVariables[0] ?? "";
  const inputs = {
    url: sourceOf("base_url", given?.baseUrl, provider.urlVariable),
    key: sourceOf("api_key", given?.apiKey, keyVariable),
  };

  const key = given?.apiKey?.trim() || env[keyVariable]?.trim();
  if (key) onSecret(key);
  if (key && !/^[!-~]+$/.test(key)) {
    throw new SetupError(`${inputs.key} holds a space, a line break or another stray character. Store the key alone.`);
  }
  const headers = parseHeaders(given?.headers ?? "", onSecret);

  const address = given?.baseUrl?.trim() || env[provider.urlVariable]?.trim() || defaultAddress(name, env);
  if (!address)
    throw new SetupError(`The provider "${name}" needs an address. Set ${inputs.url} to your server's URL.`);
  const url = parseUrl(address, provider, inputs.url, onSecret);
  const send = createFetch(env);
  // No redirect is followed, so that a key reaches one host only.
  const fetch: Endpoint["fetch"] = (input, init) => send(input, { ...init, redirect: "manual" });
  const endpoint = {
    url,
    fetch,
    inputs,
    idleMs: readSeconds(env, "ERRAND_IDLE_TIMEOUT", provider.keepsAlive ? 90 : 300, 0.001),
    cacheLifetimeMs: readSeconds(env, "ERRAND_CACHE_LIFETIME", 300, 0),
    ...(name === "vertex" && { vertex: { projectId: vertexProject(env), region: vertexRegion(env) } }),
  };

  const signIn = key ? undefined : findSignIn(name, { url, fetch }, connection);
  if (signIn) {
    const authorize: Authorize = async () => ({ ...(await signIn.authorize()), ...headers });
    return { ...endpoint, authorize, fetch: signIn.fetch ?? fetch, inputs: { ...inputs, key: signIn.variables } };
  }
  if (!key && !provider.selfHosted && !Object.keys(headers).some((header) => CREDENTIAL_HEADER.test(header))) {
    const where = isFirst ? `"api_key" (or the variable ${keyVariable})` : `the variable ${keyVariable}`;
    const step = provider.cloud ? `, or run ${provider.cloud.action} in an earlier step` : "";
    throw new MissingKey(
      `There is no key for "${name}". Set ${where}${step}. A secret that does not exist arrives empty.`,
    );
  }
  // A key that can act on several workspaces must name one.
  const workspace = name === "anthropic" && env.ANTHROPIC_WORKSPACE_ID?.trim();
  const fixed = {
    ...(key && { authorization: `Bearer ${key}` }),
    ...(workspace && { "anthropic-workspace-id": workspace }),
    ...headers,
  };
  return { ...endpoint, authorize: async () => fixed };

  function sourceOf(input: string, value: string | undefined, variable: string): string {
    if (!isFirst) return variable;
    return value?.trim() || !env[variable] ? `"${input}"` : `${variable} (or "${input}")`;
  }
}

function defaultAddress(name: ProviderName, env: Env): string | undefined {
  const provider: Provider = PROVIDERS[name];
  const host = name === "ollama" && env.OLLAMA_HOST?.trim();
  if (!host) return typeof provider.url === "function" ? provider.url(env) : provider.url;
  // Ollama's own variable may leave out the scheme and the port.
  return host.includes("://") ? host : `http://${host}${/:\d+$/.test(host) ? "" : ":11434"}`;
}

function parseUrl(address: string, provider: Provider, input: string, onSecret: Connection["onSecret"]): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    const shown = JSON.stringify(address.replace(/[^/]*@/, ""));
    throw new SetupError(`${input} is ${shown}, which is not a URL. It must start with https:// or http://.`);
  }
  if (url.username || url.password) {
    throw new SetupError(`${input} holds a user name or password. Move it to an Authorization line in "headers".`);
  }
  for (const [name, value] of url.searchParams) if (CREDENTIAL_HEADER.test(name.toLowerCase())) onSecret(value);
  // People paste the whole endpoint, and the SDKs would add its ending a second time.
  const ending = provider.api === "messages" ? /(\/v1(\/messages)?)?\/*$/ : /(\/chat\/completions|\/responses)?\/*$/;
  const path = url.pathname.replace(ending, "");
  const isShort = provider.path && `${provider.path}/`.startsWith(`${path}/`);
  // Vertex's address ends in the /v1 that was just taken off.
  const kept = provider.api === "messages" && provider.path === "/v1" ? `${path}/v1` : path;
  return url.origin + (isShort ? provider.path : kept) + url.search;
}

function parseHeaders(text: string, onSecret: Connection["onSecret"]): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [index, line] of text.split("\n").entries()) {
    if (!line.trim()) continue;
    const colon = Math.max(0, line.indexOf(":"));
    const name = line.slice(0, colon).trim().toLowerCase();
    const value = line.slice(colon + 1).trim();
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    } catch {
      // The line may hold a secret, so the message does not quote it.
      throw new SetupError(`Line ${index + 1} of "headers" is not a header. Write one "Name: value" on each line.`);
    }
    if (CREDENTIAL_HEADER.test(name) && value) onSecret(value.replace(/^(bearer|basic|token) +/i, ""));
    headers[name] = value;
  }
  return headers;
}

/** Gives milliseconds. */
function readSeconds(env: Env, variable: string, usual: number, min: number): number {
  const seconds = Number(env[variable]?.trim() || usual);
  if (seconds >= min && seconds <= 86_400) return seconds * 1000;
  throw new SetupError(`${variable} is ${JSON.stringify(env[variable])}. Set it to a number of seconds, such as 600.`);
}
