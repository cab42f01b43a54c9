import fc from "fast-check";
import { expect, test } from "vitest";
import { startConversation } from "../../src/agent/conversation.ts";
import { Ledger } from "../../src/agent/ledger.ts";
import { ModelError } from "../../src/models/error.ts";
import { connectModels } from "../../src/models/model.ts";
import { answer, bash } from "../support/model-server.ts";
import { runTask } from "../support/session.ts";

const turns = fc.array(
  fc.record({
    kind: fc.constantFrom("reply", "reply", "reply", "refused", "broken", "silent"),
    output: fc.integer({ min: 1, max: 40_000 }),
    resultBytes: fc.integer({ min: 0, max: 12_000 }),
  }),
  { minLength: 1, maxLength: 12 },
);
const dollars = fc.double({ min: 0.01, max: 80, noNaN: true });
const scenarios = fc.record({
  turns,
  price: fc.record({ input: dollars, output: dollars }),
  bytesPerToken: fc.integer({ min: 1, max: 6 }),
  conversations: fc.integer({ min: 1, max: 4 }),
  limits: fc.record({
    steps: fc.integer({ min: 1, max: 40 }),
    tokens: fc.integer({ min: 100, max: 600_000 }),
    cost: fc.double({ min: 0.001, max: 8, noNaN: true }),
  }),
});

/** A provider that keeps its own bill, and conversations that never want to stop. */
async function spendAll({ turns, price, bytesPerToken, conversations, limits }) {
  const bill = { tokens: 0, cost: 0, replies: 0 };
  const priced = ({ input, cacheWrite, output }) =>
    ((input + cacheWrite / 4) * price.input + output * price.output) / 1e6;
  let count = 0;
  const request = async ({ system, messages, maxOutput }) => {
    const turn = turns[count++ % turns.length];
    await Promise.resolve();
    if (turn.kind === "refused") throw new ModelError("busy", { action: "retry", billable: false, retryAfterMs: 0 });
    const input = Math.ceil(messages.reduce((sum, { text }) => sum + text.length, system.length) / bytesPerToken);
    const usage = { input, cached: 0, cacheWrite: input, output: Math.min(turn.output, maxOutput) };
    if (turn.kind !== "silent") {
      bill.tokens += usage.input + usage.output;
      bill.cost += priced(usage);
    }
    if (turn.kind === "broken")
      throw new ModelError("cut", { action: "retry", billable: true, retryAfterMs: 0, usage });
    bill.replies++;
    const calls = [{ id: `call-${count}`, name: "work", args: { bytes: turn.resultBytes } }];
    const message = { role: "assistant", text: "", calls };
    return { message, broken: [], finish: "done", usage: turn.kind === "silent" ? undefined : usage };
  };
  const model = { id: "test/model", provider: "test", context: 30_000, maxOutput: 64_000, price: priced, request };
  const call = async ({ args }) => ({ text: "x".repeat(args.bytes), isError: false });
  const toolbox = { definitions: [], label: () => "", concurrent: () => false, forget() {}, call };
  const ledger = new Ledger(limits);
  const options = { models: [model], system: "Work.", toolbox, ledger, diff: async () => "", emit() {} };
  // Too near for any wait between retries, so that the test stays quick.
  const clock = () => ({ signal: new AbortController().signal, deadline: Date.now() + 200 });
  const stops = await Promise.all(
    Array.from({ length: conversations }, () => startConversation(options).send("Go.", clock())),
  );
  return { bill, stops, spend: ledger.total() };
}

test("no mix of prices, limits, retries, broken streams and subagents spends past a ceiling", async () => {
  const reached = new Set();
  await fc.assert(
    fc.asyncProperty(scenarios, async (scenario) => {
      const { bill, stops, spend } = await spendAll(scenario);
      const { limits } = scenario;
      for (const stop of stops) reached.add(stop.limit ?? stop.kind);
      expect(bill.replies).toBeLessThanOrEqual(limits.steps);
      expect(bill.tokens).toBeLessThanOrEqual(spend.input + spend.output);
      expect(bill.cost).toBeLessThanOrEqual(spend.cost + 1e-9);
      expect(spend.input + spend.output).toBeLessThanOrEqual(limits.tokens);
      expect(spend.cost).toBeLessThanOrEqual(limits.cost + 1e-9);
    }),
    { seed: 4, numRuns: 300 },
  );
  expect([...reached].toSorted()).toEqual(["cost", "outage", "steps", "tokens"]);
});

