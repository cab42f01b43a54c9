import { once } from "node:events";
import { chownSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { execa } from "execa";
import { vi } from "vitest";
import { git, tempDir } from "../../support/repo.ts";

const NOBODY = 65_534;
const PASSWORD = ["only", "for", "this", "test"].join("-");
const PATIENCE = { timeout: 60_000, interval: 100 };

/** A real Gitea on loopback. `owner` owns the repositories, `errand` administers them, and `colleague` may write. */
export async function startGitea() {
  const events = [];
  const hooks = createServer(async (request, response) => {
    events.push({ type: request.headers["x-gitea-event-type"], payload: await json(request) });
    response.end();
  });
  const hookUrl = `http://127.0.0.1:${await listen(hooks)}`;
  const probe = createServer();
  const port = await listen(probe);
  probe.close();
  const url = `http://127.0.0.1:${port}`;

  const home = tempDir();
  const config = join(home, "app.ini");
  writeFileSync(config, settings(home, port));
  // Gitea refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) for (const path of [home, config]) chownSync(path, NOBODY, NOBODY);
  const options = {
    ...user,
    cwd: home,
    extendEnv: false,
    env: { PATH: process.env.PATH, HOME: home, USER: "gitea", GITEA_WORK_DIR: home },
  };
  const gitea = (args, more) => execa("gitea", ["--config", config, ...args], { ...options, ...more });
  await gitea(["migrate"]);
  await gitea([
    "admin",
    "user",
    "create",
    "--admin",
    "--username=root",
    `--password=${PASSWORD}`,
    "--email=root@example.com",
    "--must-change-password=false",
  ]);
  const server = gitea(["web"], { reject: false });
  await vi.waitUntil(
    () =>
      fetch(`${url}/api/healthz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    PATIENCE,
  );

  async function api(login, method, path, body) {
    const isForm = body instanceof FormData;
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers: {
        authorization: `Basic ${btoa(`${login}:${PASSWORD}`)}`,
        ...(!isForm && { "content-type": "application/json" }),
      },
      body: isForm ? body : JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  for (const username of ["owner", "errand", "colleague", "stranger"]) {
    await api("root", "POST", "/admin/users", {
      username,
      email: `${username}@example.com`,
      password: PASSWORD,
      must_change_password: false,
    });
  }
  const scopes = ["write:repository", "write:issue", "read:user"];
  const { sha1: token } = await api("errand", "POST", "/users/errand/tokens", { name: "errand", scopes });

  /** Publishes a local repository, and gives what people can do there. */
  async function publish(name, dir) {
    const path = `/repos/owner/${name}`;
    await api("owner", "POST", "/user/repos", { name, default_branch: "main" });
    await api("owner", "PUT", `${path}/collaborators/errand`, { permission: "admin" });
    await api("owner", "PUT", `${path}/collaborators/colleague`, { permission: "write" });
    await api("owner", "POST", `${path}/labels`, { name: "errand", color: "#00aa00" });
    const types = [
      "issues",
      "issue_label",
      "issue_comment",
      "pull_request",
      "pull_request_comment",
      "pull_request_review",
    ];
    await api("owner", "POST", `${path}/hooks`, {
      type: "gitea",
      active: true,
      events: types,
      config: { url: hookUrl, content_type: "json" },
    });
    git(dir, "remote", "add", "origin", `http://owner:${PASSWORD}@127.0.0.1:${port}/owner/${name}.git`);
    git(dir, "push", "-q", "origin", "main");
    await vi.waitUntil(async () => !(await api("owner", "GET", path)).empty, PATIENCE);

    const send = (login, method, rest, body) => api(login, method, path + rest, body);
    return {
      url,
      token,
      name: `owner/${name}`,
      send,
      get: (rest) => send("owner", "GET", rest),
      /** Posts as that person, and gives the payload that Gitea itself sends about it. */
      async cause(type, login, rest, body) {
        const seen = events.length;
        await send(login, "POST", rest, body);
        const find = () =>
          events.slice(seen).find((event) => event.type.startsWith(type) && event.payload.sender.login === login);
        return (await vi.waitUntil(find, PATIENCE)).payload;
      },
    };
  }

  async function close() {
    server.kill("SIGKILL");
    hooks.close();
    hooks.closeAllConnections();
    await server;
  }
  return { publish, close };
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

function settings(home, port) {
  return `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
PATH = ${home}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;
}
