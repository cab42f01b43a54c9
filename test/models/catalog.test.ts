import fc from "fast-check";
import { expect, test } from "vitest";
import { connect } from "./client.ts";

const usage = (input, cached, cacheWrite, output) => ({ input, cached, cacheWrite, output });
const modelOf = (id, settings = {}) => connect(id, { baseUrl: "https://example.com", settings: { [id]: settings } });

test.each([
  ["anthropic/claude-sonnet-5-6", {}, usage(1e6, 6e5, 3e5, 1e5), 0.2 + 0.06 + 0.75 + 1],
  ["anthropic/claude-haiku-5-5", {}, usage(1e5, 0, 0, 1e5), 0.01 + 0.05],
  ["anthropic/claude-haiku-5-5", {}, usage(2e5, 0, 0, 1e5), 0.1 + 0.25],
  ["openai/gpt-6.2-sol", {}, usage(2e5, 1e5, 1e5, 0), 0.01 + 0.25],
  ["openai/gpt-6.2-sol", {}, usage(3e5, 0, 0, 0), 1.2],
  ["gemini/gemini-3.8-flash", {}, usage(1e5, 0, 1e5, 0), 0.15],
  ["openai/gpt-5-mini", {}, usage(1e6, 5e5, 0, 1e6), 0.125 + 0.0125 + 2],
  ["anthropic/claude-sonnet-4-5", {}, usage(3e5, 0, 0, 0), 1.8],
  ["bedrock/global.anthropic.claude-sonnet-5-6", {}, usage(1e5, 0, 0, 0), 0.2],
  ["bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0", {}, usage(1e5, 0, 0, 0), 0.11],
  ["compatible/coder", { input: 1, cached: 0.1, output: 5 }, usage(2e6, 1e6, 0, 1e6), 6.1],
  ["compatible/coder", { input: 1, output: 5 }, usage(2e6, 1e6, 1e6, 0), 2.25],
  ["ollama/qwen3", { input: 0, output: 0 }, usage(1e6, 0, 0, 1e6), 0],
  ["anthropic/claude-sonnet-5-6", { output: 1 }, usage(1e6, 1e6, 0, 1e6), 1.1],
])("%s with %j prices %j at %d", async (id, settings, used, dollars) => {
  expect((await modelOf(id, settings)).price(used)).toBeCloseTo(dollars, 9);
});

test.each([
  ["compatible/gpt-4o", {}],
  ["compatible/coder", { input: 1 }],
  ["ollama/qwen3", {}],
  ["openrouter/openrouter/auto", {}],
  ["anthropic/claude-sonnet-99", {}],
  ["openai/constructor", {}],
])("the price of %s with %j is unknown, not zero", async (id, settings) => {
  expect((await modelOf(id, settings)).price(usage(1000, 0, 0, 1000))).toBeUndefined();
});

test("no use costs more than writing all of its input to the cache", async () => {
  const ids = ["anthropic/claude-haiku-5-5", "openai/gpt-4o", "deepseek/deepseek-v4-pro", "xai/grok-4.7", "xai/grok-4"];
  const models = await Promise.all(ids.map((id) => modelOf(id)));
  const count = fc.nat(200_000);
  const property = fc.property(
    fc.constantFrom(...models),
    count,
    count,
    count,
    count,
    count,
    (model, fresh, cached, written, output, spare) => {
      const input = fresh + cached + written;
      const worst = model.price(usage(input + spare, 0, input + spare, output));
      expect(model.price(usage(input, cached, written, output))).toBeLessThanOrEqual(worst + 1e-12);
    },
  );
  fc.assert(property, { seed: 4 });
});

test("context, output limit and vision come from the table, then from the policy", async () => {
  expect(await modelOf("openai/gpt-4o")).toMatchObject({ context: 128_000, maxOutput: 16_384, vision: true });
  expect(await modelOf("openai/gpt-4o", { context: 16_000, vision: false })).toMatchObject({
    context: 16_000,
    maxOutput: 8000,
    vision: false,
  });
  expect(await modelOf("compatible/coder")).toMatchObject({ context: undefined, vision: false });
});
