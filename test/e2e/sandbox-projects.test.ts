// Real projects, installed as a job would install them, must pass their tests in the sandbox with no policy file.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { lacks } from "../support/needs.ts";
import { makeRepo, tempDir } from "../support/repo.ts";
import { openWork } from "../sandbox/fixture.ts";

const MINUTES = 60_000;
const job = (cwd, script) => execFileSync("bash", ["-ec", script], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
afterEach(() => vi.unstubAllEnvs());

/** Runs a command in the model's workspace and in a proof's. It must pass, change nothing and want no network. */
async function passesInside(dir, command) {
  const work = await openWork(dir);
  const outputs = [];
  for (const { run, snapshot } of [work, await work.open("proof", work.tree)]) {
    const { exitCode, output, refusedHosts } = await run(command);
    expect({ exitCode, refusedHosts }, output.text).toEqual({ exitCode: 0, refusedHosts: [] });
    expect(await snapshot()).toMatchObject({ entries: [], warnings: [] });
    outputs.push(output.text);
  }
  return outputs.join("\n");
}

function minimist() {
  const dir = tempDir();
  job(dir, "npm pack minimist@1.2.8; tar xzf *.tgz --strip-components=1; rm *.tgz");
  job(
    dir,
    `npm pkg delete devDependencies scripts; npm pkg set devDependencies.tape=5.9.0 scripts.test="tape 'test/*.js'"`,
  );
  return dir;
}

describe.skipIf(lacks("sandbox"))("in the sandbox", { timeout: 10 * MINUTES }, () => {
  test("minimist passes its tests with npm", async () => {
    const dir = minimist();
    job(dir, "npm install");
    expect(await passesInside(makeRepo({ ".gitignore": "node_modules\n" }, dir), "npm test")).toMatch(/# pass +153/);
  });

  test("minimist passes its tests with pnpm, which keeps its store and installs nothing", async () => {
    const [dir, tools] = [minimist(), tempDir()];
    job(tools, "npm install --prefix . pnpm@10");
    vi.stubEnv("PATH", `${tools}/node_modules/.bin:${process.env.PATH}`);
    job(dir, `pnpm install --store-dir ${tempDir()}`);
    const command = "pnpm install --offline --frozen-lockfile && pnpm test | tail";
    expect(await passesInside(makeRepo({ ".gitignore": "node_modules\n" }, dir), command)).toMatch(
      /Already up to date[^]*# pass +153/,
    );
  });

  describe.skipIf(lacks("python3"))("six, installed as editable", () => {
    function six(venv) {
      const dir = tempDir();
      const python = `${venv ?? `${dir}/.venv`}/bin/python`;
      job(dir, `python3 -m venv --without-pip ${join(python, "../..")}`);
      job(dir, "python3 -m pip download --no-deps --no-binary six six==1.17.0");
      job(dir, "tar xzf *.tar.gz --strip-components=1; rm *.tar.gz");
      job(dir, `python3 -m pip --python ${python} install --no-compile pytest -e .`);
      vi.stubEnv("PATH", `${join(python, "..")}:${process.env.PATH}`);
      return makeRepo({ ".gitignore": "__pycache__\n*.egg-info\n.venv\n" }, dir);
    }

    test("passes its tests from a virtualenv outside the checkout", async () => {
      expect(await passesInside(six(tempDir()), "pytest -q -k 'not (dbm or tkinter)'")).toMatch(/\d{3} passed/);
    });

    test("is imported from a proof's own copy when the sandbox is off", async () => {
      const work = await openWork(six(), { sandbox: "off" });
      await work.sh("echo 'raise SystemExit(1)' >> six.py");
      const { sh, workspace } = await work.open("proof", work.tree);
      expect(await sh("cd /; head -3 $(command -v pytest); python -c 'import six; print(six.__file__)'")).toMatch(
        new RegExp(`${workspace.root}/.venv/bin/python[^]*${workspace.root}/six.py`),
      );
    });
  });

  test.skipIf(lacks("cargo"))("a crate passes its tests with no rebuild", async () => {
    const dir = tempDir();
    job(dir, "cargo init --lib --vcs none --name sample; cargo test --offline");
    const output = await passesInside(makeRepo({ ".gitignore": "target\n" }, dir), "cargo test");
    expect(output).toContain("1 passed");
    expect(output).not.toContain("Compiling");
  });

  test.skipIf(lacks("go"))("Go's container/list passes its tests with no rebuild", async () => {
    const dir = tempDir();
    vi.stubEnv("CGO_ENABLED", "0");
    for (const name of ["list.go", "list_test.go"])
      cpSync(join(job(dir, "go env GOROOT"), "src/container/list", name), join(dir, name));
    job(dir, "go mod init example.com/list; go test ./...");
    const output = await passesInside(
      makeRepo({}, dir),
      "go test -x -count=1 ./... >/tmp/log 2>&1 && grep -E '^ok|/compile ' /tmp/log",
    );
    expect(output).toMatch(/^ok\s+example.com\/list/);
    expect(output).not.toContain("/compile ");
  });

  test.skipIf(lacks("root", "pg_config", "psql"))("a test reaches the job's PostgreSQL through services", async () => {
    const dir = tempDir();
    chmodSync(dir, 0o777);
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address();
    probe.close();
    // PostgreSQL refuses to run as root.
    const asNobody = { cwd: dir, uid: 65534, gid: 65534, stdio: "ignore" };
    const bin = job(dir, "pg_config --bindir");
    execFileSync(`${bin}/initdb`, ["-D", "data", "-U", "app", "--no-sync"], asNobody);
    const server = spawn(`${bin}/postgres`, ["-D", "data", "-p", String(port), "-k", dir], asNobody);
    onTestFinished(async () => void (server.kill("SIGINT") && (await once(server, "exit"))));

    vi.stubEnv("DATABASE_URL", `postgres://app@localhost:${port}/postgres`);
    const query = `psql "$DATABASE_URL" -Atc 'select sum(n) from generate_series(1, 100) n'`;
    await vi.waitFor(() => job(dir, query), { timeout: MINUTES });
    const granted = await openWork(makeRepo(), { env: ["DATABASE_URL"], network: { allow: [], services: [port] } });
    expect(await granted.sh(query)).toBe("5050");
    expect((await (await openWork(makeRepo(), { env: ["DATABASE_URL"] })).run(query)).output.text).toContain(
      "Connection refused",
    );
  });
});
