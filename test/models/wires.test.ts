import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { answer, bash, call, together } from "../support/model-server.ts";
import { answered, ask, BASH, connect, PROVIDER_OF, scripted, serve, streaming, TASK } from "./client.ts";

const IMAGE = { mediaType: "image/png", base64: "aW1hZ2U=" };
const WITH_IMAGE = [
  TASK,
  { role: "assistant", text: "", calls: ["a", "b"].map((id) => ({ id, name: "bash", args: {} })) },
  { role: "tool", callId: "a", name: "bash", text: "shot.png", isError: false, images: [IMAGE] },
  { role: "tool", callId: "b", name: "bash", text: "", isError: true },
];

const text = fc.oneof(fc.constantFrom("", " \n", "half a pair \ud83d"), fc.string({ unit: "grapheme" }));
const images = fc.constantFrom(undefined, [IMAGE]);
const turn = fc.oneof(
  fc.record({ role: fc.constant("user"), text, images }).map((message) => [message]),
  fc
    .tuple(text, fc.array(fc.record({ text, images, isError: fc.boolean() }), { maxLength: 3 }))
    .map(([said, results]) => {
      const calls = results.map((_, index) => ({
        id: `functions.bash:${index}`,
        name: "bash",
        args: { command: said },
      }));
      const after = results.map((result, index) => ({
        role: "tool",
        callId: calls[index].id,
        name: "bash",
        ...result,
      }));
      return [
        { role: "assistant", text: said, calls },
        ...(after.length > 0 ? after : [{ role: "user", text: "Go on." }]),
      ];
    }),
);

test.each([...Object.values(PROVIDER_OF), "mistral"])(
  "on %s any history is valid, and each request starts with the one before",
  async (provider) => {
    const settings = { [`${provider}/m`]: { vision: true, input: 1, output: 1, context: 9999 } };
    const { model, requests } = await scripted(`${provider}/m`, () => answer("Done."), { settings });
    const property = fc.asyncProperty(fc.array(turn, { maxLength: 6 }), async (turns) => {
      const messages = [];
      let previous = "";
      for (const added of [[TASK], ...turns]) {
        messages.push(...added);
        await ask(model, { messages, maxOutput: 1000 - messages.length });
        const { raw } = requests.at(-1);
        expect(raw.slice(0, previous.length)).toBe(previous);
        expect(raw).not.toContain("\\ud83d");
        previous = raw.slice(0, raw.lastIndexOf("]"));
      }
    });
    await fc.assert(property, { seed: 4, numRuns: 20 });
  },
);

