import { messageOf, SetupError } from "../errors.ts";
import { isRecord, parseJson } from "../json.ts";
import type { Endpoint } from "./endpoint.ts";
import { type ModelFailure, StreamError } from "./error.ts";
import type { Target } from "./wires/types.ts";

type Failure = Omit<ModelFailure, "usage"> & { message: string };
export type Stage = "sign-in" | "request" | "reply";

interface Rule {
  /** Providers share no error codes, and some misuse statuses, so the words of the body come first. */
  words?: RegExp;
  statuses?: number[];
  action: ModelFailure["action"];
  what: string;
  fix?(inputs: Endpoint["inputs"], target: Target): string;
}

const MAX_QUOTED = 400;

/** Earlier reasoning is valid only with the history and the account that produced it. A fresh context holds none. */
const STALE_REASONING: Rule = {
  words:
    /bound to a different conversation|thinking.{0,80}cannot be modified|invalid .?signature.? in .?thinking|invalid_encrypted_content|without its required/i,
  action: "compact",
  what: "refused its own earlier reasoning",
};

/** Past 20 images Anthropic takes only smaller ones, and past 100 none. A fresh context drops the tools' images. */
const TOO_MANY_IMAGES: Rule = {
  words: /image_dimensions_too_large|many-image requests|too (many images|much media)/i,
  action: "compact",
  what: "takes no more images in this context",
};

