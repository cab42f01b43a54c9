import { setTimeout as sleep } from "node:timers/promises";
import { timeLimit } from "../abort.ts";
import { ModelError } from "../models/error.ts";
import type { Context } from "./context.ts";
import type { Charge } from "./ledger.ts";
import type { Step } from "./request.ts";

/** The share of the cache's lifetime after which it is refreshed. The rest is for the request to get there. */
const REFRESH_AT = 0.9;
const REFRESH_WAIT_MS = 20_000;
/** Anthropic's usual prices of a cache read and a cache write, as multiples of input. */
const USUAL = { read: 0.1, write: 1.25 };

/**
 * Keeps the provider's cache of a context alive until `pause` aborts, for as long as all the refreshes together cost
 * less than writing the cache again. `odds` is the chance that the context will be used after the pause.
 */
export async function refreshCache(step: Step, context: Context, pause: AbortSignal, odds: number): Promise<void> {
  const { model, ledger, clock, emit } = step;
  const { cache } = model;
  const last = context.lastRequest;
  const tokens = (last?.usage?.cached ?? 0) + (last?.usage?.cacheWrite ?? 0);
  if (!cache || !last?.usage || tokens === 0) return;
  const asRead = { input: tokens, cached: tokens, cacheWrite: 0, output: 0 };
  const read = model.price(asRead) || USUAL.read;
  const write = model.price({ ...asRead, cached: 0, cacheWrite: tokens }) || USUAL.write;

  for (let spent = read; spent < odds * (write - read); spent += read) {
    await sleep(Math.max(0, last.sentAt + REFRESH_AT * cache.lifetimeMs - Date.now()), undefined, { signal: pause });
    // The rest of a budget is better spent on work, and a cache that has lapsed cannot be saved.
    if (ledger.nearing().length > 0 || Date.now() > last.sentAt + cache.lifetimeMs) return;
    const hold = ledger.tryHold(model, last.usage.input);
    if (!hold) return;
    let charge: Charge | undefined;
    try {
      const sentAt = Date.now();
      const signal = AbortSignal.any([clock.signal, timeLimit(REFRESH_WAIT_MS)]);
      const usage = await cache.refresh({ ...last.request, signal });
      charge = { usage: usage ?? asRead, estimated: !usage };
      if (!usage?.cached) return;
      last.sentAt = sentAt;
    } catch (error) {
      if (!(error instanceof ModelError) || error.failure.billable) charge = { usage: asRead, estimated: true };
      // A server that refuses one refresh would refuse the next.
      if (error instanceof ModelError && error.failure.action !== "retry") model.cache = undefined;
      return;
    } finally {
      const cost = hold.settle(charge);
      if (charge)
        emit({ type: "usage", step: step.number, model: model.id, usage: charge.usage, cost, total: ledger.total() });
    }
  }
}
