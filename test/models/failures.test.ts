import { getEventListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { ModelError, withRetries } from "../../src/models/error.ts";
import { answer, bash, failure } from "../support/model-server.ts";
import { ask, connect, failureOf, PROVIDER_OF, scripted, serve, streaming } from "./client.ts";

const IMPATIENT = { env: { ERRAND_IDLE_TIMEOUT: "0.2" } };
const HELLO = `data: ${JSON.stringify({ choices: [{ delta: { content: "Hello" }, finish_reason: "stop" }] })}\n\n`;

describe.each(Object.values(PROVIDER_OF))("on %s", (provider) => {
  const id = `${provider}/m`;

  test.each([{ cut: true }, { cut: "reset" }, { stall: true }, { stall: "headers" }])(
    "%j is worth a retry, and may have been charged",
    async (fault) => {
      const { model } = await scripted(id, [{ ...bash("ls"), ...fault }], fault.stall && IMPATIENT);
      const failed = await failureOf(ask(model));
      expect(failed).toMatchObject({ action: "retry", billable: true, usage: undefined });
      expect(failed.message).toMatch(fault.stall ? /silent for 0.2 s/ : /broke off/);
    },
  );

  test("the SDK does not retry by itself", async () => {
    const { model, requests } = await scripted(id, () => failure(529, "Overloaded", { "retry-after": "7" }));
    expect(await failureOf(ask(model))).toMatchObject({ action: "retry", billable: false, retryAfterMs: 7000 });
    expect(requests).toHaveLength(1);
  });

  test.each([true, "headers"])("an abort rejects with its own reason (stall: %s)", async (stall) => {
    const controller = new AbortController();
    const reason = { kind: "cancelled" };
    const { model } = await scripted(id, () => {
      setTimeout(() => controller.abort(reason), 50);
      return { text: "Hello", stall };
    });
    await expect(ask(model, { signal: controller.signal })).rejects.toBe(reason);
  });

  test("requests share one connection, and leave no listener on the signal", async () => {
    const inner = await scripted(id, () => answer("Done."));
    const { url, server } = await serve(async (response, request, body) => {
      response.write(await (await fetch(inner.server.origin + request.url, { method: "POST", body })).text());
      response.end();
    });
    let connections = 0;
    server.on("connection", () => connections++);
    const model = await connect(id, { baseUrl: url });
    const { signal } = new AbortController();
    for (let count = 0; count < 5; count++) {
      await ask(model, { signal });
      // undici frees a connection one turn of the event loop after its reply, and any tool takes that long.
      await sleep(5);
    }
    expect(connections).toBe(1);
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });

  test("an overload inside a stream is retried", async () => {
    const { model } = await streaming(id, [
      { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
    ]);
    expect(await failureOf(ask(model))).toMatchObject({
      action: "retry",
      billable: false,
      message: `${id} is unavailable (Overloaded).`,
    });
  });

  test.each([
    [200, "<!doctype html><title>Sign in</title>", "stop", '"base_url"'],
    [200, '{"status": "ok"}', "stop", '"base_url"'],
    [200, '{"error": {"code": 402, "message": "Top up"}}', "stop", "Add credit"],
    [204, "", "retry", "broke off"],
    [404, "Not Found", "stop", '"base_url"'],
    [502, "<html>Bad gateway: invalid api key cache</html>", "retry", "HTTP 502"],
    [400, { error: { message: "messages.1.content.0: bound to a different conversation" } }, "compact", "reasoning"],
    [
      400,
      { error: { code: "invalid_encrypted_content", message: "It could not be verified" } },
      "compact",
      "reasoning",
    ],
    [413, "Request Entity Too Large", "compact", "no room"],
    [429, { error: { type: "insufficient_quota", message: "Check your plan" } }, "stop", "Add credit"],
    [429, { error: { message: "No", details: { error_code: "enforced_spend_limit_reached" } } }, "stop", "Add credit"],
    [429, { error: { message: "Rate limit reached. Reduce the length of the prompt." } }, "retry", "rate limited"],
    [400, [{ error: { message: "API key not valid. Please pass a valid API key." } }], "stop", '"api_key"'],
    [403, { error: { message: "Forbidden" } }, "stop", '"api_key"'],
  ])("HTTP %i with %j means %s", async (status, body, action, words) => {
    const { model } = await scripted(id, [{ status, body }]);
    expect(await failureOf(ask(model))).toMatchObject({ action, message: expect.stringContaining(words) });
  });

  test("a redirect is not followed, so the key stays with its host", async () => {
    const other = await scripted(id, [answer("Done.")]);
    const { model } = await scripted(id, [failure(307, "Moved", { location: `${other.server.url}/messages` })]);
    expect(await failureOf(ask(model))).toMatchObject({
      action: "stop",
      message: expect.stringContaining('"base_url"'),
    });
    expect(other.requests).toEqual([]);
  });

  test("a server that is down costs nothing, and the message names base_url", async () => {
    const { model, server } = await scripted(id, []);
    await server.close();
    expect(await failureOf(ask(model))).toMatchObject({
      action: "retry",
      billable: false,
      message: expect.stringContaining('"base_url"'),
    });
  });
});

test("a reply is kept when the server never closes the stream", async () => {
  const { url } = await serve((response) => response.write(`${HELLO}data: [DONE]\n\n`));
  expect((await ask(await connect("compatible/m", { baseUrl: url }))).message.text).toBe("Hello");
});

test("a server that ignores `stream` is understood", async () => {
  const body = { choices: [{ message: { content: "Hello" }, finish_reason: "stop" }] };
  const { model } = await scripted("compatible/m", [{ status: 200, body }]);
  expect((await ask(model)).message.text).toBe("Hello");
});

test("a reply with a garbled event is retried, since part of it is lost", async () => {
  const { model } = await streaming("compatible/m", ['{"choices": [{"del', "[DONE]"]);
  expect((await failureOf(ask(model))).action).toBe("retry");
});

test("the wait is read from milliseconds, a date, or Gemini's body", async () => {
  const { model } = await scripted("compatible/m", [
    failure(429, "Wait", { "retry-after-ms": "250", "retry-after": "1" }),
    failure(429, "Wait", { "retry-after": new Date(Date.now() + 3_600_000).toUTCString() }),
    { status: 429, body: [{ error: { message: "Wait", details: [{ retryDelay: "12s" }] } }] },
    failure(429, "Wait"),
  ]);
  const next = async () => (await failureOf(ask(model))).retryAfterMs;
  expect([await next(), await next(), await next(), await next()]).toEqual([
    250,
    expect.closeTo(3_600_000, -6),
    12_000,
    undefined,
  ]);
});

test.each([
  ["Please try again in 250ms.", 250],
  ["Please try again in 1m2.5s. Visit the docs.", 62_500],
  ["Please retry after 20 seconds.", 20_000],
  ["Try again in a while.", undefined],
])("%j states a wait of %s ms", async (message, retryAfterMs) => {
  const { model } = await scripted("compatible/m", [failure(429, message)]);
  expect(await failureOf(ask(model))).toMatchObject({ retryAfterMs });
});

describe("the flex tier", () => {
  const tiers = (requests) => requests.map(({ body }) => body.service_tier);

  test.each([
    ["a model that lacks it", failure(400, "Invalid service_tier argument")],
    ["a long wait", { stall: "headers" }],
  ])("is given up after %s", async (_, step) => {
    const { model, requests } = await scripted("azure/m", [step, answer("Done.")], { scheduled: true, ...IMPATIENT });
    expect(await failureOf(ask(model))).toMatchObject({ action: "retry", retryAfterMs: 0 });
    await ask(model);
    expect(tiers(requests)).toEqual(["flex", undefined]);
  });

  test("is not used in the second half of the time", async () => {
    const { model, requests } = await scripted("openai/m", () => answer("Done."), { scheduled: true });
    const deadline = Date.now() + 3_600_000;
    await ask(model, { deadline });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 1_900_000 });
    await ask(model, { deadline }).finally(() => vi.useRealTimers());
    expect(tiers(requests)).toEqual(["flex", undefined]);
  });

  test.each([
    ["openai/m", false, undefined, undefined],
    ["openai/m", false, "flex", "flex"],
    ["openai/m", true, "standard", undefined],
    ["groq/m", true, undefined, undefined],
    ["gemini/m", true, undefined, "flex"],
  ])("%s, scheduled %s, with the tier %s asks for %s", async (id, scheduled, tier, asked) => {
    const { model, requests } = await scripted(id, [answer("Done.")], { scheduled, settings: { [id]: { tier } } });
    await ask(model);
    expect(tiers(requests)).toEqual([asked]);
  });

  test("is charged when Gemini's header reports it", async () => {
    const step = { text: "Done.", usage: { input: 1e5, output: 0 }, headers: { "x-gemini-service-tier": "flex" } };
    const { model } = await scripted("gemini/gemini-3.8-flash", [step]);
    expect((await ask(model)).cost).toBeCloseTo(0.075, 9);
  });
});

