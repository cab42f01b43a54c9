import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { connectGitHub } from "../../src/forge/client.ts";
import { readContext } from "../../src/forge/context.ts";
import { ROOT } from "../support/needs.ts";
import { forge } from "../intake/forge.ts";

const SECONDARY = { status: 403, message: "You have exceeded a secondary rate limit." };

async function connected(options) {
  const github = await forge();
  github.addIssue();
  const stop = new AbortController();
  const { octokit, repo } = connectGitHub(readContext(github.env(github.events.scheduled())), github.token, {
    signal: stop.signal,
    ...options,
  });
  const read = () => octokit.rest.issues.get({ ...repo, issue_number: 1 });
  const create = () => octokit.rest.issues.createComment({ ...repo, issue_number: 1, body: "Hello" });
  return { github, stop, read, create };
}

test.each([
  ["a secondary rate limit as 403", { ...SECONDARY, headers: { "retry-after": "1" } }],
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
  expect((await read()).status).toBe(200);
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

test("requests follow the runner's proxy", async () => {
  const github = await forge();
  const tunnels = [];
  const proxy = createServer().on("connect", (request, socket) => {
    tunnels.push(request.url);
    const upstream = connect(new URL(github.url).port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket
      .on("error", () => {})
      .pipe(upstream)
      .pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());

  const script = `
    import { connectGitHub } from "./src/forge/client.ts";
    import { readContext } from "./src/forge/context.ts";
    const { octokit, repo } = connectGitHub(readContext(process.env), process.env.TOKEN, { signal: new AbortController().signal });
    console.log((await octokit.rest.repos.get(repo)).data.name);
    process.exit();`;
  const env = github.env(github.events.scheduled(), {
    GITHUB_API_URL: "http://forge.invalid",
    http_proxy: `http://127.0.0.1:${proxy.address().port}`,
    TOKEN: github.token,
  });
  const { stdout } = await execa(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], {
    cwd: ROOT,
    env,
    extendEnv: false,
  });
  expect([stdout, tunnels]).toEqual(["widgets", ["forge.invalid:80"]]);
});

test("the context tells Gitea from GitHub, and names a missing variable", () => {
  const env = {
    GITHUB_REPOSITORY: "acme/widgets",
    GITHUB_SERVER_URL: "https://git.example.com/",
    GITHUB_RUN_ID: "900",
    GITHUB_RUN_NUMBER: "4",
  };
  expect(readContext({ ...env, GITHUB_API_URL: "https://git.example.com/api/v1" })).toMatchObject({
    forge: "gitea",
    graphqlUrl: undefined,
    runUrl: "https://git.example.com/acme/widgets/actions/runs/4",
  });
  expect(readContext({ ...env, GITHUB_API_URL: "https://git.example.com/api/v3" })).toMatchObject({
    forge: "github",
    graphqlUrl: "https://git.example.com/api/graphql",
  });
  expect(() => readContext({})).toThrow('GITHUB_REPOSITORY is ""');
});
