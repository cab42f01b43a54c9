import { once } from "node:events";
import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";
import { Octokit } from "@octokit/rest";
import { timeLimit } from "../abort.ts";
import { SetupError } from "../errors.ts";
import type { GitHubClient, GitHubContext } from "./types.ts";

const REQUEST_TIMEOUT_MS = 60_000;
const RATE_LIMIT_WAITS = 3;
export const ACTIONS_BOT = { github: "github-actions[bot]", gitea: "gitea-actions" };

/**
 * The throttling plugin would put one to three seconds between writes. A run makes about seven, far below the 80 a
 * minute that GitHub allows, so only the plugin's handling of a refusal is kept.
 */
const UNPACED = {
  key: () => ({ schedule: (_: unknown, job: (...args: unknown[]) => unknown, ...args: unknown[]) => job(...args) }),
};

/** `signal` ends every request and wait. A rate limit that outlasts `deadline` (epoch milliseconds) fails at once. */
export function connectGitHub(
  context: GitHubContext,
  token: string,
  { signal, deadline = Infinity }: { signal: AbortSignal; deadline?: number },
): GitHubClient {
  if (!token) throw new SetupError("The github_token input is empty. Leave it out to use the job's own token.");
  const repo = { owner: context.owner, repo: context.repo };
  const fetch = boundedFetch(signal);
  const worthWaiting = (seconds: number, _request: unknown, _octokit: unknown, waits: number): boolean =>
    waits < RATE_LIMIT_WAITS && Date.now() + seconds * 1000 < deadline;
  const silent = (): void => {};
  const octokit = new (Octokit.plugin(plainLimits, retry, throttling))({
    auth: token,
    baseUrl: context.apiUrl,
    userAgent: "errand",
    log: { debug: silent, info: silent, warn: silent, error: silent },
    request: { fetch },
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
    // The plugins count retries in `request`, which all requests would otherwise share.
    // A create that answers 502 may have succeeded, so its caller looks before it tries again.
    const creates = options.method === "POST" && options.url !== context.graphqlUrl;
    options.request = { ...(creates && { retries: 0 }), ...options.request };
    // The plugins' waits cannot be cancelled.
    return Promise.race([request(options), ended]);
  });

  const graphql = async <T>(query: string, variables: Record<string, unknown>): Promise<T | undefined> =>
    context.graphqlUrl === undefined ? undefined : octokit.graphql<T>({ ...variables, query, url: context.graphqlUrl });

  const askSelf = async (): Promise<string> => {
    try {
      // An installation's token, such as the job's own, may not ask REST who it is.
      if (!token.startsWith("ghs_")) return (await octokit.rest.users.getAuthenticated()).data.login;
      const login = (await graphql<{ viewer: { login: string } }>("query { viewer { login } }", {}))?.viewer.login;
      return login ? login.replace(/(\[bot\])?$/, "[bot]") : ACTIONS_BOT[context.forge];
    } catch (error) {
      if (signal.aborted || (statusOf(error) ?? 0) >= 500) throw error;
      return ACTIONS_BOT[context.forge];
    }
  };

  let self: Promise<string> | undefined;
  const pageSize = context.forge === "gitea" ? { limit: 50 } : { per_page: 100 };
  return {
    context,
    repo,
    octokit,
    list: (route, parameters) => octokit.paginate(route, { ...repo, ...pageSize, ...parameters }),
    graphql,
    self: () => (self ??= askSelf()),
    fetch,
    signal,
  };
}

/** The HTTP status of a failed request. One that got no answer has 500. */
export function statusOf(error: unknown): number | undefined {
  return error instanceof Error && "status" in error && typeof error.status === "number" ? error.status : undefined;
}

/** The throttling plugin knows a secondary limit only by GitHub's words, which a proxy or Gitea does not use. */
function plainLimits(octokit: Pick<Octokit, "hook">): void {
  octokit.hook.error("request", (error) => {
    const headers = "response" in error ? error.response?.headers : undefined;
    const isLimit = statusOf(error) === 429 || (statusOf(error) === 403 && headers?.["retry-after"] !== undefined);
    if (isLimit && !/rate limit/i.test(error.message)) error.message += " (secondary rate limit)";
    throw error;
  });
}

function boundedFetch(signal: AbortSignal): typeof fetch {
  const proxied = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"].some((name) => process.env[name]);
  return async (url, init) => {
    // Node's fetch ignores the runner's proxy. The toolkit's follows it, but is slow to load.
    const send: typeof fetch = proxied ? (await import("@actions/github/lib/utils")).defaults.request?.fetch : fetch;
    const signals = [signal, timeLimit(REQUEST_TIMEOUT_MS), ...(init?.signal ? [init.signal] : [])];
    return send(url, { ...init, signal: AbortSignal.any(signals) });
  };
}