describe.each(Object.values(PROVIDER_OF))("on %s", (provider) => {
  const id = `${provider}/m`;

  test("text is streamed, and calls and cached usage are read", async () => {
    const usage = { input: 1000, cached: 600, cacheWrite: 300, output: 50 };
    const { model, requests } = await scripted(id, [{ ...together(bash("ls"), bash("pwd")), text: "Looking.", usage }]);
    const deltas = [];
    const reply = await ask(model, { onText: (delta) => deltas.push(delta) });
    expect(deltas).toEqual(["Look", "ing."]);
    expect(reply.message.calls.map(({ args }) => args.command)).toEqual(["ls", "pwd"]);
    expect(reply).toMatchObject({ usage, finish: "done", broken: [] });
    expect(requests[0]).toMatchObject({ system: "Be brief.", tools: ["bash"], maxOutput: 1000, last: TASK.text });
  });

  test.each([
    ['{"command": "rm -rf build', "not valid JSON"],
    ['["ls"]', "not a JSON object"],
  ])("the arguments %s never run and never reach the history", async (args, problem) => {
    const step = { ...together(bash("ls"), call("bash", args)), reasoning: "Hm." };
    const { model, requests } = await scripted(id, [step, answer("Done.")]);
    const reply = await ask(model);
    expect(reply.broken).toEqual([{ name: "bash", problem: expect.stringContaining(problem) }]);
    await ask(model, { messages: answered(reply) });
    expect(requests[1].messages[1].calls.map(({ args }) => args)).toEqual(['{"command":"ls"}']);
  });

  test("a reply of reasoning and one cut-off call can be sent back", async () => {
    const { model } = await scripted(id, [{ ...bash("x".repeat(500)), reasoning: "Hm." }, answer("Done.")]);
    const reply = await ask(model, { maxOutput: 20 });
    expect(reply).toMatchObject({ finish: "length", broken: [{ problem: expect.stringContaining("cut off") }] });
    expect((await ask(model, { messages: answered(reply) })).message.text).toBe("Done.");
  });

  test("the calls of a refused reply do not run", async () => {
    const { model } = await scripted(id, [{ ...bash("ls"), finish: "refused" }]);
    expect(await ask(model)).toMatchObject({ finish: "refused", message: { calls: [] } });
  });

  test("calls with one id, or none, get ids of their own", async () => {
    const calls = ["same", "same", ""].map((id) => ({ id, name: "bash", args: {} }));
    const { model, requests } = await scripted(id, [{ calls, reasoning: "Hm." }, answer("Done.")]);
    await ask(model, { messages: answered(await ask(model)) });
    expect(new Set(requests[1].messages[1].calls.map(({ id }) => id || "same")).size).toBe(3);
  });

  test("arguments that were encoded twice are read", async () => {
    const { model } = await scripted(id, [call("bash", JSON.stringify('{"command":"ls"}'))]);
    expect((await ask(model)).message.calls[0].args).toEqual({ command: "ls" });
  });

  test.each([false, { input: 0, output: 0 }])("a usage of %j is unknown, not zero", async (usage) => {
    const { model } = await scripted(id, [{ text: "Done.", usage }]);
    expect((await ask(model)).usage).toBeUndefined();
  });

  test.each([true, false])("a tool's image is sent only if the model has vision: %s", async (vision) => {
    const { model, requests } = await scripted(id, [answer("Done.")], { settings: { [id]: { vision } } });
    await ask(model, { messages: WITH_IMAGE });
    expect(requests[0].raw.includes(IMAGE.base64)).toBe(vision);
    expect(requests[0].raw.includes("Images were left out")).toBe(!vision);
  });

  test("a request with no tools sends no empty list", async () => {
    const { model, requests } = await scripted(id, [answer("Done.")]);
    await ask(model, { tools: [] });
    expect(requests[0].body).not.toHaveProperty("tools");
  });
});

