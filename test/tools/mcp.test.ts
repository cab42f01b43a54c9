import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { lacks } from "../support/needs.ts";
import { openToolbox } from "./support.ts";

const TOKEN = ["dummy", "tracker", "token"].join("-");

/** The smallest server that misbehaves on request. The official ones are in test/e2e. */
function respond({ id, method, params }) {
  const reply = (result) => ({ jsonrpc: "2.0", id, result });
  const say = (text) => reply({ content: [{ type: "text", text }] });
  if (method === "initialize") {
    return reply({
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "t", version: "1" },
    });
  }
  if (method === "tools/list") {
    const inputSchema = { type: "object", properties: { count: { type: "number" } } };
    const either = { name: "either", inputSchema: { ...inputSchema, anyOf: [{ required: ["count"] }] } };
    const plain = ["echo", "token", "hang", "crash", "issues.delete"].map((name) => ({ name, inputSchema }));
    return reply({ tools: [either, ...plain] });
  }
  if (method !== "tools/call" || params.name === "hang") return undefined;
  if (params.name === "crash") process.exit(1);
  return say(params.name === "token" ? `${process.env.TRACKER_TOKEN?.length}` : JSON.stringify(params.arguments));
}

const FILES = {
  "server.cjs": `console.log("starting up");
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const reply = (${respond})(JSON.parse(line));
  if (reply) console.log(JSON.stringify(reply));
});`,
};
const command = ["node", "server.cjs"];

test("calls a server's tools under the policy's rules, however a name is spelled", async () => {
  const policy = {
    mcp: { tracker: { command } },
    tools: { "mcp__tracker__issues.*": "deny", mcp__tracker__hang: "ask" },
  };
  const { names, text, call } = await openToolbox(FILES, { policy });
  expect(names.every((name) => /^[\w-]{1,64}$/.test(name))).toBe(true);
  expect(await text("mcp__tracker__echo", { count: "2", other: "3" })).toBe('{"count":2,"other":"3"}');
  expect(await call("mcp__tracker__hang", {})).toMatchObject({ refused: true });
  expect(await call(names.at(-1), {})).toMatchObject({ refused: true });
  expect(await text("mcp__tracker__ech", {})).toContain("There is no tool");
});

test("offers a schema that providers would refuse inside a plain object", async () => {
  const { toolbox, text } = await openToolbox(FILES, { policy: { mcp: { tracker: { command } } } });
  const { parameters } = toolbox.definitions.find(({ name }) => name === "mcp__tracker__either");
  expect(Object.keys(parameters)).toEqual(["type", "properties", "required"]);
  expect(parameters.properties.input.anyOf).toHaveLength(1);
  expect(await text("mcp__tracker__either", { input: { count: "2" } })).toBe('{"count":2}');
});

test("gives up on a call at the timeout, and starts a dead server again", async () => {
  const { text } = await openToolbox(FILES, { policy: { mcp: { tracker: { command, timeout: "3s" } } } });
  expect(await text("mcp__tracker__hang", {})).toMatch(/tracker failed: .*timed out/i);
  expect(await text("mcp__tracker__crash", {})).toContain("tracker failed");
  expect(await text("mcp__tracker__echo", {})).toBe("{}");
});

test("reports servers that are down, and goes on without them", async () => {
  const mcp = {
    broken: { command: ["node", "-e", "throw new Error('no licence')"] },
    absent: { command: ["no-such-server"] },
    silent: { command: ["sleep", "100"], timeout: "1s" },
    unset: { command, env: ["TRACKER_TOKEN"] },
  };
  const { names, events } = await openToolbox(FILES, { policy: { mcp } });
  expect(names.filter((name) => name.startsWith("mcp"))).toEqual([]);
  expect(events.map(({ text }) => text).sort()).toEqual([
    expect.stringMatching(/absent .*no-such-server/),
    expect.stringMatching(/broken .*exited with code 1: Error: no licence/),
    expect.stringMatching(/silent .*(?:timed out|did not answer)/i),
    expect.stringMatching(/unset .*TRACKER_TOKEN is not set/),
  ]);
});

test.skipIf(lacks("sandbox"))("gives a secret to its server and to no command", async () => {
  const policy = { mcp: { tracker: { command, env: ["TRACKER_TOKEN"] } } };
  const { text, secrets } = await openToolbox(FILES, { policy, env: { TRACKER_TOKEN: TOKEN } });
  expect(await text("mcp__tracker__token", {})).toBe(String(TOKEN.length));
  expect(
    await text("bash", { command: "cat /proc/*/environ /proc/*/cmdline 2>/dev/null | grep -ac 'tracker[-]token'" }),
  ).toMatch(/^0\n/);
  expect(secrets).toContain(TOKEN);
});

test("sends headers with their secrets over HTTP, and reports a refused sign-in", async () => {
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end("Sign in");
    if (request.method !== "POST") return response.writeHead(405).end();
    const reply = respond(await json(request));
    response.writeHead(reply ? 200 : 202, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/mcp`;
  const mcp = { docs: { url, headers: { Authorization: "Bearer ${TRACKER_TOKEN}" } }, anonymous: { url } };

  const { text, secrets, events } = await openToolbox({}, { policy: { mcp }, env: { TRACKER_TOKEN: TOKEN } });
  expect(await text("mcp__docs__echo", { count: 1 })).toBe('{"count":1}');
  expect(secrets).toEqual([TOKEN]);
  expect(events).toEqual([{ type: "notice", text: expect.stringMatching(/anonymous .*401/) }]);
});