describe("withRetries", () => {
  function run(failures, more = {}) {
    const retries = [];
    const queue = failures.map(
      (failure) => new ModelError("Failed.", { action: "retry", billable: false, ...failure }),
    );
    const attempt = async () => (queue.length > 0 ? Promise.reject(queue.shift()) : "reply");
    const options = {
      signal: new AbortController().signal,
      deadline: Infinity,
      onRetry: (retry) => retries.push(retry),
    };
    return { result: withRetries(attempt, { ...options, ...more }), retries };
  }

  test("waits as long as it is told, and else backs off", async () => {
    const { result, retries } = run([{}, { retryAfterMs: 5 }]);
    expect(await result).toBe("reply");
    expect(retries).toMatchObject([
      { attempt: 1, waitMs: expect.closeTo(500, -2.4) },
      { attempt: 2, waitMs: 5 },
    ]);
  });

  test("gives up after eight attempts", async () => {
    const { result, retries } = run(Array(20).fill({ retryAfterMs: 0 }));
    await expect(result).rejects.toThrow("Failed.");
    expect(retries).toHaveLength(7);
  });

  test.each([
    ["a stop", { action: "stop" }, Infinity],
    ["an overflow", { action: "compact" }, Infinity],
    ["a wait past the deadline", { retryAfterMs: 60_000 }, 30_000],
    ["a wait of an hour", { retryAfterMs: 3_600_000 }, Infinity],
  ])("fails at once on %s", async (_, failure, timeLeft) => {
    const { result, retries } = run([failure], { deadline: Date.now() + timeLeft });
    await expect(result).rejects.toThrow("Failed.");
    expect(retries).toEqual([]);
  });

  test("an abort ends a wait, with its reason", async () => {
    const controller = new AbortController();
    const onRetry = () => setTimeout(() => controller.abort("cancelled"));
    await expect(run([{ retryAfterMs: 500_000 }], { signal: controller.signal, onRetry }).result).rejects.toBe(
      "cancelled",
    );
  });
});