describe("what each provider is sent", () => {
  async function sent(id, settings = {}, more = {}) {
    const { model, requests } = await scripted(id, [answer("Done.")], { settings: { [id]: settings } });
    await ask(model, more);
    return requests[0];
  }

  test.each(["openai", "azure"])("%s stores nothing, and caches by the context's key", async (provider) => {
    expect((await sent(`${provider}/gpt-6.2-sol`, { effort: "high" })).body).toMatchObject({
      store: false,
      prompt_cache_key: "context-1",
      include: ["reasoning.encrypted_content"],
      reasoning: { effort: "high" },
      tools: [{ type: "function", ...BASH, strict: false }],
    });
    expect((await sent(`${provider}/gpt-4o`)).body).not.toHaveProperty("include");
  });

  test("Anthropic caches, and thinks adaptively where the model can", async () => {
    const { body, path } = await sent("anthropic/claude-sonnet-5-6", { effort: "low" }, { messages: WITH_IMAGE });
    const cache_control = { type: "ephemeral" };
    expect(path).toBe("/v1/messages");
    expect(body).toMatchObject({
      cache_control,
      system: [{ cache_control }],
      thinking: { type: "adaptive" },
      output_config: { effort: "low" },
    });
    expect(body.messages[2].content).toMatchObject([{ tool_use_id: "a" }, { tool_use_id: "b", is_error: true }]);
  });

  test.each([
    ["openai/gpt-5.1", {}, { reasoning: { effort: "medium" } }],
    ["openai/gpt-5.1", { effort: "none" }, { reasoning: { effort: "none" } }],
    ["openai/gpt-6.2-sol", {}, {}],
    ["openai/gpt-4o", {}, {}],
    ["xai/grok-4.3", {}, { reasoning: { effort: "medium" } }],
    ["mistral/mistral-small-latest", {}, { reasoning_effort: "high" }],
    ["gemini/gemini-2.5-flash-lite", {}, { reasoning_effort: "medium" }],
    ["anthropic/claude-haiku-4-5", { effort: "low" }, { thinking: { type: "enabled", budget_tokens: 2048 } }],
    ["anthropic/claude-haiku-4-5", { effort: "none" }, {}],
    ["anthropic/claude-sonnet-4-5-20250929", {}, { thinking: { type: "enabled", budget_tokens: 3976 } }],
    ["anthropic/claude-sonnet-4-6", {}, { thinking: { type: "adaptive" } }],
  ])("%s with %j reasons with %j", async (id, settings, expected) => {
    const { reasoning, reasoning_effort, thinking, output_config } = (await sent(id, settings, { maxOutput: 5000 }))
      .body;
    expect({ reasoning, reasoning_effort, thinking, output_config }).toEqual(expected);
  });

  test("a request too short for a thinking budget has none", async () => {
    expect((await sent("anthropic/claude-haiku-4-5")).body).not.toHaveProperty("thinking");
  });

  test("xAI is reached through Responses, also with a conversation that was saved from Chat Completions", async () => {
    const native = { model: "xai/grok-4.7", data: { fields: { reasoning_content: "Hm." } } };
    const messages = [TASK, { role: "assistant", text: "Hello", calls: [], native }, TASK];
    const request = await sent("xai/grok-4.7", {}, { messages });
    expect(request).toMatchObject({
      path: "/v1/responses",
      body: { store: false },
      messages: [{}, { text: "Hello" }, {}],
    });
  });

  test("Anthropic gets no picture in a result that is marked as an error", async () => {
    const messages = WITH_IMAGE.with(2, { ...WITH_IMAGE[2], isError: true });
    const { body } = await sent("anthropic/claude-sonnet-5-6", {}, { messages });
    expect(body.messages[2].content.map((result) => result.is_error)).toEqual([undefined, true]);
  });

  test("OpenAI does not get back the field of an item that is for output only", async () => {
    const items = [
      { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "abc" },
      { type: "function_call", id: "fc_1", call_id: "a", name: "bash", arguments: "{}" },
    ];
    const done = items.map((item) => ({ type: "response.output_item.done", item: { ...item, created_by: "model" } }));
    const { model, bodies } = await streaming("openai/gpt-6.2-sol", [
      ...done,
      { type: "response.completed", response: {} },
    ]);
    await ask(model, { messages: answered(await ask(model)) });
    expect(bodies[1].input.slice(1, 3)).toEqual(items);
  });

  test("OpenRouter is asked to cache Claude", async () => {
    const { body, headers } = await sent("openrouter/anthropic/claude-sonnet-5.6", { effort: "high" });
    expect(body).toMatchObject({
      model: "anthropic/claude-sonnet-5.6",
      cache_control: {},
      reasoning: { effort: "high" },
    });
    expect(headers["x-session-id"]).toBe("context-1");
  });

  test("Mistral gets its own kind of id, and no user message straight after a tool's", async () => {
    const { body } = await sent("mistral/mistral-small-latest", {}, { messages: [...WITH_IMAGE, TASK] });
    expect(body.messages.map(({ role }) => role).join(" ")).toBe(
      "system user assistant tool tool assistant user assistant user",
    );
    expect(body.messages[3].tool_call_id).toMatch(/^[a-z0-9]{9}$/);
    expect(body).not.toHaveProperty("stream_options");
  });

  test("Ollama gets the output limit under the only name that it reads", async () => {
    const { body } = await sent("ollama/qwen3:8b", { effort: "low" });
    expect(body).toMatchObject({ max_tokens: 1000, reasoning_effort: "low", stream_options: { include_usage: true } });
  });

  test("DeepSeek gets reasoning_content on every assistant turn", async () => {
    const { body } = await sent("deepseek/deepseek-v4-pro", {}, { messages: WITH_IMAGE });
    expect(body.messages[2].reasoning_content).toBe("");
  });
});

