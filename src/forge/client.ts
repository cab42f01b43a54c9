import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";
import { Octokit } from "@octokit/rest";
import { timeLimit } from "../abort.ts";
import { SetupError, messageOf } from "../errors.ts";
import { createFetch } from "../proxy.ts";
import type { JobContext } from "./context.ts";

const REQUEST_TIMEOUT_MS = 60_000;
const RATE_LIMIT_WAITS = 3;
const CREATE_WAITS_MS = [250, 1000, 3000];
const CONCURRENT_REQUESTS = 10;

/**
 * The throttling plugin would put one to three seconds between writes. A run makes about seven, far below the 80 a
 * minute that GitHub allows, so only the plugin's handling of a refusal is kept.
 */
const UNPACED = {
  key: () => ({ schedule: (_: unknown, job: (...args: unknown[]) => unknown, ...args: unknown[]) => job(...args) }),
};

export interface Connection {
  context: JobContext;
  token: string;
  /** Ends every request and wait. */
  signal: AbortSignal;
  /** In epoch milliseconds. A rate limit that outlasts it fails at once. */
  deadline?: number;
}

/** A client that waits out rate limits, and repeats a request that failed on the server unless it creates something. */
export function createOctokit({ context, token, signal, deadline = Infinity }: Connection): Octokit {
  if (!token) throw new SetupError("The github_token input is empty. Leave it out to use the job's own token.");
  const worthWaiting = (seconds: number, _request: unknown, _octokit: unknown, waits: number): boolean =>
    waits < RATE_LIMIT_WAITS && Date.now() + seconds * 1000 < deadline;
  const silent = (): void => {};
  const octokit = new (Octokit.plugin(plainLimits, retry, throttling))({
    auth: token,
    baseUrl: context.apiUrl,
    userAgent: "errand",
    log: { debug: silent, info: silent, warn: silent, error: silent },
    request: { fetch: fetchUntil(signal) },
    retry: { doNotRetry: Array.from({ length: 100 }, (_, index) => 400 + index), retryAfterBaseValue: 500 },
    throttle: {
      onRateLimit: worthWaiting,
      onSecondaryRateLimit: worthWaiting,
      ...({ global: UNPACED, write: UNPACED, notifications: UNPACED } as object),
    },
  });

  const ended = once(signal, "abort").then(() => Promise.reject(signal.reason));
  ended.catch(silent);
  octokit.hook.wrap("request", async (request, options) => {
    signal.throwIfAborted();
    const creates = options.method === "POST" && options.url !== context.graphqlUrl;
    // A copy, because the plugins count retries in `request`, which all requests would otherwise share.
    options.request = { ...(creates && { retries: 0 }), ...options.request };
    // The plugins' waits cannot be cancelled.
    return Promise.race([request(options), ended]);
  });
  return octokit;
}

/** Goes through the runner's proxy, and sends no credential of its own. */
export function fetchUntil(signal: AbortSignal): typeof fetch {
  const send = createFetch(process.env);
  return (url, init) => {
    const signals = [signal, timeLimit(REQUEST_TIMEOUT_MS), ...(init?.signal ? [init.signal] : [])];
    return send(url, { ...init, signal: AbortSignal.any(signals) });
  };
}

/**
 * The throttling plugin knows a secondary limit only by GitHub's usual words. A proxy or Gitea does not use them, and
 * GitHub itself may answer a burst of comments with 422.
 */
function plainLimits(octokit: Pick<Octokit, "hook">): void {
  octokit.hook.error("request", (error) => {
    const headers = "response" in error ? error.response?.headers : undefined;
    if (/was submitted too quickly/.test(error.message)) Object.assign(error, { status: 429 });
    const isLimit = statusOf(error) === 429 || (statusOf(error) === 403 && headers?.["retry-after"] !== undefined);
    if (isLimit && !/rate limit/i.test(error.message)) error.message += " (secondary rate limit)";
    throw error;
  });
}

/** The HTTP status of a failed request. One that got no answer has 500. */
export function statusOf(error: unknown): number | undefined {
  return error instanceof Error && "status" in error && typeof error.status === "number" ? error.status : undefined;
}

/** Whether the forge said no, so that another try would not help. */
export function isRefusal(error: unknown): boolean {
  const status = statusOf(error);
  return status !== undefined && status < 500 && status !== 429 && !/rate limit/i.test(messageOf(error));
}

/** Whether the forge keeps something from this token, or has no such thing. */
export function isWithheld(error: unknown): boolean {
  return isRefusal(error) && [403, 404, 405, 410].includes(statusOf(error) ?? 0);
}

/** For `catch`: gives undefined for what the token may not read, and rethrows any other error. */
export function ignoreWithheld(error: unknown): undefined {
  if (!isWithheld(error)) throw error;
}

/** A create that answers 502 may have succeeded, so it is only repeated after `find` has found nothing. */
export async function createOnce<T>(
  { create, find }: { create(): Promise<T>; find(): Promise<T | undefined> },
  signal: AbortSignal,
): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await create();
    } catch (error) {
      const wait = CREATE_WAITS_MS[attempt];
      if (wait === undefined || (statusOf(error) ?? 0) < 500) throw error;
      await sleep(wait, undefined, { signal });
      const found = await find();
      if (found !== undefined) return found;
    }
  }
}

/** Maps a few at a time, because GitHub limits bursts of requests. */
export async function inBatches<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (const batch of chunked(items, CONCURRENT_REQUESTS)) results.push(...(await Promise.all(batch.map(work))));
  return results;
}

export function chunked<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
