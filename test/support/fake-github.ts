import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { createEvents } from "./fake-github/events.ts";
import { serveGit } from "./fake-github/git-http.ts";
import { completeReply, operationOf, requestProblems } from "./fake-github/openapi.ts";
import { Refusal, answerGraphql, restRoutes } from "./fake-github/routes.ts";
import { BOT, createState } from "./fake-github/state.ts";
import { git } from "./repo.ts";

export { BOT };

/**
 * A GitHub on loopback with one private repository, made of `files` or cloned from the folder `source`. It serves real
 * git, and holds every REST request and reply to GitHub's OpenAPI description: `close` rejects if one departed from it.
 * See fake-github/state.ts for what it holds, and fake-github/events.ts for `github.events`.
 *
 * It runs in this process, so whatever talks to it must be started asynchronously.
 */
export async function startFakeGitHub({
  files,
  source,
  owner = "acme",
  repo = "widgets",
  defaultBranch = "main",
  enterprise = false,
  validate = true,
} = {}) {
  const routes = [];
  const faults = [];
  const stored = new Map();
  const server = await listen(answer);
  // Logs and images come from another origin, as they do on GitHub.
  const storage = await listen((request) => {
    github.downloads.push(request);
    return stored.get(request.path) ?? [404, "Not Found"];
  });
  const url = server.url;
  const apiPath = enterprise ? "/api/v3" : "";
  const graphqlPath = enterprise ? "/api/graphql" : "/graphql";

  const github = Object.assign(createState({ url, owner, repo, files, source, defaultBranch }), {
    url,
    apiUrl: url + apiPath,
    owner,
    repo,
    /** For a personal token, set `token` to one that begins otherwise, and `login` to its owner. */
    token: ["ghs", "4242", "fakeJobToken.withDots-and_more0123456789abcdef"].join("_"),
    login: BOT,
    /** The job's `permissions`: "write", "read" or undefined. */
    rights: { contents: "write", issues: "write", "pull-requests": "write", actions: "read" },
    mayOpenPullRequests: true,
    /** REST and GraphQL: `{ route, method, path, params, query, body, headers, status, at }`. */
    calls: [],
    /** `{ route: "git fetch" | "git push", method, path, authorizations }`. */
    gitRequests: [],
    downloads: [],
    /** Departures from the OpenAPI description, and requests for routes that the fake lacks. */
    problems: [],

    /** The runner's variables for an event from `github.events`. */
    env({ name, payload }, overrides = {}) {
      const id = github.nextId();
      const file = join(github.root, `event-${id}.json`);
      writeFileSync(file, JSON.stringify(payload));
      const ref = payload.ref ?? `refs/heads/${defaultBranch}`;
      return {
        GITHUB_ACTIONS: "true",
        GITHUB_SERVER_URL: url,
        GITHUB_API_URL: github.apiUrl,
        GITHUB_GRAPHQL_URL: url + graphqlPath,
        GITHUB_REPOSITORY: `${owner}/${repo}`,
        GITHUB_EVENT_NAME: name,
        GITHUB_EVENT_PATH: file,
        GITHUB_ACTOR: payload.sender?.login ?? BOT,
        GITHUB_REF: payload.pull_request ? `refs/pull/${payload.pull_request.number}/merge` : ref,
        GITHUB_SHA: git(github.bare, "rev-parse", `${ref}^{commit}`),
        GITHUB_RUN_ID: String(id),
        GITHUB_RUN_ATTEMPT: "1",
        ...overrides,
      };
    },
    /**
     * Spoils the next `times` requests whose route matches: a string is part of a route, such as "POST /repos/{owner}/{repo}/pulls",
     * "POST /graphql" or "git push", and must end it. `after` does the work first; `hang` never answers; `before` only runs a function first.
     */
    fail(route, { status = 502, message = "Server Error", headers = {}, times = 1, ...how } = {}) {
      faults.push({ route, status, message, headers, times, ...how });
    },
    /** Adds or replaces a route. `handler(request)` gives `[status, body, headers?]`. Only routes that GitHub describes need the token and count as calls. */
    route(route, handler, right = null) {
      const [method, template] = route.split(" ");
      const pattern = template
        .replaceAll(".", "\\.")
        .replace(/\{(\w+)\}/g, (_, name) => `(?<${name}>${name === "ref" ? ".+" : "[^/]+"})`);
      routes.unshift({ route, method, pattern: new RegExp(`^(?:${apiPath})?${pattern}$`), handler, right });
    },
    /** Puts a file on the storage server, and gives its address. */
    store(path, content, type = "application/octet-stream") {
      stored.set(`/${path}`, [200, content, { "content-type": type }]);
      return `${storage.url}/${path}`;
    },
    async close() {
      await Promise.all([server.close(), storage.close()]);
      if (github.problems.length > 0) throw new Error(`The fake GitHub objects:\n${github.problems.join("\n")}`);
    },
  });
  github.events = createEvents(github);
  const builtIn = new Set();
  for (const [route, right, handler] of restRoutes(github)) {
    builtIn.add(route);
    github.route(route, handler, right);
  }
  return github;

  async function answer(request) {
    const { method, path } = request;
    const match = routes.find((candidate) => candidate.method === method && candidate.pattern.test(path));
    if (match) {
      const params = Object.entries(match.pattern.exec(path).groups ?? {}).map(([name, value]) => [
        name,
        decodeURIComponent(value),
      ]);
      Object.assign(request, { route: match.route, params: Object.fromEntries(params) });
      if (!builtIn.has(match.route) && !operationOf(match.route))
        return withFaults(request, () => match.handler(request));
      return asCall(request, () => answerRest(request, match));
    }
    if (path === graphqlPath)
      return asCall(Object.assign(request, { route: "POST /graphql" }), () => [
        200,
        answerGraphql(github, request.body),
      ]);
    if (/\.git\/(info\/refs|git-\w+-pack)$/.test(path)) {
      request.route = `${path}${request.search}`.includes("receive-pack") ? "git push" : "git fetch";
      github.gitRequests.push(request);
      return withFaults(request, () => serveGit(github, request));
    }
    github.problems.push(`${method} ${path}: no such route`);
    return [404, { message: "Not Found" }];
  }

  async function asCall(request, work) {
    github.calls.push(request);
    const known = request.authorizations.length === 1 && request.authorizations[0].split(" ")[1] === github.token;
    const reply = known ? await withFaults(request, work) : [401, { message: "Bad credentials" }];
    request.status = reply[0];
    return reply;
  }

  async function withFaults(request, work) {
    const fault = faults.find(
      ({ route, times }) => times > 0 && (route.test?.(request.route) ?? request.route.endsWith(route)),
    );
    const attempt = async () => {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof Refusal)) github.problems.push(`${request.route}: ${error.stack}`);
        return [error instanceof Refusal ? error.status : 500, { message: error.message, errors: error.errors }];
      }
    };
    if (!fault) return attempt();
    fault.times--;
    if (fault.before) return Promise.resolve(fault.before(request)).then(attempt);
    if (fault.after) await attempt();
    return fault.hang ? new Promise(() => {}) : [fault.status, { message: fault.message }, fault.headers];
  }

  async function answerRest(request, { route, handler, right }) {
    const object = (problems) => github.problems.push(...problems.map((problem) => `${route}: ${problem}`));
    const operation = validate ? operationOf(route) : undefined;
    if (operation) object(requestProblems(operation, request.query, request.body));
    if (right && !holds(right, request)) throw new Refusal(403, "Resource not accessible by integration");
    const [status, whole, headers = {}] = await handler(request);
    const page = Array.isArray(whole) && request.method === "GET" ? pageOf(whole, request, headers) : whole;
    if (!operation || status >= 300) return [status, page, headers];
    const { body, problems } = completeReply(operation, status, page);
    object(problems);
    return [status, body, headers];
  }

  /** The issue routes serve pull requests too, under the right for those. */
  function holds(right, { method, params }) {
    const number = params.issue_number ?? github.comments.find(({ id }) => id === Number(params.comment_id))?.number;
    const level = github.rights[right === "issues" && github.issue(number)?.head ? "pull-requests" : right];
    return method === "GET" ? level !== undefined : level === "write";
  }

  function pageOf(items, { path, query }, headers) {
    const size = Math.min(Number(query.per_page ?? 30), 100);
    const page = Number(query.page ?? 1);
    const last = Math.ceil(items.length / size);
    const link = (number, name) => `<${url}${path}?${new URLSearchParams({ ...query, page: number })}>; rel="${name}"`;
    if (page < last) headers.link = `${link(page + 1, "next")}, ${link(last, "last")}`;
    return items.slice((page - 1) * size, page * size);
  }
}

async function listen(answer) {
  const server = createServer(async (incoming, response) => {
    const { pathname: path, search, searchParams } = new URL(incoming.url, "http://localhost");
    const bytes = await buffer(incoming).catch(() => Buffer.alloc(0));
    const [status, body, headers] = await answer({
      method: incoming.method,
      path,
      search,
      query: Object.fromEntries(searchParams),
      headers: incoming.headers,
      authorizations: incoming.headersDistinct.authorization ?? [],
      bytes,
      body: bytes.length > 0 && incoming.headers["content-type"]?.includes("json") ? JSON.parse(bytes) : undefined,
      at: Date.now(),
    });
    const isJson = typeof body === "object" && !Buffer.isBuffer(body);
    response.writeHead(status, { ...(isJson && { "content-type": "application/json; charset=utf-8" }), ...headers });
    response.end(isJson ? JSON.stringify(body) : body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
