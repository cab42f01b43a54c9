import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { isListed, isPrivate } from "../../src/hosts.ts";
import { requestAllowed } from "../../src/sandbox/network/request.ts";
import { splice } from "../../src/sandbox/network/splice.ts";
import { lacks } from "../support/needs.ts";
import { makeRepo } from "../support/repo.ts";
import { openWork } from "./fixture.ts";

// No test asks a real name server.
vi.mock("node:dns/promises", () => ({
  async lookup(host) {
    if (host === "127.0.0.2") return [{ address: host, family: 4 }];
    if (/^(127\.0\.0\.1|localhost|inner\.example\.com)$/.test(host)) return [{ address: "127.0.0.1", family: 4 }];
    throw new Error(`getaddrinfo ENOTFOUND ${host}`);
  },
}));

beforeEach(() => {
  for (const name of ["http_proxy", "https_proxy", "no_proxy"])
    for (const key of [name, name.toUpperCase()]) vi.stubEnv(key, "");
});
afterEach(() => vi.unstubAllEnvs());

/** Answers with the request's line and body, and records what it saw. */
async function echoServer(address = "127.0.0.1") {
  const seen = [];
  const server = createServer(async (request, response) => {
    seen.push(request);
    response.end(`${request.method} ${request.url} ${Buffer.concat(await request.toArray())}`);
  });
  await once(server.listen(0, address), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, seen, port: server.address().port };
}

test.each([
  ["example.com", "EXAMPLE.com.", 443, true],
  ["example.com", "a.example.com", 443, false],
  ["*.example.com", "a.b.example.com", 80, true],
  ["*.example.com", "example.com", 80, false],
  ["*.example.com", "badexample.com", 80, false],
  ["example.com:8443", "example.com", 443, false],
  ["example.com:8443", "example.com", 8443, true],
  ["bücher.example", "xn--bcher-kva.example", 443, true],
  ["*", "10.0.0.1", 80, false],
  ["10.0.0.0/8", "10.2.3.4", 80, true],
  ["10.0.0.0/", "11.2.3.4", 80, false],
  ["[fd00::1]:80", "[fd00:0::1]", 80, true],
])("%s covers %s on port %i: %s", (entry, host, port, expected) => {
  expect(isListed([entry], host, port)).toBe(expected);
});

test("knows private addresses in every spelling", () => {
  const inner = [
    "127.0.0.2",
    "0.0.0.0",
    "10.1.1.1",
    "172.31.0.1",
    "169.254.1.1",
    "::1",
    "::",
    "::ffff:7f00:1",
    "fd00::1",
    "fe80::1",
  ];
  expect(inner.filter((address) => !isPrivate(address))).toEqual([]);
  expect(["192.0.2.1", "172.32.0.1", "2001:db8::1", "::ffff:192.0.2.1"].filter(isPrivate)).toEqual([]);
});

test("refuses a listed name that resolves to a private address, until that address is listed too", async () => {
  const { port, seen } = await echoServer();
  const url = new URL(`http://inner.example.com:${port}/a?b`);
  await expect(requestAllowed(["*.example.com"], url)).rejects.toMatchObject({
    reason: expect.stringContaining("private address 127.0.0.1"),
    mend: 'network: { allow: ["inner.example.com", "127.0.0.1"] }',
  });
  expect(seen).toEqual([]);
  const response = await requestAllowed(["*.example.com", "127.0.0.1"], url);
  expect(Buffer.concat(await response.toArray()).toString()).toBe("GET /a?b ");
  expect(seen[0].headers.host).toBe(url.host);
});

