import type { Endpoint } from "../endpoint.ts";

interface Call {
  path: string;
  /** JSON as bytes, so that messages already encoded are not encoded again. */
  body: Buffer;
  headers: Record<string, string>;
  signal: AbortSignal;
}

/** Sends one request through an SDK. It rejects with the SDK's error unless the status is a success. */
export type Post = (call: Call) => Promise<Response>;

const A_DAY_MS = 86_400_000;

/** Retries, time limits and credentials are errand's own, so the SDKs' are switched off. */
export function commonOptions({ url, fetch }: Endpoint): {
  baseURL: string;
  fetch: typeof fetch;
  apiKey: string;
  maxRetries: number;
  timeout: number;
  logLevel: "off";
} {
  return { baseURL: url, fetch, apiKey: "unused", maxRetries: 0, timeout: A_DAY_MS, logLevel: "off" };
}

export function postOptions({ body, headers, signal }: Call): {
  body: Buffer;
  headers: Record<string, string | null>;
  signal: AbortSignal;
} {
  return { body, signal, headers: { "content-type": "application/json", authorization: null, ...headers } };
}
