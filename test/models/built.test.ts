// Tables, SDKs and the proxy client are loaded on demand, and bundling changes what such an import gives.
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { answer, startModelServer } from "../support/model-server.ts";
import { DIST } from "../support/needs.ts";
import { makeRepo } from "../support/repo.ts";
import { KEY } from "./client.ts";

test.each([
  ["anthropic/claude-sonnet-5-6", "0.003"],
  ["openai/gpt-5-mini", "0.00045"],
  ["gemini/gemini-3.8-flash", "0.00225"],
])("the bundle reaches %s through a proxy, and prices it at %s", async (model, cost) => {
  // The scripted server answers a proxy's form of request as well.
  const proxy = await startModelServer([{ ...answer("Nothing to do."), usage: { input: 1000, output: 100 } }], {
    key: KEY,
  });
  onTestFinished(proxy.close);
  const flags = ["--json", "--sandbox", "off", "--model", model, "--base-url", "http://models.example.com"];
  const { stdout } = await execa("node", [join(DIST, "cli.js"), "run", ...flags, "Look around."], {
    cwd: makeRepo(),
    env: { ERRAND_API_KEY: KEY, http_proxy: proxy.origin, no_proxy: "other.example.com" },
    stdin: "ignore",
  });
  expect(JSON.parse(stdout)).toMatchObject({ conclusion: "no_change", input_tokens: "1000", cost });
  expect(proxy.requests[0].path).toMatch(/^http:\/\/models\.example\.com\//);
});
