import { createHash, createHmac, generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SetupError } from "../../src/errors.ts";
import { resolveEndpoint } from "../../src/models/endpoint.ts";
import { connectModels } from "../../src/models/model.ts";
import { findSignIn } from "../../src/models/sign-in.ts";
import { answer, failure } from "../support/model-server.ts";
import { makeRepo } from "../support/repo.ts";
import { ask, connect, failureOf, KEY, scripted, serve } from "./client.ts";

const OTHER_KEY = "other-" + "key-1234567890";
const HELLO = `data: ${JSON.stringify({ choices: [{ delta: { content: "Hello" }, finish_reason: "stop" }] })}\n\n`;

test.each([
  [{ model: " \n" }, '"model" is empty'],
  [{ model: "claude-sonnet-5-6" }, 'Did you mean "anthropic/claude-sonnet-5-6"?'],
  [{ model: "antropic/claude" }, 'Did you mean "anthropic/claude"?'],
  [{ model: "google/gemini-3.8-flash" }, 'Did you mean "gemini/gemini-3.8-flash"?'],
  [{ model: "constructor/x" }, "with one of: anthropic, openai"],
  [{ model: "openai/" }, "names no model"],
  [{ model: "openai/a, openai/b" }, "one provider/name on each line"],
  [{ model: "openai/m", apiKey: "" }, '"api_key" (or the variable OPENAI_API_KEY)'],
  [{ model: "openai/m\ngroq/m" }, "Set the variable GROQ_API_KEY"],
  [{ model: "openai/m", apiKey: `${KEY}\nmore` }, '"api_key" holds a space, a line break'],
  [{ model: "compatible/m" }, 'Set "base_url"'],
  [{ model: "azure/m" }, 'Set "base_url"'],
  [{ model: "openai/m\ncompatible/m" }, "Set COMPATIBLE_BASE_URL"],
  [{ model: "compatible/m", baseUrl: "localhost:8080" }, "must start with https:// or http://"],
  [{ model: "compatible/m", baseUrl: `https://me:${KEY}@example.com` }, "holds a user name or password"],
  [{ model: "openai/m", headers: `A: b\nBearer ${KEY}` }, 'Line 2 of "headers"'],
  [{ model: "openai/m", env: { ERRAND_IDLE_TIMEOUT: "5m" } }, "number of seconds"],
  [{ model: "openai/m", env: { https_proxy: "http://" } }, "https_proxy is not a URL"],
  [{ model: "anthropic/m", settings: { "anthropic/m": { tier: "flex" } } }, 'Remove "tier"'],
  [{ model: "bedrock/m" }, "Set AWS_REGION"],
  [{ model: "bedrock/m", env: { AWS_REGION: "example.com/" } }, "not the name of a region"],
  [{ model: "bedrock/m", apiKey: "", env: { AWS_REGION: "us-east-1" } }, "configure-aws-credentials"],
  [{ model: "vertex/m" }, "Set GOOGLE_CLOUD_PROJECT"],
  [{ model: "vertex/m", apiKey: "", env: { GOOGLE_CLOUD_PROJECT: "p" } }, "google-github-actions/auth"],
  [
    { model: "vertex/m", apiKey: "", env: { GOOGLE_CLOUD_PROJECT: "p", GOOGLE_APPLICATION_CREDENTIALS: KEY } },
    "JSON file",
  ],
  [{ model: "azure/m", baseUrl: "https://example.com", apiKey: "", env: { AZURE_CLIENT_ID: "c" } }, "AZURE_TENANT_ID"],
])("%j is refused with the fix", async (inputs, mend) => {
  const error = await connect(inputs.model, inputs).catch((caught) => caught);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toContain(mend);
  expect(error.message).not.toContain(KEY);
});

test("the list may have a byte order mark, CRLF, blank lines, comments and capitals", async () => {
  const model = "\uFEFFOllama/qwen3:8b\r\n\r\n# slower\r\n  ollama/org/big \r\n";
  const models = await connectModels({
    model,
    settings: { "ollama/qwen3:8b": { context: 9000 } },
    env: {},
    onSecret() {},
  });
  expect(models).toMatchObject([
    { id: "Ollama/qwen3:8b", provider: "ollama", context: 9000 },
    { id: "ollama/org/big" },
  ]);
});

