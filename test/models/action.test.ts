// What providers do and charge, through the built action.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { API_KEY, startScenario } from "../support/action.ts";
import { answer, bash, failure, write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { serve } from "./client.ts";

const DONE = answer("Nothing needs changing.");

async function run(model, script, { policy = {}, inputs, event, ...how } = {}) {
  const scenario = await startScenario({ policy: JSON.stringify({ checks: [], ...policy }) });
  onTestFinished(scenario.close);
  const result = await scenario.run(script, {
    ...how,
    event: event?.(scenario.github.events),
    inputs: (server) => ({ model, ...(typeof inputs === "function" ? inputs(server) : inputs) }),
  });
  return { ...result, comments: JSON.stringify(scenario.github.comments) };
}

test("refusals inside a stream cost nothing and are waited out, and a schedule gets the flex tier until it refuses", async () => {
  const limited = { code: "rate_limit_exceeded", message: "Rate limit reached. Please try again in 1.2s." };
  const created = { type: "response.created", response: { status: "in_progress" } };
  const usage = { input: 100_000, output: 0 };
  const { outputs, requests } = await run(
    "openai/gpt-5.4",
    [
      { ...bash("true"), usage, tier: "flex" },
      { ...bash("pwd"), usage, tier: "default" },
      failure(429, "Resource unavailable"),
      { events: [created, { type: "response.failed", response: { error: limited } }] },
      { events: [created, { type: "error", code: "server_is_overloaded", message: "Try again in 10ms." }] },
      { ...DONE, usage },
    ],
    { event: (events) => events.scheduled(), inputs: { prompt: "Look around." } },
  );
  expect(requests.map(({ body }) => body.service_tier ?? "none").join()).toBe("flex,flex,flex,none,none,none");
  expect(requests[4].at - requests[3].at).toBeGreaterThan(1150);
  expect(requests[0].body.reasoning).toEqual({ effort: "medium" });
  expect(outputs).toMatchObject({ conclusion: "no_change", cost: "0.625", input_tokens: "300000" });
});

test("Claude gets a thinking budget, a workspace and room for a long write, and its refusal is explained", async () => {
  const start = { type: "message_start", message: { usage: { input_tokens: 900_000 } } };
  const stop_details = { type: "refusal", category: "cyber", explanation: "This looks like malware" };
  const long = { ...write("long.txt", "a few words more\n".repeat(9000)), usage: { input: 1000 } };
  const tooMany = "At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels";
  const { outputs, requests, comments } = await run(
    "anthropic/claude-haiku-4-5",
    [
      { events: [start, { type: "error", error: { type: "overloaded_error", message: "Overloaded" } }] },
      long,
      long,
      failure(400, tooMany),
      answer("My notes."),
      {
        events: [
          { ...start, message: { usage: { input_tokens: 10 } } },
          { type: "message_delta", delta: { stop_reason: "refusal", stop_details } },
          { type: "message_stop" },
        ],
      },
    ],
    { env: { ANTHROPIC_WORKSPACE_ID: "wrkspc_1" } },
  );
  expect(requests[0].body.thinking).toEqual({ type: "enabled", budget_tokens: 8192 });
  expect(requests[0].headers["anthropic-workspace-id"]).toBe("wrkspc_1");
  expect(requests.slice(1, 3).map(({ maxOutput }) => maxOutput)).toEqual([32_000, 64_000]);
  expect(requests[5].messages).toEqual([{ role: "user", text: expect.stringMatching(/My notes\.[^]*long\.txt/) }]);
  expect(Number(outputs.input_tokens)).toBe(2010 + requests[4].usage.input);
  expect(comments).toContain("This looks like malware");
});

test("Gemini's own finish reasons never end the work as a success", async () => {
  const ending = (finish_reason) => ({ events: [{ choices: [{ delta: {}, finish_reason }] }, "[DONE]"] });
  const { outputs, requests, comments } = await run("gemini/gemini-3.8-flash", [
    ending("function_call_filter: MALFORMED_FUNCTION_CALL"),
    ending("something_new"),
    ending("content_filter: PROHIBITED_CONTENT"),
  ]);
  expect(requests.map(({ last }) => last.includes("call did not run"))).toEqual([false, true, true]);
  expect(outputs.conclusion).toBe("partial");
  expect(comments).toMatch(/declined the task.*PROHIBITED\\*_CONTENT/);
});

test("xAI is reached through Responses", async () => {
  const { outputs, requests } = await run("xai/grok-4.3", [bash("echo seen"), DONE]);
  expect(requests.map(({ path }) => path)).toEqual(["/v1/responses", "/v1/responses"]);
  expect([requests[1].last, outputs.conclusion]).toEqual(["seen", "no_change"]);
});

test("with a long cached history most of the budget is spent before the warning, and a lapse cannot cross it", async () => {
  // Each request reads 75,000 tokens from the cache, which would cost $0.75 to write again.
  const script = ({ last }, index) => {
    const lapsed = index === 0 || last.includes("Limit near");
    const cache = lapsed ? { cacheWrite: 75_000 } : { cached: 75_000 };
    return { ...bash(`echo ${index}`), usage: { input: 75_000, output: 4000, ...cache } };
  };
  const { outputs, requests } = await run("anthropic/claude-fable-5-2", script, { inputs: { max_cost: "5" } });
  const billed = (some) =>
    some.reduce((sum, { usage }) => sum + (usage.cached * 0.2 + usage.cacheWrite * 10 + usage.output * 40) / 1e6, 0);
  const warnedAt = requests.findIndex(({ last }) => last.includes("Limit near"));
  expect(warnedAt).toBeGreaterThan(0);
  expect(billed(requests.slice(0, warnedAt))).toBeGreaterThanOrEqual(3.5);
  expect(billed(requests)).toBeLessThanOrEqual(5);
  expect(Number(outputs.cost)).toBeCloseTo(billed(requests), 4);
});

test("Bedrock gets signed requests, whose cache is kept alive, and commands get no credentials", async () => {
  const secret = ["aws", "secret", "9f8e7d6c5b4a"].join("-");
  const env = {
    AWS_REGION: "eu-west-1",
    AWS_ACCESS_KEY_ID: "access-key-1234",
    AWS_SECRET_ACCESS_KEY: secret,
    AWS_SESSION_TOKEN: `session-${secret}`,
    ERRAND_CACHE_LIFETIME: "4",
  };
  const usage = { input: 100_000, cacheWrite: 100_000, output: 0 };
  const { outputs, requests, log } = await run(
    "bedrock/eu.anthropic.claude-sonnet-5-6",
    [
      { ...bash("env | grep -c AWS_; sleep 5"), usage },
      { ...DONE, usage: { ...usage, cacheWrite: 0, cached: 100_000 } },
    ],
    { env, inputs: ({ origin }) => ({ api_key: "", base_url: origin }) },
  );
  const [first, ...later] = requests;
  const refreshes = later.slice(0, -1);
  expect(first.path).toBe("/anthropic/v1/messages");
  expect(first.headers.authorization).toMatch(/Credential=access-key-1234\/\d{8}\/eu-west-1\/bedrock\/aws4_request/);
  expect(first.headers["x-amz-security-token"]).toBe(env.AWS_SESSION_TOKEN);
  expect(first.body).not.toHaveProperty("cache_control");
  expect(first.body.messages[0].content.at(-1).cache_control).toEqual({ type: "ephemeral" });
  expect(refreshes[0].body).toEqual({ ...first.body, max_tokens: 0, stream: false });
  expect(later.at(-1).last).toMatch(/^0$/m);
  expect(Number(outputs.cost)).toBeCloseTo(1.1 * (0.25 + 0.01 * later.length), 4);
  expect(log + JSON.stringify(requests.map(({ raw }) => raw))).not.toContain(secret);
});

test("Vertex gets the token that the job's credentials file earns, and commands cannot read that file", async () => {
  const asked = [];
  const google = "http://google.invalid";
  const proxy = await serve((response, { url: address, headers }, body) => {
    const url = address.replace(google, "");
    asked.push([url, headers.authorization ?? new URLSearchParams(body).get("subject_token")]);
    const answers = { "/oidc": { value: "job-token" }, "/sts": { access_token: API_KEY, expires_in: 3600 } };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answers[url]));
  });
  const file = {
    type: "external_account",
    audience: "//example.com/pool",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: `${google}/sts`,
    credential_source: {
      url: `${google}/oidc`,
      headers: { Authorization: "Bearer request-token-1234" },
      format: { type: "json", subject_token_field_name: "value" },
    },
  };
  const env = { GOOGLE_CLOUD_PROJECT: "widgets", http_proxy: proxy.url, no_proxy: "127.0.0.1" };
  const { outputs, requests } = await run(
    "vertex/claude-sonnet-5-6",
    [bash("cat gha-creds-1.json; env"), DONE].map((step) => ({ ...step, usage: { input: 1000, output: 0 } })),
    {
      env,
      inputs: { api_key: "" },
      prepare(workspace) {
        env.GOOGLE_APPLICATION_CREDENTIALS = join(workspace, "gha-creds-1.json");
        writeFileSync(env.GOOGLE_APPLICATION_CREDENTIALS, JSON.stringify(file));
      },
    },
  );
  expect(asked).toEqual([
    ["/oidc", "Bearer request-token-1234"],
    ["/sts", "job-token"],
  ]);
  expect(requests[0]).toMatchObject({
    path: "/v1/projects/widgets/locations/global/publishers/anthropic/models/claude-sonnet-5-6:streamRawPredict",
    body: { anthropic_version: "vertex-2023-10-16", thinking: { type: "adaptive" } },
  });
  expect(requests[1].last).not.toMatch(/request-token|GOOGLE_/);
  if (!lacks("sandbox")) expect(requests[1].last).not.toContain("external_account");
  expect(outputs).toMatchObject({ conclusion: "no_change", cost: "0.004" });
});
