import { expect, test } from "vitest";
import { createFetch, proxyFor } from "../src/proxy.ts";
import { serve } from "./models/client.ts";

test.each([
  ["http://example.com", { HTTP_PROXY: "localhost:3128" }, "http://localhost:3128/"],
  ["https://example.com", { HTTP_PROXY: "localhost:3128" }, undefined],
  ["https://example.com", { https_proxy: "http://a:1", HTTPS_PROXY: "http://b:1" }, "http://a:1/"],
  ["https://api.example.com", { https_proxy: "a:1", NO_PROXY: "other.test, .Example.com" }, undefined],
  ["https://notexample.com", { https_proxy: "a:1", no_proxy: "example.com" }, "http://a:1/"],
  ["https://example.com", { https_proxy: "a:1", no_proxy: "example.com:8443" }, "http://a:1/"],
  ["https://10.1.2.3", { https_proxy: "a:1", no_proxy: "10.0.0.0/8" }, undefined],
  ["https://10.1.2.3", { https_proxy: "a:1", no_proxy: "*" }, undefined],
  ["http://localhost:8080", { http_proxy: "a:1" }, undefined],
  ["http://[::1]:8080", { http_proxy: "a:1" }, undefined],
])("%s with %j goes through %s", (url, env, proxy) => {
  expect(proxyFor(new URL(url), env)?.href).toBe(proxy);
});

test("each step of a redirect takes its own route", async () => {
  const proxy = await serve((response, { url }) => response.end(`proxied ${url}`));
  const direct = await serve((response) => response.writeHead(302, { location: "http://example.invalid/b" }).end());
  const response = await createFetch({ http_proxy: proxy.url })(direct.url);
  expect(await response.text()).toBe("proxied http://example.invalid/b");
});
