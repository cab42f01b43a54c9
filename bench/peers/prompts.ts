// Reads requests as a model would: as text, in the order that a provider caches it.
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { sum } from "../machine.ts";

const CACHE_READ = 0.1;
const CACHE_WRITE = 1.25;
const HOUR_CACHE_WRITE = 2;
const FLEX = 0.5;
/** Providers consume these fields; the model never sees them. */
const PLUMBING = /^(type|status|id|\w+_id|cache_control)$/;
const counts = new Map();

/** Tool definitions and call arguments count as JSON, and all else as its text. */
function piecesOf({ body }) {
  const pieces = [];
  const json = (value) =>
    pieces.push(JSON.stringify(value, (key, inner) => (key === "cache_control" ? undefined : inner)));
  const walk = (value) => {
    if (typeof value === "string") pieces.push(value);
    else
      for (const [key, inner] of Object.entries(value ?? {})) {
        if (key === "tools" || key === "input") json(inner);
        else if (!PLUMBING.test(key)) walk(inner);
      }
  };
  json(body.tools ?? []);
  walk([body.system, body.instructions, body.messages ?? body.input]);
  return pieces;
}

function count(pieces) {
  for (const piece of pieces)
    if (!counts.has(piece)) counts.set(piece, countTokens(piece, { disallowedSpecial: new Set() }));
  return sum(pieces.map((piece) => counts.get(piece)));
}

export const tokensOf = (request) => count(piecesOf(request));

/**
 * Input priced as a cache does, in units of one uncached token, and how often an earlier piece was changed.
 * `afterPause(index)` says what became of the cache before that main request: `{ refreshes, lapsed }`.
 */
export function cachingOf({ requests, main }, afterPause = undefined) {
  let cost = sum(requests.filter((request) => !request.main && !request.refresh).map(tokensOf));
  let rewrites = 0;
  let previous = [];
  for (const [index, request] of main.entries()) {
    const pieces = piecesOf(request);
    const differs = previous.findIndex((piece, at) => piece !== pieces[at]);
    if (differs !== -1) rewrites++;
    const { refreshes = 0, lapsed = false } = afterPause?.(index) ?? {};
    const kept = lapsed ? 0 : differs === -1 ? previous.length : differs;
    const write = afterPause && cachesForAnHour(request) ? HOUR_CACHE_WRITE : CACHE_WRITE;
    const tier = request.body.service_tier === "flex" ? FLEX : 1;
    cost += refreshes * CACHE_READ * count(previous);
    cost += tier * (CACHE_READ * count(pieces.slice(0, kept)) + write * count(pieces.slice(kept)));
    previous = pieces;
  }
  return { cost, rewrites };
}

const cachesForAnHour = ({ body }) => JSON.stringify(body).includes('"ttl":"1h"');

/**
 * The cost when each `pause` step outlasts a five-minute cache. With `cacheLifetime` the pauses really happened, on that
 * shortened scale, and the requests' times decide. Otherwise the kind of cache that the agent asked for does.
 */
export function costWithPauses(run, steps, { cacheLifetime = 0, refreshesCache = false }) {
  return cachingOf(run, (index) => {
    if (!steps[index - 1]?.pause) return undefined;
    const [before, after] = [run.main[index - 1], run.main[index]];
    if (cacheLifetime) {
      const refreshes = run.requests.filter(({ refresh, at }) => refresh && at > before.at && at < after.at);
      const times = [before, ...refreshes, after].map(({ at }) => at);
      const lapsed = times.some((time, at) => at > 0 && time - times[at - 1] > 1000 * cacheLifetime);
      return { refreshes: refreshes.length, lapsed };
    }
    // OpenAI's Responses API keeps its cache for half an hour.
    if (after.body.input || cachesForAnHour(after)) return undefined;
    return refreshesCache ? { refreshes: 1 } : { lapsed: true };
  }).cost;
}

/** What a step needed to have seen, and had not. */
export function unseen({ main }, steps) {
  return steps.flatMap(({ needs = [] }, index) => {
    const seen = piecesOf(main[index]).join("\n");
    return needs.filter((need) => !seen.includes(need) && !seen.includes(JSON.stringify(need).slice(1, -1)));
  });
}
