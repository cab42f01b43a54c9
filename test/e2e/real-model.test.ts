// Whole runs of the built command line against real model servers. The model is tiny and its weights are set by a
// script: it calls `bash` with "npm test", and answers "All done." once it has the result.
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { readTranscript } from "../../src/run/transcript.ts";
import { DATA, DIST, lacks } from "../support/needs.ts";
import { makeRepo, tempDir } from "../support/repo.ts";

const KEY = "local-" + "key-1234567890";
const TASK = "Run the tests.";

async function tinyModel() {
  const file = join(tempDir(), "tiny.gguf");
  await execa("node", [join(DATA, "../tiny-gguf.mjs"), file]);
  return file;
}

async function startServer(launch, healthPath) {
  const probe = createServer();
  await new Promise((resolve) => probe.listen(0, "127.0.0.1", resolve));
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  const server = launch(port, { stdio: "ignore", reject: false });
  const origin = `http://127.0.0.1:${port}`;
  await vi.waitFor(async () => expect((await fetch(origin + healthPath)).status).toBe(200), {
    timeout: 100_000,
    interval: 200,
  });
  return { origin, stop: async () => void (server.kill(), await server) };
}

async function run(model, baseUrl, { key = KEY, task = TASK } = {}) {
  const cwd = makeRepo({ "package.json": JSON.stringify({ scripts: { test: "echo ran | tee result.md" } }) });
  const sandbox = lacks("sandbox") ? "off" : "required";
  const flags = [
    "--json",
    "--timeout",
    "90s",
    "--model",
    model,
    "--base-url",
    baseUrl,
    "--api-key",
    key,
    "--sandbox",
    sandbox,
  ];
  const { stdout } = await execa("node", [join(DIST, "cli.js"), "run", ...flags, task], {
    cwd,
    stdin: "ignore",
    reject: false,
  });
  const outputs = JSON.parse(stdout);
  const { entries = [] } = outputs.transcript_file ? await readTranscript(outputs.transcript_file) : {};
  return { cwd, outputs, events: (wanted) => entries.filter(({ type }) => type === wanted) };
}

function expectWholeRun({ cwd, outputs, events }) {
  expect(outputs).toMatchObject({ conclusion: "verified", summary: "All done.", cost: "" });
  expect(existsSync(join(cwd, "result.md"))).toBe(true);
  expect(events("tool_result")).toMatchObject([{ name: "bash", isError: false, text: expect.stringContaining("ran") }]);
  expect(events("retry")).toEqual([]);
  expect(events("usage").at(-1).total).toMatchObject({
    requests: 2,
    estimated: 0,
    input: Number(outputs.input_tokens),
  });
}

describe.skipIf(lacks("data", "llama-server"))("against llama-server", () => {
  let origin;
  beforeAll(async () => {
    const flags = ["--model", await tinyModel(), "--api-key", KEY, ..."--jinja --temp 0 -c 8192 -np 1 -t 1".split(" ")];
    const server = await startServer(
      (port, options) => execa("llama-server", [...flags, "--port", String(port)], options),
      "/health",
    );
    origin = server.origin;
    return server.stop;
  });

  describe.each([
    ["Chat Completions", "compatible/tiny", "/v1"],
    ["Responses", "openai/tiny", "/v1"],
    ["Messages", "anthropic/tiny", ""],
  ])("over %s", (_, model, path) => {
    test("a run calls a tool, answers, and reuses the server's cache", async () => {
      const result = await run(model, origin + path);
      expectWholeRun(result);
      const [first, second] = result.events("usage").map(({ usage }) => usage);
      expect(second.cached).toBeGreaterThanOrEqual(first.input);
    });

    test("a wrong key is an error that names the input", async () => {
      const { outputs, events } = await run(model, origin + path, { key: `wrong-${KEY}` });
      expect(outputs).toMatchObject({ conclusion: "error", summary: expect.stringContaining('"api_key"') });
      expect(events("retry")).toEqual([]);
    });

    test("a task that cannot fit is an error that says so", async () => {
      const { outputs } = await run(model, origin + path, { task: "word ".repeat(3000) });
      expect(outputs).toMatchObject({ conclusion: "error", summary: expect.stringContaining("does not fit") });
    });
  });
});

describe.skipIf(lacks("data", "ollama"))("against Ollama", () => {
  // Ollama's form of the chat template that the model's file holds.
  const TEMPLATE = `{{ range .Tools }}{{ . }}{{ end }}{{ $role := "" }}{{ range .Messages }}{{ $role = .Role }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
{{ if eq $role "tool" }}<|fin|>{{ end }}`;
  let origin;
  beforeAll(async () => {
    const home = tempDir();
    const env = (port) => ({ HOME: home, OLLAMA_MODELS: home, OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_NO_CLOUD: "1" });
    const server = await startServer(
      (port, options) => execa("ollama", ["serve"], { ...options, env: env(port) }),
      "/",
    );
    origin = server.origin;
    const weights = await tinyModel();
    for (const window of [4096, 32_768]) {
      const parameters = ["temperature 0", "num_thread 1", `num_ctx ${window}`].map((line) => `PARAMETER ${line}`);
      writeFileSync(
        join(home, "Modelfile"),
        [`FROM ${weights}`, ...parameters, `TEMPLATE """${TEMPLATE}"""`].join("\n"),
      );
      await execa("ollama", ["create", `tiny:${window}`], { cwd: home, env: env(new URL(origin).port) });
    }
    return server.stop;
  });

  test("a run calls a tool and answers", async () => {
    expectWholeRun(await run("ollama/tiny:32768", origin));
  });

  test("a model that was never pulled is an error that names the input", async () => {
    const { outputs } = await run("ollama/absent", origin);
    expect(outputs).toMatchObject({ conclusion: "error", summary: expect.stringContaining('Check "model"') });
  });

  test("a prompt that it silently cuts is noticed, and the setting is named", async () => {
    const { outputs, events } = await run("ollama/tiny:4096", origin, { task: "word ".repeat(1200) });
    expect(outputs.summary).toContain("OLLAMA_CONTEXT_LENGTH");
    expect(events("tool_call")).toEqual([]);
  });
});
