// How each agent is run on one task. Each gives the tree that it ends with, and what it says it used.
import { copyFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { execa } from "execa";
import { SetupError } from "../../src/errors.ts";
import { treeOf } from "../../src/git/trees.ts";
import { snapshotWorkingTree } from "../../src/git/working-tree.ts";
import { PROVIDERS } from "../../src/models/providers.ts";
import { readTranscript } from "../../src/run/transcript.ts";
import { DIST } from "../../test/support/needs.ts";
import { install, installedAt } from "../peers/install.ts";
import { inSandbox } from "./sandbox.ts";

/** The relay holds the real one. */
const KEY = "relayed-" + "0".repeat(16);
const PI_APIS = { chat: "openai-completions", responses: "openai-responses", messages: "anthropic-messages" };

export const RUNNERS = { errand: runErrand, pi: runPi };

async function runErrand({ task, repo, model, relay, limits, settings, transcript }) {
  const policy = join(repo.stateDir, "policy.yml");
  const bounds = { steps: limits.steps, timeout: `${limits.seconds}s` };
  writeFileSync(policy, JSON.stringify({ checks: [task.check], limits: bounds, models: { [model.id]: settings } }));
  const flags = ["--json", "--model", model.id, "--base-url", relay.url, "--policy-file", policy];
  const { stdout, stderr } = await execa(process.execPath, [join(DIST, "cli.js"), "run", ...flags, task.task], {
    cwd: repo.root,
    env: { ERRAND_API_KEY: KEY, ERRAND_IDLE_TIMEOUT: String(limits.seconds) },
    stdin: "ignore",
    reject: false,
  });
  const outputs = stdout ? JSON.parse(stdout) : { conclusion: "error", summary: stderr };
  // Every other task would fail in the same way.
  if (outputs.conclusion === "error") throw new SetupError(outputs.summary);
  copyFileSync(outputs.transcript_file, transcript);
  const { entries } = await readTranscript(transcript);
  const results = entries.filter(({ type }) => type === "tool_result");
  return {
    tree: (await snapshotWorkingTree(repo)).tree,
    conclusion: outputs.conclusion,
    toolCalls: results.length,
    toolErrors: results.filter(({ isError }) => isError).length,
    usages: entries.filter(({ type }) => type === "usage").map(({ usage, cost }) => ({ ...usage, cost })),
  };
}

/** pi has no sandbox of its own, so all of it runs in errand's. */
async function runPi({ task, repo, model, relay, limits, settings, transcript }) {
  if (Number.parseInt(process.versions.node) < 22) throw new SetupError("pi needs Node 22 or newer.");
  install("pi", 1, true);
  const folder = installedAt("pi");
  const name = model.id.slice(model.id.indexOf("/") + 1);
  const models = [{ id: name, contextWindow: settings.context ?? model.context, maxTokens: model.maxOutput }];
  const provider = { baseUrl: relay.url, api: PI_APIS[PROVIDERS[model.provider].api], apiKey: KEY, models };
  const reach = { expose: [folder, dirname(process.execPath)], services: [relay.port] };
  return inSandbox(repo, await treeOf(repo, repo.head), reach, async (workspace) => {
    const save = (file, value) => workspace.write(`/tmp/pi/${file}`, Buffer.from(JSON.stringify(value)));
    await save("models.json", { providers: { relay: provider } });
    // Its default reserve of 16,384 tokens would make it compact a small window at every step.
    const compaction = (models[0].contextWindow ?? Infinity) < 32_768 ? { enabled: false } : undefined;
    await save("settings.json", { httpIdleTimeoutMs: 0, compaction });
    const flags = ["--offline", "--no-session", "--mode", "json", "--model", `relay/${name}`, task.task];
    const pi = await workspace.serve([
      "env",
      "PI_CODING_AGENT_DIR=/tmp/pi",
      process.execPath,
      join(folder, "node_modules/.bin/pi"),
      ...flags,
    ]);
    pi.stdin.end();
    const timer = setTimeout(() => pi.kill(), limits.seconds * 1000);
    const [printed, { stderr }] = await Promise.all([text(pi.stdout), pi.exited]).finally(() => clearTimeout(timer));
    if (relay.requests === 0) throw new SetupError(`pi sent no request: ${stderr}`);

    const lines = printed
      .split("\n")
      .slice(0, -1)
      .filter((line) => /^\{"type":"(message|tool_execution)_end"/.test(line));
    writeFileSync(transcript, `${lines.join("\n")}\n`);
    const events = lines.map((line) => JSON.parse(line));
    const results = events.filter(({ type }) => type === "tool_execution_end");
    const usages = events.flatMap(({ message }) => (message?.role === "assistant" ? [message.usage] : []));
    return {
      tree: (await workspace.snapshot(new AbortController().signal)).tree,
      toolCalls: results.length,
      toolErrors: results.filter(({ isError }) => isError).length,
      usages: usages.map(({ input, cacheRead, cacheWrite, output }) => {
        const usage = { input: input + cacheRead + cacheWrite, cached: cacheRead, cacheWrite, output };
        return { ...usage, cost: model.price(usage) };
      }),
    };
  });
}