const RULES: Rule[] = [
  {
    words:
      /insufficient[_ ](quota|balance|credits)|credit[_ ]balance|(spend|usage)[_ ]limit|spending limit|billing_(error|hard|not)|out of credits/i,
    statuses: [402],
    action: "stop",
    what: "has no credit left",
    fix: ({ key }) => `Add credit to the account behind ${key}, or raise its limit.`,
  },
  {
    // A request larger than a whole minute's allowance never goes through, however long it waits.
    words: /request too large for/i,
    action: "compact",
    what: "takes fewer tokens a minute than this request holds",
  },
  {
    words: /rate[-_ ]?limit|too many requests|slow_down|resource_exhausted|throttl/i,
    statuses: [429],
    action: "retry",
    what: "is rate limited",
  },
  {
    words:
      /context[_ ](length|window|size|limit)|prompt (is )?too long|maximum prompt length|input token count|reduce the length|too_many_prompt_tokens|input is too long|request_too_large/i,
    statuses: [413],
    action: "compact",
    what: "has no room for this request",
  },
  {
    words:
      /(invalid|incorrect|missing)[\w -]{0,12}(api|subscription)[-_ ]?key|api[_ ]key (is )?(not valid|invalid|expired)|authentication_error/i,
    statuses: [401],
    action: "stop",
    what: "refused the credentials",
    fix: ({ key }) => `Check ${key}.`,
  },
  STALE_REASONING,
  TOO_MANY_IMAGES,
  {
    words: /anthropic-workspace-id/,
    action: "stop",
    what: "needs to be told a workspace",
    fix: () => "Set ANTHROPIC_WORKSPACE_ID on the step to the id of one that the key may use.",
  },
  {
    words: /ExpiredToken|security token included in the request is (expired|invalid)|signature we calculated/i,
    action: "stop",
    what: "refused the credentials",
    fix: ({ key }) => `Check ${key}, and that the role's session lasts as long as the run.`,
  },
  {
    words: /tool_use_failed|output_parse_failed|error parsing tool call/i,
    action: "retry",
    what: "wrote a faulty tool call",
  },
  {
    words: /--jinja|--enable-auto-tool-choice|--tool-call-parser|(not|n't) support tool|support tool use/i,
    action: "stop",
    what: "cannot call tools",
    fix: () => `Start the server with tool calling on, or set "model" to one that has it.`,
  },
  {
    words: /function tools with reasoning_effort|use 'max_completion_tokens'/i,
    action: "stop",
    what: "needs the Responses API",
    fix: (_, { name }) => `Set "model" to openai/${name}.`,
  },
  {
    words:
      /model_not_found|DeploymentNotFound|not a valid model|(unknown|invalid|no such) model|model.{0,120}(not found|not exist|decommissioned)|"model: /i,
    action: "stop",
    what: "is not a model that the provider knows",
    fix: () => `Check "model", and that the account or server has it.`,
  },
  {
    words: /effort|does not support thinking/i,
    action: "stop",
    what: "refused the reasoning effort",
    fix: (_, { id }) => `Change or remove "effort" under models."${id}" in the policy.`,
  },
  {
    statuses: [403],
    action: "stop",
    what: "denied access",
    fix: ({ key }) => `Check that the account behind ${key} may use this "model".`,
  },
  { statuses: [407], action: "stop", what: "is behind a proxy that denied access", fix: () => "Check https_proxy." },
  {
    statuses: [301, 302, 303, 307, 308, 404, 405, 410],
    action: "stop",
    what: "is not served at this address",
    fix: ({ url }) => `Check ${url} and "model".`,
  },
];

const UNAVAILABLE: Rule = { action: "retry", what: "is unavailable" };
const REFUSED: Rule = {
  action: "stop",
  what: "refused the request",
  fix: ({ url }) => `Set "model" to another, or check that ${url} serves this provider's API.`,
};

/** Decides whether a failure calls for a retry, a smaller context or a stop, and words it for the maintainer. */
export function classify(error: unknown, stage: Stage, target: Target, endpoint: Endpoint): Failure {
  if (error instanceof SetupError) return { action: "stop", billable: false, message: error.message };
  const { status: given, statusCode, error: body, headers } = error as Record<string, unknown>;
  const status = [given, statusCode, ...codesIn(body)].find(isStatus);
  if (status === undefined && !(error instanceof StreamError))
    return classifyNetworkError(error, stage, target, endpoint);

  const text = body === undefined ? messageOf(error).replace(/^\d{3} /, "") : JSON.stringify(body);
  const rule = stage === "sign-in" ? signInRule(status) : findRule(text, status);
  const quoted = quote(messageIn(body ?? parseJson(text)) || text);
  const fix = rule.fix?.(endpoint.inputs, target);
  return {
    action: rule.action,
    // A gateway that gives up waiting has already passed the request on.
    billable:
      stage === "reply" || (stage === "request" && (status === 504 || status === 524 || /tool_use_failed/.test(text))),
    message: `${target.id} ${rule.what} (${isStatus(given) && stage !== "reply" ? `HTTP ${given}: ` : ""}${quoted}).${fix ? ` ${fix}` : ""}`,
    ...(rule.action === "retry" && { retryAfterMs: retryAfter(headers as Headers | undefined, text) }),
    ...(rule.action === "compact" && { context: statedContext(text) }),
    ...((rule === STALE_REASONING || rule === TOO_MANY_IMAGES) && { fits: true }),
  };
}

function findRule(text: string, status: number | undefined): Rule {
  const transient = status === undefined ? !/invalid_(request|prompt)/.test(text) : isTransient(status);
  // An error page may hold any words at all, and a rate limit's advice may speak of prompts and keys.
  const byWords = /^\s*</.test(text) ? [] : status === 429 ? RULES.slice(0, 3) : RULES;
  return (
    byWords.find(({ words }) => words?.test(text)) ??
    RULES.find(({ statuses }) => statuses?.includes(status ?? 0)) ??
    (transient ? UNAVAILABLE : REFUSED)
  );
}

function signInRule(status: number | undefined): Rule {
  if (status === undefined || isTransient(status)) return UNAVAILABLE;
  return {
    action: "stop",
    what: "refused the sign-in",
    fix: ({ key }) => `Check ${key}, and which jobs they trust.`,
  };
}

/** A connection that failed or broke off. */
function classifyNetworkError(error: unknown, stage: Stage, { id }: Target, { url, inputs }: Endpoint): Failure {
  let root = error;
  while (root instanceof Error && root.cause) root = root.cause;
  const code = isRecord(root) ? String(root.code ?? "") : "";
  const reason = quote(messageOf(root) || code);
  const unreached = `${id} could not be reached at ${new URL(url).origin} (${reason}).`;
  const stop = (fix: string): Failure => ({ action: "stop", billable: false, message: `${unreached} ${fix}` });
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code))
    return stop(`Check ${inputs.url}, or name its authority in NODE_EXTRA_CA_CERTS.`);
  if (/^(ENOTFOUND|EPROTO|ERR_SSL_WRONG)/.test(code) || /non-https/.test(reason)) return stop(`Check ${inputs.url}.`);
  if (reason === "bad port") return stop(`The Fetch standard reserves that port. Use another, and set ${inputs.url}.`);
  if (/^Proxy (response|Authentication Required) \(40[37]\)/.test(reason))
    return stop("Check https_proxy and no_proxy.");
  const unsent =
    stage === "sign-in" || /^(ECONNREFUSED|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/.test(code);
  if (unsent)
    return {
      action: "retry",
      billable: false,
      message: `${unreached} Check ${inputs.url}, and that the server is up.`,
    };
  return { action: "retry", billable: true, message: `${id} broke off (${reason}).` };
}

