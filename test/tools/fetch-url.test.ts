import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { numbered, openToolbox } from "./support.ts";

const PAGE = `<!doctype html><html><head><title>T</title><script>track()</script></head><body><nav>Menu</nav>
<h1>Café API</h1><p>See <a href="../guide">the guide</a>.</p><pre><code class="language-js">if (a &lt; b) {
  go_on();
}</code></pre></body></html>`;

async function serve(respond) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.url);
    respond(request.url, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, seen };
}

const allowing = (...allow) => openToolbox({}, { policy: { network: { allow } } });

test("gives a page as Markdown, through redirects, compression and its character set", async () => {
  const site = await serve((path, response) => {
    if (path === "/old") return response.writeHead(301, { location: "/docs/api/" }).end();
    response.writeHead(200, { "content-type": "text/html; charset=ISO-8859-1", "content-encoding": "gzip" });
    response.end(gzipSync(Buffer.from(PAGE, "latin1")));
  });
  const { text } = await allowing(site.host);
  expect(await text("fetch_url", { url: `${site.url}/old` })).toBe(
    `[redirected to ${site.url}/docs/api/]\n# Café API\n\nSee [the guide](${site.url}/docs/guide).\n\n\`\`\`js\nif (a < b) {\n  go_on();\n}\n\`\`\``,
  );
});

test("refuses a host that is not allowed, also behind a redirect", async () => {
  const other = await serve((_path, response) => response.end("private"));
  const site = await serve((_path, response) => response.writeHead(302, { location: other.url }).end());
  const { call, events } = await allowing(site.host);
  for (const url of [other.url, site.url]) expect(await call("fetch_url", { url })).toMatchObject({ refused: true });
  expect(other.seen).toEqual([]);
  expect(events[1]).toMatchObject({
    type: "refusal",
    refusal: { kind: "host", mend: expect.stringContaining("127.0.0.1") },
  });
});

test("explains errors, loops, other schemes and oversized bodies, and saves a long page", async () => {
  const site = await serve((path, response) => {
    if (path === "/loop") return response.writeHead(302, { location: "/loop" }).end();
    if (path === "/long") return response.end(numbered(2000));
    if (path === "/huge") return response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("a".repeat(6e6)));
    response.writeHead(404).end("Gone");
  });
  const { text } = await allowing(site.host);
  const fetch = (path) => text("fetch_url", { url: site.url + path });
  expect(await fetch("/x")).toBe(`HTTP 404 from ${site.url}/x\nGone`);
  expect(await fetch("/loop")).toContain("redirects more than 5 times");
  expect(await fetch("/huge")).toContain("is over 5 MB");
  expect(await text("fetch_url", { url: "ftp://files.invalid/a" })).toContain("not an http or https URL");
  const [, path] = /characters are in (\S+)\]$/.exec(await fetch("/long"));
  expect(await text("read_file", { path, offset: 2000 })).toContain("value2000");
  await text("bash", { command: `rm ${path}` });
});

test("goes through the runner's proxy", async () => {
  const proxy = await serve((path, response) => response.end(`proxied ${path}`));
  for (const [name, value] of Object.entries({ http_proxy: proxy.url, no_proxy: "", NO_PROXY: "" }))
    vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { text } = await allowing("docs.invalid");
  expect(await text("fetch_url", { url: "http://docs.invalid/a" })).toBe("proxied http://docs.invalid/a");
});
