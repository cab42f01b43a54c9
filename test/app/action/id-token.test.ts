import { expect, onTestFinished, test, vi } from "vitest";
import { requestIdToken } from "../../../src/app/action/id-token.ts";
import { serve } from "../../models/client.ts";

test("the job's OIDC token is asked for through the runner's proxy", async () => {
  const proxy = await serve((response, request) => response.end(JSON.stringify({ value: request.url })));
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  vi.stubEnv("http_proxy", proxy.url);
  vi.stubEnv("ACTIONS_ID_TOKEN_REQUEST_URL", "http://runner.invalid/token?api-version=2.0");
  vi.stubEnv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "dummy");
  expect(await requestIdToken("models")).toBe("http://runner.invalid/token?api-version=2.0&audience=models");
});