function isStatus(value: unknown): value is number {
  return typeof value === "number" && value >= 300 && value < 600;
}

function isTransient(status: number): boolean {
  return status >= 500 || [408, 409, 425, 429, 498, 499].includes(status);
}

/** An error inside a stream may carry the status that it would have had. */
function codesIn(body: unknown): unknown[] {
  return isRecord(body) ? [body.status_code, body.code, ...codesIn(body.error)] : [];
}

/** The error's message, wherever this provider keeps it. */
function messageIn(body: unknown): string {
  if (typeof body === "string") return body;
  if (Array.isArray(body)) return messageIn(body[0]);
  if (!isRecord(body)) return "";
  const upstream = isRecord(body.metadata) ? body.metadata.raw : undefined;
  return [upstream, body.error_description, body.error, body.message, body.detail].map(messageIn).find(Boolean) ?? "";
}

function quote(text: string): string {
  const line = text
    .slice(0, 10 * MAX_QUOTED)
    .replace(/\s+/g, " ")
    .trim();
  // Cut between words, so that a key which the provider echoes stays whole for the redactor, or is left out.
  const cut = line.length > MAX_QUOTED ? `${line.slice(0, Math.max(0, line.lastIndexOf(" ", MAX_QUOTED)))} …` : line;
  return cut.replace(/\.$/, "");
}

function retryAfter(headers: Headers | undefined, text: string): number | undefined {
  const header = headers?.get("retry-after") ?? "";
  const waits = [
    Number.parseFloat(headers?.get("retry-after-ms") ?? ""),
    /^[\d.]+$/.test(header) ? Number(header) * 1000 : Math.max(0, Date.parse(header) - Date.now()),
    // Gemini states the wait in the body, and an error inside a stream has no headers.
    Number(/"retryDelay": ?"([\d.]+)s"/.exec(text)?.[1]) * 1000,
    statedWait(text),
  ];
  return waits.find((wait) => wait >= 0);
}

/** Milliseconds, from "try again in 1.2s", "in 250ms", "in 1m30s" or "retry after 20 seconds". Otherwise NaN. */
function statedWait(text: string): number {
  const [, duration = ""] =
    /(?:try again in|retry (?:after|in)) ((?:[\d.]{1,20} ?[hms][a-z]{0,11} ?){1,3})/i.exec(text) ?? [];
  const parts = [...duration.toLowerCase().matchAll(/([\d.]+) ?(ms|mil|h|m|s)/g)];
  const units: Record<string, number> = { ms: 1, mil: 1, s: 1000, m: 60_000, h: 3_600_000 };
  return parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (units[unit] ?? 0), duration ? 0 : NaN);
}

function statedContext(text: string): number | undefined {
  const match =
    /(?:"n_ctx": ?|maximum (?:context|prompt) length is |context size \(|tokens allowed \(?|\(TPM\): Limit |\d(?: tokens)? > )(\d+)/i.exec(
      text,
    );
  return match ? Number(match[1]) : undefined;
}
