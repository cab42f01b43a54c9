import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { getIDToken } from "@actions/core";
import { expect, onTestFinished, test, vi } from "vitest";
import { normaliseProxyVariables } from "../../../src/proxy.ts";
import { serve } from "../../models/client.ts";

test("the job's OIDC token is asked for through the runner's proxy, whose scheme may be left out", async () => {
  const runner = await serve((response, { url, headers }) =>
    response.end(JSON.stringify({ value: `http://${headers.host}${url}` })),
  );
  const proxy = createServer().on("connect", (_, socket) => {
    const upstream = connect(new URL(runner.url).port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket
      .on("error", () => {})
      .pipe(upstream)
      .pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void (vi.unstubAllEnvs(), proxy.close()));
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  vi.stubEnv("http_proxy", `localhost:${proxy.address().port}`);
  vi.stubEnv("ACTIONS_ID_TOKEN_REQUEST_URL", "http://runner.invalid/token?api-version=2.0");
  vi.stubEnv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "dummy");

  normaliseProxyVariables(process.env);
  expect(await getIDToken("models")).toBe("http://runner.invalid:80/token?api-version=2.0&audience=models");
});
