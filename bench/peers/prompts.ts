// Reads requests as a model would: as text, in the order that a provider caches it.
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { sum } from "../machine.ts";

const CACHE_READ = 0.1;
const CACHE_WRITE = 1.25;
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

/** Input priced as a cache does, in units of one uncached token, and how often an earlier piece was changed. */
export function cachingOf({ requests, main }) {
  let cost = sum(requests.filter((request) => !request.main).map(tokensOf));
  let rewrites = 0;
  let previous = [];
  for (const pieces of main.map(piecesOf)) {
    const differs = previous.findIndex((piece, index) => piece !== pieces[index]);
    const kept = differs === -1 ? previous.length : differs;
    if (differs !== -1) rewrites++;
    cost += CACHE_READ * count(pieces.slice(0, kept)) + CACHE_WRITE * count(pieces.slice(kept));
    previous = pieces;
  }
  return { cost, rewrites };
}

/** What a step needed to have seen, and had not. */
export function unseen({ main }, steps) {
  return steps.flatMap(({ needs = [] }, index) => {
    const seen = piecesOf(main[index]).join("\n");
    return needs.filter((need) => !seen.includes(need) && !seen.includes(JSON.stringify(need).slice(1, -1)));
  });
}
