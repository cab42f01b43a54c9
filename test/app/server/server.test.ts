import { readFileSync, readdirSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import Ajv from "ajv/dist/2020.js";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { createRoutes } from "../../../src/app/server/serve.ts";
import { answer, bash, write } from "../../support/model-server.ts";
import { ROOT, lacks } from "../../support/needs.ts";
import { writeFiles } from "../../support/repo.ts";
import { GITHUB_TOKEN, TOKEN, eventually, startServer, workplace } from "../conversation/running.ts";

const openapi = parse(readFileSync(join(ROOT, "docs/openapi.yaml"), "utf8"));
const ajv = new Ajv({ strict: false, validateFormats: false });

function expectShape(schema, value) {
  const validate = ajv.compile({ ...schema, components: openapi.components });
  expect(validate(value), JSON.stringify([value, validate.errors])).toBe(true);
}

/** Gives the body, once the status and the body's shape are found in the OpenAPI file. */
async function documented(method, response) {
  const { pathname } = new URL(response.url);
  const path = Object.keys(openapi.paths).find((one) =>
    new RegExp(`^${one.replace(/{\w+}/g, "[^/]+")}$`).test(pathname),
  );
  const entry = openapi.paths[path][method.toLowerCase()].responses[response.status];
  expect(entry, `${method} ${path} ${response.status}`).toBeDefined();
  const { content } = entry.$ref ? openapi.components.responses[entry.$ref.split("/").at(-1)] : entry;
  if (!content?.["application/json"]) return response.text();
  const body = await response.json();
  expectShape(content["application/json"].schema, body);
  return body;
}

test("the OpenAPI file lists exactly the routes", () => {
  const served = createRoutes({}, TOKEN).routes.filter(({ method }) => method !== "ALL");
  const listed = Object.entries(openapi.paths).flatMap(([path, item]) =>
    Object.keys(item)
      .filter((key) => key !== "parameters")
      .map((method) => `${method.toUpperCase()} ${path.replace(/{(\w+)}/g, ":$1")}`),
  );
  expect(served.map(({ method, path }) => `${method} ${path}`).sort()).toEqual(listed.sort());
});

test("a whole task: an approval, a message that waits its turn, the diff, a replay and a deletion", async () => {
  const script = [
    bash("touch made.txt"),
    write("notes.txt", "two\n"),
    answer("Fix"),
    answer(`It is ${GITHUB_TOKEN} ok`),
  ];
  const place = await workplace(script, {
    policy: { commands: { ask: ["touch"] }, checks: ["grep -q two notes.txt"] },
  });
  const server = await startServer(place);
  const ask = async (method, path, body) => documented(method, await server.call(method, path, body));
  const { id } = await ask("POST", "/sessions");
  const stream = await server.follow(id);
  expect(await ask("POST", `/sessions/${id}/messages`, { text: "Fix the notes" })).toEqual({ turn: 1 });
  const request = await stream.until("permission_request");
  expect(await ask("POST", `/sessions/${id}/messages`, { text: "And then?" })).toEqual({ turn: 2 });
  expect(await ask("GET", `/sessions/${id}`)).toMatchObject({
    busy: true,
    waiting: 1,
    permission: { id: request.id, question: { subject: "touch made.txt" } },
  });
  await ask("POST", `/sessions/${id}/permissions/${request.id}`, { answer: "allow" });
  expect((await server.call("POST", `/sessions/${id}/permissions/${request.id}`, { answer: "deny" })).status).toBe(404);

  expect(await stream.until("turn_end")).toMatchObject({ turn: 1, conclusion: "verified", spend: { requests: 3 } });
  expect(await stream.until("turn_end", 2)).toMatchObject({ turn: 2, spend: { requests: 1 } });
  expect(place.requests[3].last).toBe("And then?");
  expect(stream.events.flatMap((event) => event.delta ?? []).join("")).toBe("FixIt is [redacted] ok");
  for (const event of stream.events) expectShape(openapi.components.schemas.Event, event);
  expect(await ask("GET", `/sessions/${id}/diff`)).toMatch(/made\.txt[^]*-one\n\+two\n$/);
  if (!lacks("sandbox")) expect(place.read("notes.txt")).toBe("one\n");

  const replay = await server.follow(id, "7");
  await replay.until("turn_end", 2);
  expect(replay.events).toEqual(stream.events.slice(7));
  expect(await ask("GET", "/sessions")).toMatchObject([{ id, title: "Fix the notes", turns: 2 }]);
  expect(await ask("POST", `/sessions/${id}/cancel`)).toEqual({ cancelled: false, dropped: 0 });
  await ask("DELETE", `/sessions/${id}`);
  await stream.ended;
  expect(await place.sessions()).toEqual([]);
  expect((await server.stop()).exitCode).toBe(0);
  expect(readdirSync(place.env.TMPDIR)).toEqual([]);
});

test("bad requests get a 4xx that says what is wrong, and a cancel empties the queue", async () => {
  const server = await startServer(await workplace(() => ({ stall: true })));
  const id = await server.begin();
  const messages = `/sessions/${id}/messages`;
  const cases = [
    [401, /Bearer/, "POST", "/sessions", undefined, { authorization: "" }],
    [401, /Bearer/, "GET", `/sessions/${id}/events`, undefined, { authorization: `Bearer ${TOKEN}x` }],
    [400, /not JSON/, "POST", "/sessions", "{"],
    [400, /not JSON/, "POST", messages, "{"],
    [400, /no object/, "POST", messages, ""],
    [400, /no object/, "POST", messages, "null"],
    [400, /"text"/, "POST", messages, { text: 1 }],
    [400, /empty/, "POST", messages, { text: " " }],
    [413, /200,000/, "POST", messages, { text: "x".repeat(200_001) }],
    [413, /1048576 bytes/, "POST", messages, { text: "x".repeat(2 ** 20) }],
    [404, /no conversation/, "POST", "/sessions/0123456789ab/messages", { text: "x" }],
    [404, /no conversation/, "GET", "/sessions/..%2F..%2Fx/diff"],
    [404, /no such conversation/, "DELETE", "/sessions/0123456789ab"],
    [400, /"answer"/, "POST", `/sessions/${id}/permissions/x`, { answer: "yes" }],
    [400, /Last-Event-ID/, "GET", `/sessions/${id}/events`, undefined, { "last-event-id": "x" }],
    [400, /Last-Event-ID/, "GET", `/sessions/${id}/events`, undefined, { "last-event-id": "99" }],
  ];
  for (const [status, error, method, ...rest] of cases) {
    const response = await server.call(method, ...rest);
    expect([response.status, (await documented(method, response)).error]).toEqual([
      status,
      expect.stringMatching(error),
    ]);
  }
  expect((await server.call("GET", "/nothing")).status).toBe(404);

  const statuses = [];
  for (let count = 0; count < 22; count++) statuses.push((await server.say(id, "Wait")).status);
  expect(statuses).toEqual([...Array(21).fill(202), 429]);
  expect(await (await server.call("POST", `/sessions/${id}/cancel`)).json()).toEqual({ cancelled: true, dropped: 20 });
  expect(await (await server.follow(id)).until("turn_end")).toMatchObject({ turn: 1, conclusion: "partial" });
});

test("a client that stops reading holds nobody up, and one that vanishes frees its place", async () => {
  const server = await startServer(await workplace(() => answer("word ".repeat(6000))));
  const id = await server.begin();
  const stuck = connect(Number(new URL(server.url).port), "127.0.0.1")
    .pause()
    .on("error", () => {});
  onTestFinished(() => stuck.destroy());
  stuck.write(`GET /sessions/${id}/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${TOKEN}\r\n\r\n`);
  const stream = await server.follow(id);
  for (let count = 0; count < 4; count++) await server.say(id, "word ".repeat(39_000));
  await stream.until("turn_end", 4);

  const others = await Promise.all(Array.from({ length: 14 }, () => server.follow(id, String(stream.events.at(-1).n))));
  expect((await server.call("GET", `/sessions/${id}/events`)).status).toBe(429);
  others[0].leave();
  await eventually(async () => expect((await server.call("HEAD", `/sessions/${id}/events`)).status).toBe(200));
  expect((await server.stop()).exitCode).toBe(0);
});

test.skipIf(lacks("sandbox"))("a kill -9 loses no finished step, even when the files have moved on", async () => {
  const lines = (first, last) => `${first}\n2\n3\n4\n5\n${last}\n`;
  const script = [write("notes.txt", lines("mine", 6)), write("new.txt", "new\n"), { stall: true }, answer("Done")];
  const place = await workplace(script, { files: { "notes.txt": lines(1, 6) } });
  const first = await startServer(place);
  const id = await first.begin();
  const before = await first.follow(id);
  await first.say(id, "Begin");
  await eventually(() => expect(place.requests).toHaveLength(3));
  await first.stop("SIGKILL");
  writeFiles(place.cwd, { "notes.txt": lines(1, "yours") });

  const second = await startServer(place);
  expect(await second.diff(id)).toMatch(/\+new\n[^]*-1\n\+mine\n 2\n 3\n 4\n$/);
  const after = await second.follow(id, String(before.events.at(-1).n));
  await second.say(id, "Go on");
  await after.until("turn_end");
  expect(after.events[0].text).toMatch(/middle of the last turn/);
  expect(place.requests[3].messages.slice(0, -1)).toEqual(place.requests[2].messages);
  expect((await after.until("usage")).total.requests).toBe(3);
  await second.stop();
  expect(readdirSync(place.env.TMPDIR)).toEqual([]);
});

test.skipIf(lacks("sandbox"))(
  "at the limit an idle conversation is put away, and comes back when asked for",
  async () => {
    const server = await startServer(await workplace([write("a.txt", "a\n"), answer("Add a")]), [
      "--max-sessions",
      "1",
    ]);
    const id = await server.begin();
    const stream = await server.follow(id);
    await server.say(id, "Add a");
    await stream.until("turn_end");
    expect((await server.call("POST", "/sessions")).status).toBe(429);
    stream.leave();
    await eventually(async () => expect((await server.call("POST", "/sessions")).status).toBe(201));
    expect(await server.diff(id)).toContain("+a\n");
    const again = await server.follow(id);
    await again.until("turn_end");
    expect(again.events).toEqual(stream.events);
  },
);

test("without a sandbox a second conversation is refused", async () => {
  const server = await startServer(await workplace([]), ["--sandbox", "off"]);
  await server.begin();
  const response = await server.call("POST", "/sessions");
  expect([response.status, (await response.json()).error]).toEqual([409, expect.stringMatching(/Without a sandbox/)]);
});

test("it does not start without a token", async () => {
  const { exitCode, stderr } = await (await workplace([])).command(["serve", "--port", "0"]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("ERRAND_SERVER_TOKEN")]);
});