describe.skipIf(lacks("sandbox", "curl"))("in the sandbox", () => {
  const open = (allow, services = []) => openWork(makeRepo(), { network: { allow, services } });

  test.each([[[]], [["other.example.com"]]])(
    "with %j allowed, a refused host comes back with its policy line",
    async (allow) => {
      const { run } = await open(allow);
      const { refusedHosts } = await run(`curl -s http://a.example.com/; git ls-remote https://b.example.com/r.git
      node -e 'fetch("https://c.example.com")'`);
      const lines = ["a", "b", "c"].map((name) => `network: { allow: ["${name}.example.com"] }`);
      expect(refusedHosts.map(({ mend }) => mend)).toEqual(lines);
      const { output, ...next } = await run("env");
      expect(next.refusedHosts).toEqual([]);
      expect(output.text.includes("https_proxy=")).toBe(allow.length > 0);
    },
  );

  test("says so when a program goes past the proxy to an allowed host", async () => {
    const { run } = await open(["a.example.com"]);
    expect(await run("curl --noproxy '*' a.example.com")).toMatchObject({
      refusedHosts: [],
      note: expect.stringContaining("HTTPS_PROXY"),
    });
  });

  test("an allowed host is reached by plain requests and by tunnels", async () => {
    const { port } = await echoServer();
    const { sh } = await open(["inner.example.com", `127.0.0.1:${port}`]);
    const url = `http://inner.example.com:${port}/x`;
    expect(await sh(`curl -s -d body ${url}`)).toBe("POST /x body");
    expect(await sh(`head -c 3000000 /dev/zero | curl -s --proxytunnel -T - ${url} | wc -c`)).toBe("3000007");
  });

  test.skipIf(lacks("npm", "pip"))("npm, pip and git use the proxy unprompted", async () => {
    const { port, seen } = await echoServer("127.0.0.2");
    const { run } = await open(["127.0.0.2"]);
    const url = `http://127.0.0.2:${port}`;
    await run(`npm view one --registry ${url} & git ls-remote ${url}/three &
      pip download two --index-url ${url} --trusted-host 127.0.0.2; wait`);
    expect(new Set(seen.map((request) => request.url.split("/")[1]))).toEqual(new Set(["one", "two", "three"]));
  });

  test("goes through the runner's own proxy, whose password commands never see", async () => {
    const [target, upstream] = [await echoServer(), await echoServer()];
    upstream.server.on("connect", (request, client) => {
      upstream.seen.push(request);
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      splice(client, connect(target.port, "127.0.0.1"));
    });
    for (const name of ["http_proxy", "HTTPS_PROXY"])
      vi.stubEnv(name, `http://runner:p%40ss@127.0.0.1:${upstream.port}`);
    vi.stubEnv("no_proxy", "inner.example.com");
    const { sh } = await open(["*.example.com", `127.0.0.1:${target.port}`]);
    expect(await sh("curl -s http://far.example.com/a; curl -s --proxytunnel http://far.example.com/b")).toBe(
      "GET http://far.example.com/a GET /b",
    );
    expect(await sh(`curl -s http://inner.example.com:${target.port}/c`)).toBe("GET /c");
    const login = `Basic ${btoa("runner:p@ss")}`;
    expect(upstream.seen.map(({ headers }) => headers["proxy-authorization"])).toEqual([login, login]);
    expect(await sh("env")).not.toContain("p%40ss");
  });

  test("reaches the job's listed ports on localhost, and no others", async () => {
    const [listed, other] = [await echoServer(), await echoServer()];
    const { sh, run } = await open(["other.example.com"], [listed.port]);
    expect(await sh(`curl -s localhost:${listed.port}/db`)).toBe("GET /db");
    expect((await run(`curl -s localhost:${other.port}`)).exitCode).toBe(7);
    expect(await sh(`curl -s --noproxy '' 127.0.0.1:${other.port}`)).toContain("Refused");
    expect(other.seen).toEqual([]);
  });

  test("package managers do not retry where there is no network", async () => {
    const retries = async (allow) => (await open(allow)).sh("echo ${npm_config_fetch_retries-usual}");
    expect([await retries([]), await retries(["example.com"])]).toEqual(["0", "usual"]);
  });
});