describe("on Chat Completions", () => {
  const chunk = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });
  const whole = (id, command) => ({ id, function: { name: "bash", arguments: JSON.stringify({ command }) } });

  test("Gemini's calls have no index, end in `stop`, and get their signature back", async () => {
    const extra_content = { google: { thought_signature: "c2lnbmVk" } };
    const deltas = [{ ...whole("", "ls"), extra_content }, whole("", "pwd")];
    const events = [...deltas.map((delta) => chunk({ tool_calls: [delta] })), chunk({}, "stop"), "[DONE]"];
    const { model, bodies } = await streaming("gemini/gemini-3.8-flash", events);
    const reply = await ask(model);
    expect(reply.message.calls.map(({ args }) => args.command)).toEqual(["ls", "pwd"]);
    await ask(model, { messages: answered(reply) });
    expect(bodies[1].messages[2].tool_calls.map((sent) => sent.extra_content)).toEqual([extra_content, undefined]);
  });

  test("calls that share an index are told apart by their ids", async () => {
    const deltas = [whole("a", "ls"), whole("b", "pwd")].map((delta) =>
      chunk({ tool_calls: [{ ...delta, index: 0 }] }),
    );
    const { model } = await streaming("compatible/m", [...deltas, chunk({}, "tool_calls")]);
    expect((await ask(model)).message.calls.map(({ id }) => id)).toEqual(["a", "b"]);
  });

  const OWN_API = {
    "/api/ps": {
      models: [
        { name: "other:8b", context_length: 9 },
        { name: "small:latest", context_length: 4096 },
      ],
    },
    "/api/show": { parameters: 'stop   "<|im_end|>"\ntemperature   0' },
  };

  test.each([
    [OWN_API, 4096, 0],
    [{}, 64_000, 0.2],
  ])(
    "Ollama is asked once for its real window and the model's own sampling: %#",
    async (answers, context, temperature) => {
      const asked = [];
      const bodies = [];
      const event = JSON.stringify({ ...chunk({ content: "Hi" }, "stop"), system_fingerprint: "fp_ollama" });
      const { url } = await serve((response, request, body) => {
        if (request.url.startsWith("/v1/")) return bodies.push(JSON.parse(body)) && response.end(`data: ${event}\n\n`);
        asked.push(request.url);
        return response.writeHead(answers[request.url] ? 200 : 404).end(JSON.stringify(answers[request.url]));
      });
      const model = await connect("ollama/small", { baseUrl: url, settings: { "ollama/small": { context: 64_000 } } });
      await ask(model);
      await ask(model);
      expect(model.context).toBe(context);
      expect(bodies).toMatchObject([{ temperature: 0.2 }, { temperature, top_p: 0.9 }]);
      expect(asked.sort()).toEqual(["/api/ps", "/api/show"]);
    },
  );

  test.each([
    [42, [{ name: "", problem: expect.stringContaining("The tools are: bash.") }]],
    [1, []],
  ])("an empty reply of %i tokens from Ollama tells whether it dropped a call", async (completion_tokens, broken) => {
    const event = {
      ...chunk({}, "stop"),
      system_fingerprint: "fp_ollama",
      usage: { prompt_tokens: 9, completion_tokens },
    };
    const { model } = await streaming("compatible/small", [event]);
    expect((await ask(model)).broken).toEqual(broken);
  });

  test("the cost with one's own key is the gateway's fee plus the provider's charge", async () => {
    const usage = { prompt_tokens: 9, cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 5 } };
    const { model } = await streaming("openrouter/auto", [{ ...chunk({ content: "Hi" }, "stop"), usage }]);
    expect((await ask(model)).cost).toBe(5.25);
  });
});