test("the counts are the provider's, and the cost follows the policy's prices", async () => {
  const script = [
    { ...bash("true"), usage: { input: 1000, output: 50 } },
    { ...answer("Fine."), usage: { input: 1100, cached: 1000, output: 10 } },
  ];
  const { outcome } = await runTask(script, {
    policy: { models: { "compatible/small": { input: 2, cached: 0.2, output: 10 } } },
  });
  expect(outcome.spend).toMatchObject({ input: 2100, cached: 1000, output: 60, estimated: 0 });
  expect(outcome.spend.cost).toBeCloseTo((1100 * 2 + 1000 * 0.2 + 60 * 10) / 1e6, 10);
});

test.each([
  ["https://models.example.com/v1", "cost"],
  ["http://192.168.1.5:8080/v1", "tokens"],
  ["http://localhost:8080/v1", "tokens"],
])("a model of unknown price at %s stops at the limit on %s, also when resumed", async (baseUrl, limit) => {
  const [model] = await connectModels({ model: "compatible/new", baseUrl, settings: {}, env: {}, onSecret() {} });
  const ledgerAfter = (earlier) => new Ledger({ steps: 100, tokens: 5_000_000 }, earlier, [model]);
  const ledger = ledgerAfter();
  const spend = async () => {
    for (;;) {
      const { maxOutput, settle } = await ledger.hold(model, 50_000, 1000);
      settle({ usage: { input: 50_000, cached: 0, cacheWrite: 0, output: maxOutput }, estimated: false });
    }
  };
  await expect(spend()).rejects.toMatchObject({ stop: { limit } });
  expect(ledger.total()).toMatchObject({ cost: undefined, requests: limit === "cost" ? 8 : 98 });
  await expect(ledgerAfter(ledger.total()).hold(model, 50_000, 1000)).rejects.toMatchObject({ stop: { limit } });
});

test("a reply without usage is charged at an estimate, and an unknown price stays unknown", async () => {
  const { outcome, requests } = await runTask([{ ...answer("Fine."), usage: false }]);
  expect(outcome.spend).toMatchObject({ estimated: 1, cost: undefined });
  expect(outcome.spend.input).toBeGreaterThan(requests[0].raw.length / 5);
});

test("a broken stream of a model with a price is charged for the output that it may have hidden", async () => {
  const script = [
    { ...bash("true"), delay: 500, cut: true, usage: false },
    { ...answer("Fine."), usage: { output: 1 } },
  ];
  const { outcome } = await runTask(script, { policy: { models: { "compatible/small": { input: 2, output: 10 } } } });
  expect(outcome.spend).toMatchObject({ requests: 2, estimated: 1 });
  expect(outcome.spend.output).toBeGreaterThanOrEqual(50);
});

test("a cost limit with an unknown price is an error before any request", async () => {
  const { outcome, requests } = await runTask([], { maxCost: "1" });
  expect(outcome).toMatchObject({
    conclusion: "error",
    reason: expect.stringContaining("price of compatible/small is unknown"),
  });
  expect(requests).toEqual([]);
});

test("a request is shortened to what is left, after a warning", async () => {
  const { outcome, requests } = await runTask((_, index) => bash(`echo ${index}`), {
    policy: { limits: { tokens: 12_000 } },
  });
  expect(outcome.stop).toEqual({ kind: "limit", limit: "tokens" });
  expect(requests.at(-1).maxOutput).toBeLessThan(2000);
  expect(requests.at(-1).raw).toContain("token budget is nearly spent");
  expect(outcome.spend.input + outcome.spend.output).toBeLessThanOrEqual(12_000);
});

test("what a resumed conversation spent earlier still counts against its ceiling", async () => {
  const policy = { limits: { tokens: 20_000 } };
  const first = await runTask([{ ...answer("Fine."), usage: { input: 19_000 } }], { policy });
  const conversation = { context: 0, model: "compatible/small", system: "", messages: [], asked: [], plan: [] };
  const setup = ({ start }) => ({ resume: { conversation, tree: start.tree, spent: first.outcome.spend } });
  const { outcome, requests } = await runTask([answer("Again.")], { policy, setup });
  expect(outcome).toMatchObject({ stop: { limit: "tokens" }, spend: { input: 19_000 } });
  expect(requests).toEqual([]);
});

test("a history that outgrows a mostly unspent budget is compacted, and the work goes on", async () => {
  const policy = { models: { "compatible/small": { input: 10, cached: 0.1, output: 10 } } };
  const step = (input) => ({ ...bash("true"), usage: { input, cached: input, output: 10 } });
  const script = [step(2000), step(90_000), answer("My notes."), answer("Fine.")];
  const { outcome, requests } = await runTask(script, { policy, maxCost: "1" });
  expect(requests[3].messages).toEqual([{ role: "user", text: expect.stringContaining("My notes.") }]);
  expect(outcome.conclusion).toBe("no_change");
});
