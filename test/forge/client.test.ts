import { expect, onTestFinished, test, vi } from "vitest";
import { connectForge } from "../../src/forge/connect.ts";
import { readContext } from "../../src/forge/context.ts";
import { serve } from "../models/client.ts";
import { contextOf, forge } from "../intake/forge.ts";

const SECONDARY = { status: 403, message: "You have exceeded a secondary rate limit." };

async function connected(options) {
  const github = await forge();
  github.addIssue();
  const stop = new AbortController();
  const context = contextOf(github.env(github.events.scheduled()));
  const client = connectForge({ context, token: github.token, signal: stop.signal, ...options });
  const read = () => client.issue(1);
  const create = () => client.createComment(1, "Hello");
  return { github, stop, read, create };
}

test.each([
  ["a secondary rate limit as 403", { ...SECONDARY, headers: { "retry-after": "1" } }],
  [
    "a burst as 422",
    { status: 422, message: "Validation Failed: was submitted too quickly", headers: { "retry-after": "1" } },
  ],
  ["a bare 429", { status: 429, message: "Too Many Requests", headers: { "retry-after": "1" } }],
])("%s is waited out, and a create is then made once", async (_, refusal) => {
  const { github, create } = await connected();
  github.fail("/comments", refusal);
  await create();
  expect(github.calls.map(({ status }) => status)).toEqual([refusal.status, 201]);
  expect(github.calls[1].at - github.calls[0].at).toBeGreaterThanOrEqual(990);
  expect(github.comments).toHaveLength(1);
});

test("a read is repeated after a 502, and a create is not", async () => {
  const { github, read, create } = await connected();
  github.fail("/comments", { after: true });
  await expect(create()).rejects.toMatchObject({ status: 502 });
  expect(github.comments).toHaveLength(1);
  github.fail("/issues/{issue_number}");
  expect((await read()).number).toBe(1);
});

test("a limit that outlasts the deadline fails at once", async () => {
  const { github, read } = await connected({ deadline: Date.now() + 60_000 });
  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.floor(Date.now() / 1000) + 3000) };
  github.fail("/issues/{issue_number}", { status: 403, message: "API rate limit exceeded", headers });
  await expect(read()).rejects.toThrow("API rate limit exceeded");
});

test.each([
  ["a wait", { ...SECONDARY, headers: { "retry-after": "600" } }],
  ["a request that hangs", { hang: true }],
])("the signal ends %s", async (_, fault) => {
  const { github, stop, read } = await connected();
  github.fail("/issues/{issue_number}", fault);
  const pending = read();
  await expect.poll(() => github.calls.length).toBe(1);
  stop.abort(new Error("Cancelled"));
  await expect(pending).rejects.toThrow("Cancelled");
});

test("requests follow the runner's proxy, whose scheme may be left out", async () => {
  const proxy = await serve((response, request) =>
    response.setHeader("content-type", "application/json").end(JSON.stringify({ default_branch: request.url })),
  );
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["no_proxy", "NO_PROXY", "http_proxy"]) vi.stubEnv(name, "");
  vi.stubEnv("HTTP_PROXY", `localhost:${new URL(proxy.url).port}`);
  const context = readContext({ GITHUB_REPOSITORY: "acme/widgets", GITHUB_API_URL: "http://forge.invalid" });
  const client = connectForge({ context, token: "dummy", signal: new AbortController().signal });
  expect(await client.defaultBranch()).toBe("http://forge.invalid/repos/acme/widgets");
});

test("the context tells Gitea from GitHub, and names a missing variable", () => {
  const env = {
    GITHUB_REPOSITORY: "acme/widgets",
    GITHUB_SERVER_URL: "https://git.example.com/",
    GITHUB_RUN_ID: "900",
    GITHUB_RUN_NUMBER: "4",
  };
  const context = readContext({ ...env, GITHUB_API_URL: "https://git.example.com/api/v1" });
  expect(connectForge({ context, token: "dummy", signal: new AbortController().signal })).toMatchObject({
    context: { forge: "gitea" },
    runUrl: "https://git.example.com/acme/widgets/actions/runs/4",
  });
  expect(readContext({ ...env, GITHUB_API_URL: "https://git.example.com/api/v3" })).toMatchObject({
    forge: "github",
    graphqlUrl: "https://git.example.com/api/graphql",
  });
  expect(() => readContext({})).toThrow('GITHUB_REPOSITORY is ""');
});
