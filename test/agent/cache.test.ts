import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Ledger } from "../../src/agent/ledger.ts";
import { Memory } from "../../src/agent/memory.ts";
import { ModelError } from "../../src/models/error.ts";

const CACHED = { input: 100_000, cached: 100_000, cacheWrite: 0, output: 0 };

/** The number of refreshes in a pause that outlasts them all. A read costs 1 cent, and a write 12.5. */
async function refreshesIn({ odds = 1, cost = 100, usage = CACHED, reply = async () => CACHED }) {
  // The clock stands still, so a busy machine cannot make the cache lapse.
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const refresh = vi.fn(reply);
  const price = ({ input, cached, cacheWrite }) => (input - 0.9 * cached + 0.25 * cacheWrite) / 1e6;
  const model = { id: "test/model", price, cache: { lifetimeMs: 0, refresh } };
  const ledger = new Ledger({ steps: 100, tokens: 1e9, cost });
  const memory = new Memory({ models: [model], system: "", toolbox: { definitions: [] }, ledger, emit() {} });
  memory.context.lastRequest = { request: {}, sentAt: Date.now(), step: 1, usage };
  const idle = async () => {
    for (let turn = 0; turn < 40; turn++) await sleep(1);
  };
  await memory.keepCached(idle(), { signal: new AbortController().signal, deadline: Infinity }, odds);
  expect(ledger.total().cost).toBeLessThanOrEqual(cost);
  return refresh.mock.calls.length;
}

test.each([
  ["they cost as much as a lapse", {}, 11],
  ["they cost as much as a lapse is likely to", { odds: 0.3 }, 3],
  ["a lapse would cross the cost limit", { cost: 0.15 }, 3],
  ["nothing was cached", { usage: { ...CACHED, cached: 0 } }, 0],
  ["one misses the cache", { reply: async () => ({ ...CACHED, cached: 0 }) }, 1],
  ["one is refused", { reply: () => Promise.reject(new ModelError("No.", { action: "stop", billable: false })) }, 1],
])("refreshes stop when %s", async (_, options, count) => {
  expect(await refreshesIn(options)).toBe(count);
});