test.each([
  ["anthropic", "https://example.com/gateway/v1/", {}, "https://example.com/gateway"],
  ["compatible", "https://example.com/v1/chat/completions", {}, "https://example.com/v1"],
  ["compatible", "https://example.com", {}, "https://example.com"],
  ["azure", "https://example.com/", {}, "https://example.com/openai/v1"],
  ["azure", "https://example.com/openai?api-version=preview", {}, "https://example.com/openai/v1?api-version=preview"],
  ["ollama", "http://example.com:11434", {}, "http://example.com:11434/v1"],
  ["ollama", "", { OLLAMA_HOST: "example.com" }, "http://example.com:11434/v1"],
  ["gemini", "", {}, "https://generativelanguage.googleapis.com/v1beta/openai"],
  ["groq", "", {}, "https://api.groq.com/openai/v1"],
  ["bedrock", "", { AWS_REGION: "us-east-1" }, "https://bedrock-runtime.us-east-1.amazonaws.com/anthropic"],
  [
    "vertex",
    "",
    { GOOGLE_CLOUD_PROJECT: "p", CLOUD_ML_REGION: "us-east5" },
    "https://us-east5-aiplatform.googleapis.com/v1",
  ],
  ["vertex", "https://example.com/gateway/v1", { GOOGLE_CLOUD_PROJECT: "p" }, "https://example.com/gateway/v1"],
  ["openai", "", { OPENAI_BASE_URL: "https://example.com/v1" }, "https://example.com/v1"],
])("%s with base_url %j and %j is at %s", (provider, baseUrl, env, url) => {
  expect(resolveEndpoint(provider, true, { apiKey: KEY, baseUrl, env, onSecret() {} }).url).toBe(url);
});

test("the key, address and headers reach only the first model's provider", async () => {
  const [first, second] = await Promise.all([1, 2].map(() => scripted("compatible/m", () => failure(401))));
  const secrets = [];
  const models = await connectModels({
    model: "openai/a\nanthropic/b\nopenai/c",
    apiKey: ` ${KEY}\n`,
    baseUrl: first.server.url,
    headers: "X-Team: tools\r\nX-Gateway-Auth: Bearer gateway-pass\r\n",
    settings: {},
    env: { ANTHROPIC_API_KEY: OTHER_KEY, ANTHROPIC_BASE_URL: second.server.origin },
    onSecret: (secret) => secrets.push(secret),
  });
  const failures = await Promise.all(models.map((model) => failureOf(ask(model))));
  expect(first.requests).toMatchObject(
    Array(2).fill({ headers: { authorization: `Bearer ${KEY}`, "x-team": "tools" } }),
  );
  expect(second.requests[0].headers.authorization).toBe(`Bearer ${OTHER_KEY}`);
  expect(second.requests[0].headers).not.toHaveProperty("x-team");
  expect(failures[1].message).toContain("Check ANTHROPIC_API_KEY.");
  expect(new Set(secrets)).toEqual(new Set([KEY, OTHER_KEY, "gateway-pass"]));
});

