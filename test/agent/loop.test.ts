import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { answer, bash, call, failure, read, together, write } from "../support/model-server.ts";
import { runTask, startSession } from "../support/session.ts";

const done = answer("Fix the notes\n\nThey were wrong.");

test("runs several calls of a reply in order, and feeds a failure back", async () => {
  const calls = together(write("a.txt", "first"), bash("cat a.txt; exit 3"), read("absent.txt"), call("juggle"));
  const { outcome, requests } = await runTask([calls, done]);
  const results = requests[1].messages.filter(({ role }) => role === "tool").map(({ text }) => text);
  expect(results).toEqual([
    expect.any(String),
    expect.stringMatching(/first[^]*3|3[^]*first/),
    expect.stringContaining("absent.txt"),
    expect.stringContaining("juggle"),
  ]);
  expect(outcome).toMatchObject({ conclusion: "unverified", title: "Fix the notes", summary: "They were wrong." });
});

test("the first request holds the task, the instructions, the files and the checks", async () => {
  const files = { "AGENTS.md": "Use tabs everywhere.", "src/odd\nname.js": "" };
  const { requests } = await runTask([answer("Nothing to do.")], { files, policy: { checks: ["make proof"] } });
  expect(requests[0].messages).toEqual([{ role: "user", text: "Fix the notes." }]);
  for (const part of ["Use tabs everywhere.", "notes.txt", "make proof", '"src/odd\\nname.js"'])
    expect(requests[0].system).toContain(part);
});

test("a call that is not valid JSON never runs and stays out of the history", async () => {
  const { outcome, requests } = await runTask([call("bash", '{"command": "touch ran; touch mor'), answer("Gave up.")]);
  expect(outcome.conclusion).toBe("no_change");
  expect(requests[1].last).toContain("did not run");
  expect(requests[1].raw).not.toContain("touch ran");
});

test("gives up on a model that only ever sends broken calls", async () => {
  const { outcome, requests } = await runTask(() => call("bash", "{"));
  expect(requests).toHaveLength(5);
  expect(outcome.reason).toContain("unusable replies");
});

test("an empty reply is questioned once", async () => {
  const { outcome, requests } = await runTask([answer(""), answer("")]);
  expect(requests[1].last).toContain("empty");
  expect(outcome.conclusion).toBe("no_change");
});

test("warns a model that repeats itself", async () => {
  const { requests } = await runTask([bash("echo same"), bash("echo same"), bash("echo same"), done]);
  expect(requests.map(({ last }) => last.includes("Try another way"))).toEqual([false, false, false, true]);
});

test("warns as the step limit nears, then stops there with the work kept", async () => {
  const script = (_, index) => write(`file-${index}.txt`, "text");
  const { outcome, requests } = await runTask(script, { policy: { limits: { steps: 6 } } });
  expect(requests).toHaveLength(6);
  expect(requests[4].last).toContain("2 steps left");
  expect(outcome).toMatchObject({ conclusion: "partial", stop: { kind: "limit", limit: "steps" } });
  expect(outcome.reason).toContain("limits.steps");
  expect(outcome.change.files).toHaveLength(6);
});

test.each([
  ["a command", bash("sleep 600")],
  ["a stalled stream", { text: "Let me think about that", stall: true }],
])("the deadline ends %s, and the edit before it is kept", async (_, step) => {
  const { outcome, show } = await runTask([write("notes.txt", "two"), step], { timeout: "8s" });
  expect(outcome).toMatchObject({ conclusion: "partial", stop: { kind: "limit", limit: "timeout" } });
  expect(await show(outcome, "notes.txt")).toBe("two");
});

test("a conversation goes on after a cancel in the middle of its calls", async () => {
  const cancel = new AbortController();
  const onEvent = (event) => event.type === "tool_call" && cancel.abort();
  const script = [together(bash("sleep 600"), write("late.txt", "")), answer("Still here.")];
  const { session } = await startSession(script, { setup: () => ({ onEvent }) });
  const first = await session.perform({ text: "Wait." }, { signal: cancel.signal });
  expect(first).toMatchObject({ conclusion: "partial", stop: { kind: "cancelled" }, change: undefined });
  expect(await session.perform({ text: "Go on." })).toMatchObject({ conclusion: "no_change", title: "Still here." });
});

test("a wrong key is an error that names the input, and is not retried", async () => {
  const { outcome, requests } = await runTask([done], { server: { key: "another" } });
  expect(outcome.conclusion).toBe("error");
  expect(outcome.reason).toMatch(/api.key/);
  expect(requests).toHaveLength(1);
});

test("after an outage the next model takes over with the task and the diff, and both are counted", async () => {
  const script = [write("notes.txt", "two\n"), failure(404, "The model `small` does not exist"), done];
  const { outcome, requests } = await runTask(script, { model: "compatible/small\ncompatible/large" });
  expect(requests[2].body.model).toBe("large");
  expect(requests[2].messages).toHaveLength(1);
  expect(requests[2].last).toMatch(/^Fix the notes\.[^]*-one\n\+two/);
  expect(outcome.conclusion).toBe("unverified");
  expect(outcome.spend.models.map(({ id, requests }) => [id, requests])).toEqual([
    ["compatible/small", 1],
    ["compatible/large", 1],
  ]);
});

test("subagents work on copies, report back, and spend from the same ledger", async () => {
  const script = ({ system, messages }) => {
    const helping = system.includes("throwaway");
    if (messages.length > 1) return helping ? answer(`Report on ${messages[0].text}: ${messages.at(-1).text}`) : done;
    if (helping) return bash("cat notes.txt; echo spoiled > notes.txt");
    return together(
      write("notes.txt", "two"),
      call("subagent", { prompt: "left" }),
      call("subagent", { prompt: "right" }),
    );
  };
  const { outcome, requests, show } = await runTask(script);
  expect(requests.at(-1).last).toMatch(/Report on left: two[^]*Report on right: two/);
  expect(await show(outcome, "notes.txt")).toBe("two");
  expect(outcome.spend).toMatchObject({ steps: 6, input: requests.reduce((sum, { usage }) => sum + usage.input, 0) });
});

test("a stop reaches a subagent that is still waiting for an MCP server", async () => {
  const cancel = new AbortController();
  let hangs = false;
  const server = createServer((_, response) => (hangs ? cancel.abort() : response.writeHead(500).end()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const policy = { mcp: { slow: { url: `http://127.0.0.1:${server.address().port}/`, timeout: "1h" } } };
  const delegate = () => ((hangs = true), call("subagent", { prompt: "Look around." }));
  const { outcome } = await runTask([delegate], { policy, timing: { signal: cancel.signal } });
  expect(outcome.stop).toEqual({ kind: "cancelled" });
});
