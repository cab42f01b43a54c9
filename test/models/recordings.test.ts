import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { resolveEndpoint } from "../../src/models/endpoint.ts";
import { createModel } from "../../src/models/model.ts";
import { DATA, lacks } from "../support/needs.ts";
import { answer } from "../support/model-server.ts";
import { answered, ask, connect, failureOf, KEY, PROVIDER_OF, scripted, serve } from "./client.ts";
import { RECORDED_ERRORS, RECORDED_REPLIES } from "./recorded-replies.ts";

const recording = (name) => readFileSync(join(DATA, "streams", `${name}.sse`));
const providerOf = (name) => PROVIDER_OF[name.split("/")[0]];

/** A socket would join the pieces again, so these come straight from the `fetch` that the SDK calls. */
function replaying(name, pieces = [recording(name)], provider = providerOf(name)) {
  const connection = { apiKey: KEY, baseUrl: "http://127.0.0.1", env: {}, onSecret() {} };
  const fetch = async () => new Response(ReadableStream.from(pieces));
  const target = { id: `${provider}/m`, provider, name: "m", facts: { rates: [] } };
  return createModel(target, { ...resolveEndpoint(provider, true, connection), fetch });
}

function summarise(request) {
  return request.then(
    ({ message, broken, finish, usage, cost }) => ({
      text: message.text,
      calls: message.calls.map(({ name, args }) => [name, args]),
      broken: broken.map(({ name }) => name),
      finish,
      usage: usage && [usage.input, usage.cached, usage.output],
      cost,
    }),
    (error) => ({ error: error.failure.action }),
  );
}

async function sentBack(name, provider = providerOf(name), to = "m") {
  const messages = answered(await ask(replaying(name, undefined, provider)));
  const { model, requests } = await scripted(`${provider}/${to}`, [answer("Done.")]);
  await ask(model, { messages });
  return requests[0];
}

describe.skipIf(lacks("data"))("recordings of real providers", () => {
  test("every one has expected values", () => {
    const files = readdirSync(join(DATA, "streams"), { recursive: true }).filter((file) => file.includes("."));
    const replies = Object.keys(RECORDED_REPLIES).map((name) => `${name}.sse`);
    const errors = Object.keys(RECORDED_ERRORS).map((name) => `errors/${name}.json`);
    expect([...replies, ...errors].sort()).toEqual(files.sort());
  });

  test.each(Object.entries(RECORDED_REPLIES))("%s reads the same however it is split", async (name, values) => {
    const expected = values.error ? values : { text: "", calls: [], broken: [], finish: "done", ...values };
    const bytes = recording(name);
    const { url } = await serve((response) => response.end(bytes));
    expect(await summarise(ask(await connect(`${providerOf(name)}/m`, { baseUrl: url })))).toEqual(expected);

    const crlf = Buffer.from(`\uFEFF${bytes.toString().replace(/\r?\n/g, "\r\n")}`);
    expect(await summarise(ask(replaying(name, [crlf])))).toEqual(expected);

    const insideCharacters = [...bytes.keys()].filter((at) => bytes[at] >= 0x80);
    const cuts = fc.sample(fc.array(fc.nat(bytes.length), { minLength: 40, maxLength: 200 }), { seed: 4, numRuns: 4 });
    for (const places of [...cuts, insideCharacters]) {
      const starts = [0, ...places].sort((a, b) => a - b);
      const pieces = starts.map((start, index) => bytes.subarray(start, starts[index + 1]));
      expect(await summarise(ask(replaying(name, pieces)))).toEqual(expected);
    }
  });

  const replies = Object.keys(RECORDED_REPLIES).filter((name) => !RECORDED_REPLIES[name].error);

  test.each(replies)("%s makes a history that can be sent back", async (name) => {
    const { messages } = await sentBack(name);
    const calls = messages.flatMap((message) => message.calls ?? []).map((call) => [call.name, JSON.parse(call.args)]);
    expect(calls).toEqual(RECORDED_REPLIES[name].calls ?? []);
  });

  test("a stream that stops before its end is retried, never taken for a reply", async () => {
    for (const name of replies) {
      const bytes = recording(name);
      const end = bytes
        .toString("latin1")
        .search(/"finish_reason": ?"|message_stop|response\.(completed|incomplete)|\[DONE\]/);
      for (const length of [0, end >> 1, end]) {
        const failure = await failureOf(ask(replaying(name, [bytes.subarray(0, length)])));
        expect(failure, `${name} at ${length}`).toMatchObject({ action: "retry", billable: true });
      }
    }
  });

  test.each([
    ["messages/anthropic--thinking-tool-call", "anthropic", /"signature":"[^"]+"/],
    ["messages/anthropic--redacted-thinking", "anthropic", /"data":"[^"]+_2"/],
    ["responses/openai--commentary-phase-tool-call", "openai", /"phase":"commentary"/],
    ["responses/bedrock--tool-call-turn2", "openai", /"encrypted_content":"[^"]+"/],
    ["chat/openrouter--signed-reasoning-tool-call", "openrouter", /"signature":"[^"]+"/],
    ["chat/openrouter--gemini-tool-calls", "openrouter", /"data":"[^"]+"/],
  ])("the opaque fields of %s go back untouched, and to no other model", async (name, provider, field) => {
    const opaque = recording(name).toString().match(new RegExp(field, "g")).at(-1);
    expect((await sentBack(name, provider)).raw).toContain(opaque);
    expect((await sentBack(name, provider, "other")).raw).not.toContain(opaque);
  });

  test("OpenRouter's reasoning goes back as one signed block", async () => {
    const { body } = await sentBack("chat/openrouter--signed-reasoning-tool-call", "openrouter");
    expect(body.messages[2].reasoning_details).toEqual([
      expect.objectContaining({
        text: expect.stringMatching(/^The user is .* parameter\.$/s),
        signature: expect.any(String),
      }),
    ]);
  });

  test("DeepSeek gets its reasoning back, and Groq does not", async () => {
    const name = "chat/deepseek--reasoning-tool-call";
    expect((await sentBack(name, "deepseek")).body.messages[2].reasoning_content).toMatch(/^The user is asking/);
    expect((await sentBack(name, "groq")).raw).not.toContain("reasoning");
  });

  test("reasoning that nothing follows, or that was never sent in full, is not replayed", async () => {
    expect((await sentBack("responses/openai--incomplete-max-output-tokens")).raw).not.toContain("rs_");
    expect((await sentBack("responses/azure--tool-call")).raw).not.toMatch(/rs_|fc_/);
  });

  test.each(Object.entries(RECORDED_ERRORS))("the error %s is classed as %j", async (name, [action, detail]) => {
    const { api, status, body } = JSON.parse(readFileSync(join(DATA, "streams/errors", `${name}.json`), "utf8"));
    const { model, requests } = await scripted(`${PROVIDER_OF[api]}/m`, () => ({ status, body }));
    const failure = await failureOf(ask(model));
    expect(failure.action).toBe(action);
    expect(failure.message).toMatch(new RegExp(`^${model.id} .* \\(HTTP ${status}: [^{]+\\)\\.`));
    if (action === "stop") expect(failure.message).toContain(detail);
    if (action === "compact") expect(failure.context).toBe(detail);
    expect(requests).toHaveLength(1);
  });
});