test("OpenAI's own variables never reach another provider", async () => {
  const env = {
    OPENAI_API_KEY: KEY,
    OPENAI_ADMIN_KEY: KEY,
    OPENAI_ORG_ID: KEY,
    OPENAI_CUSTOM_HEADERS: `X-Pass: ${KEY}`,
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { model, requests } = await scripted("compatible/m", [answer("Done.")], { apiKey: "", env });
  await ask(model);
  expect(JSON.stringify(requests[0].headers)).not.toContain(KEY);
  expect(requests[0].headers).not.toHaveProperty("authorization");
});

test.each(["azure", "anthropic"])("a credential in `headers` stands in for the key of %s", async (provider) => {
  const { model, requests } = await scripted(`${provider}/m`, [answer("Done.")], {
    apiKey: "",
    headers: `api-key: ${KEY}`,
  });
  await ask(model);
  expect(requests[0].headers["api-key"]).toBe(KEY);
  expect(requests[0].headers).not.toHaveProperty("authorization");
});

describe("the runner's proxy", () => {
  test("carries requests to other hosts, with its own credentials", async () => {
    const seen = [];
    const proxy = await serve((response, { url, headers }) => {
      seen.push([url, headers["proxy-authorization"]]);
      response.end(HELLO);
    });
    const env = { HTTP_PROXY: proxy.url.replace("//", "//user:pass@") };
    const reply = await ask(await connect("compatible/m", { baseUrl: "http://models.example.com/v1", env }));
    expect(reply.message.text).toBe("Hello");
    expect(seen).toEqual([["http://models.example.com/v1/chat/completions", `Basic ${btoa("user:pass")}`]]);
  });

  test("is asked for a tunnel to an https host, and its refusal is a stop", async () => {
    const proxy = await serve((response) => response.end());
    const tunnels = [];
    proxy.server.on("connect", (request, socket) => {
      tunnels.push(request.url);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    const model = await connect("anthropic/m", {
      baseUrl: "https://models.example.com",
      env: { https_proxy: proxy.url },
    });
    expect(await failureOf(ask(model))).toMatchObject({
      action: "stop",
      message: expect.stringContaining("https_proxy"),
    });
    expect(tunnels).toEqual(["models.example.com:443"]);
  });

  test("is passed by for loopback", async () => {
    const proxy = await serve((response) => response.writeHead(403).end());
    const { model } = await scripted("compatible/m", [answer("Done.")], { env: { http_proxy: proxy.url } });
    expect((await ask(model)).message.text).toBe("Done.");
  });
});

describe("sign-in with the job's OIDC token", () => {
  const ANTHROPIC = { ANTHROPIC_FEDERATION_RULE_ID: "rule-1", ANTHROPIC_ORGANIZATION_ID: "org-1" };
  const idToken = async (audience) => `jwt-for-${audience}`;

  test.each([
    [
      "openai",
      { OPENAI_IDENTITY_PROVIDER_ID: "idp-1", OPENAI_SERVICE_ACCOUNT_ID: "sa-1" },
      "https://auth.openai.com/oauth/token",
      "https://api.openai.com/v1",
    ],
    ["anthropic", ANTHROPIC, "https://example.com/v1/oauth/token", "https://api.anthropic.com"],
    [
      "azure",
      { AZURE_CLIENT_ID: "client-1", AZURE_TENANT_ID: "t" },
      "https://login.microsoftonline.com/t/oauth2/v2.0/token",
      "api://AzureADTokenExchange",
    ],
  ])("%s exchanges it once, and both tokens become secrets", async (provider, env, tokenUrl, audience) => {
    const exchanges = [];
    const secrets = [];
    const fetch = async (url, { body }) => {
      exchanges.push({ url: String(url), body: decodeURIComponent(body) });
      return Response.json({ access_token: KEY, token_type: "Bearer", expires_in: 3600 });
    };
    const connection = { env, idToken, onSecret: (secret) => secrets.push(secret) };
    const { authorize } = findSignIn(provider, { url: "https://example.com", fetch }, connection);
    await authorize();
    expect((await authorize()).authorization).toBe(`Bearer ${KEY}`);
    expect(exchanges).toEqual([{ url: tokenUrl, body: expect.stringContaining(`jwt-for-${audience}`) }]);
    expect(exchanges[0].body).toContain(Object.values(env)[0]);
    expect(secrets).toEqual([`jwt-for-${audience}`, KEY]);
  });

  test.each([
    [401, "stop", "Check ANTHROPIC_FEDERATION_RULE_ID"],
    [503, "retry", "is unavailable"],
  ])("an exchange that answers %i means %s", async (status, action, words) => {
    const { url } = await serve((response) => response.writeHead(status).end('{"error": "invalid_grant"}'));
    const model = await connect("anthropic/m", { apiKey: "", baseUrl: url, env: ANTHROPIC, idToken });
    expect(await failureOf(ask(model))).toMatchObject({
      action,
      billable: false,
      message: expect.stringContaining(words),
    });
  });

  test("a job without the permission is told which to add", async () => {
    const refuse = () => Promise.reject(new Error("Unable to get ACTIONS_ID_TOKEN_REQUEST_URL"));
    const { model } = await scripted("anthropic/m", [], { apiKey: "", env: ANTHROPIC, idToken: refuse });
    expect(await failureOf(ask(model))).toMatchObject({
      action: "stop",
      message: expect.stringContaining("id-token: write"),
    });
  });

  test("a key wins over it", async () => {
    const { model, requests } = await scripted("anthropic/m", [answer("Done.")], { env: ANTHROPIC, idToken });
    await ask(model);
    expect(requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  });
});

describe("sign-in to a cloud", () => {
  const naming = (file) => ({
    GOOGLE_CLOUD_PROJECT: "widgets",
    GOOGLE_APPLICATION_CREDENTIALS: join(makeRepo({ "google.json": JSON.stringify(file) }), "google.json"),
  });

  test("a Google service account's key earns one token, and both become secrets", async () => {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const private_key = privateKey.export({ type: "pkcs8", format: "pem" });
    const env = naming({ type: "service_account", client_email: "robot@example.com", private_key });
    const fetch = vi.fn(async () => Response.json({ access_token: KEY, expires_in: 3600 }));
    const secrets = [];
    const { authorize } = findSignIn("vertex", { fetch }, { env, onSecret: (secret) => secrets.push(secret) });
    await authorize();
    expect(await authorize()).toEqual({ authorization: `Bearer ${KEY}` });
    expect(fetch).toHaveBeenCalledOnce();
    expect(secrets).toEqual([private_key, KEY]);
  });

  test.each([{ environment_id: "aws1", url: "http://127.0.0.1:1" }, { executable: { command: "true" } }])(
    "a Google file whose source is %j is refused",
    async (credential_source) => {
      const env = naming({ type: "external_account", credential_source });
      await expect(connect("vertex/m", { apiKey: "", env })).rejects.toThrow("must name a file from");
    },
  );

  test("Google's refusal of a token is a stop that quotes it", async () => {
    const { url } = await serve((response, request) => {
      if (request.url === "/oidc") return response.end("job-token");
      const body = { error: "unauthorized_client", error_description: "The attribute condition rejects it" };
      response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify(body));
    });
    const env = naming({
      type: "external_account",
      audience: "a",
      subject_token_type: "jwt",
      token_url: url,
      credential_source: { url: `${url}/oidc` },
    });
    expect(await failureOf(ask(await connect("vertex/m", { apiKey: "", baseUrl: url, env })))).toMatchObject({
      action: "stop",
      billable: false,
      message: expect.stringMatching(/attribute condition.*GOOGLE_APPLICATION_CREDENTIALS/),
    });
  });

  test("Bedrock's signature covers the request as it arrives", async () => {
    const env = { AWS_REGION: "us-east-1", AWS_ACCESS_KEY_ID: "id-12345678", AWS_SECRET_ACCESS_KEY: KEY };
    const { server, requests } = await scripted("compatible/m", [answer("Done.")]);
    const model = await connect("bedrock/anthropic.m", { apiKey: "", baseUrl: server.origin, env });
    await ask(model, { messages: [{ role: "user", text: "Ünïcode ✓" }] });
    const [{ headers, path, raw }] = requests;
    const [, scope, names, signature] = /=id-12345678\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(
      headers.authorization,
    );
    const hash = (text) => createHash("sha256").update(text).digest("hex");
    const signed = names.split(";").map((name) => `${name}:${headers[name]}\n`);
    const canonical = ["POST", path, "", signed.join(""), names, hash(raw)].join("\n");
    const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash(canonical)].join("\n");
    const hmac = (key, part) => createHmac("sha256", key).update(part).digest();
    expect([...scope.split("/"), text].reduce(hmac, `AWS4${KEY}`).toString("hex")).toBe(signature);
  });
});
