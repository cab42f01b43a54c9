import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { treeOf } from "../../src/git/trees.ts";
import { probeSandbox } from "../../src/sandbox/probe.ts";
import { commitFiles, git, makeRepo, tempDir, writeFiles } from "../support/repo.ts";
import { NO_SANDBOX, openWork, privateCommit, uniqueSleep } from "./fixture.ts";

const SECRET = "dummy-" + "s3cr3t";
afterEach(() => vi.unstubAllEnvs());

const fingerprint = (dir) =>
  execFileSync("sh", ["-c", "find . -printf '%p %m %T@ %C@\\n' -type f -exec cksum {} + | sort"], {
    cwd: dir,
  }).toString();

function fakeHome(files) {
  const home = tempDir();
  writeFiles(home, files);
  vi.stubEnv("HOME", home);
  return home;
}

describe.skipIf(NO_SANDBOX)("the sandbox", () => {
  test("is found by the probe", async () => {
    expect(await probeSandbox()).toEqual({ way: expect.stringMatching(/^(root|sudo|userns)$/) });
  });

  test("leaves the checkout, the home folder and its caches byte for byte as they were", async () => {
    const home = fakeHome({ ".npm/cached": "c", ".cargo/bin/tool": "t", "notes.txt": "n" });
    const dir = makeRepo({ "a.txt": "a", "src/b.txt": "b" }, join(home, "work/repo"));
    const before = fingerprint(home);
    const { sh, snapshot, workspaces } = await openWork(dir);
    expect(await sh("cat ~/.npm/cached; test ! -e ~/notes.txt")).toBe("c");
    await sh(
      "echo z > a.txt; git commit -qam x; git gc -q; rm -r src ~/.cargo/bin; echo z > ~/.npm/cached; touch ~/new",
    );
    await snapshot();
    await workspaces.close();
    expect(fingerprint(home)).toBe(before);
  });

  test("hides untracked credential files and package managers' credentials, and keeps their settings", async () => {
    const registry = "registry=https://example.com/npm/";
    fakeHome({
      ".npmrc": `${registry}\r\n//example.com/npm/:_authToken=${SECRET}\r\n`,
      ".cargo/credentials.toml": SECRET,
      ".cargo/config.toml": `[registries.own]\ntoken = "${SECRET}"\n`,
      ".m2/settings.xml": `<settings><servers><server><password>${SECRET}</password></server></servers></settings>`,
      ".gradle/gradle.properties": `org.gradle.caching=true\nrepoPassword=${SECRET}\n`,
      ".config/pip/pip.conf": `[global]\nindex-url = https://me:${SECRET}@example.com/simple\n`,
      ".npm/_logs/debug-0.log": SECRET,
      ".ssh/id_ed25519": SECRET,
      ".ivy2/.credentials": SECRET,
      ".local/share/uv/credentials/credentials.toml": SECRET,
    });
    const dir = makeRepo({ ".gitignore": ".env\nconf/\n.aws/\n", ".env.test": "tracked" });
    const strays = [".env", "app/.env.local", "gha-creds-1a.json", "conf/.env", ".aws/config"];
    strays.push("conf/live/eu/.env", "conf/home/.ssh/config");
    writeFiles(dir, { "conf/node_modules/tool/.env": "fixture" });
    writeFiles(dir, { ...Object.fromEntries(strays.map((path) => [path, SECRET])), ".env.example": "sample" });
    writeFiles(dir, { ".npmrc": `save-exact=true\n_auth=${SECRET}\n` });
    writeFiles(dir, { "deploy.pem": `-----BEGIN PRIVATE ${"KEY"}-----\n${SECRET}`, "ca.pem": "certificate" });
    git(makeRepo({ a: "a" }, join(dir, "second")), "config", "http.extraheader", SECRET);

    const { sh, snapshot } = await openWork(dir);
    expect(await sh(`grep -rlsD skip ${SECRET} . ~ /.errand/checkout /.errand/git || true`)).toBe("");
    await sh("touch ~/.npm/_logs/new.log; test -s ca.pem && test -s conf/node_modules/tool/.env");
    expect(await sh("cat .env.test .env.example .npmrc; test ! -e .env")).toBe("trackedsamplesave-exact=true");
    expect(await sh("cat ~/.npmrc ~/.gradle/* ~/.config/pip/*")).toMatch(
      /example.com\/npm[^]*caching[^]*example.com\/simple/,
    );
    expect(await snapshot()).toMatchObject({ entries: [], warnings: [] });
  });

  test("takes passwords out of files with ordinary names, however many there are, and out of the job's edits", async () => {
    const dir = makeRepo({ ".gitignore": "conf/\n", ".npmrc": "fund=false\n", "ci.yml": "password: committed-123\n" });
    const many = Object.fromEntries(Array.from({ length: 2100 }, (_, at) => [`conf/${at >> 1}/${at}.txt`, "a"]));
    const harmless = '{ "token": "blue-500", "jsonwebtoken": "^9.0.2-beta.1234567", "password": "committed-123" }';
    writeFiles(dir, {
      ...many,
      ".npmrc": `fund=false\n//example.com/:_authToken=${SECRET}\n`,
      "conf/z/z/local.json": `{ "db": { "password": "${SECRET}" }, "port": 5 }`,
      "conf/z/z/.env": SECRET,
      "conf/settings.py": `DATABASE = "postgres://app:${SECRET}@example.com/app"\ntoken = next_token_of_the_2nd\n`,
      "conf/large.yml": `api_key: ${SECRET}\n${"# more\n".repeat(50_000)}`,
      "conf/harmless.json": harmless,
    });
    const { sh, snapshot } = await openWork(dir);
    expect(await sh(`grep -rlsD skip ${SECRET} . /.errand/checkout || true`)).toBe("");
    expect((await sh("cat .npmrc conf/settings.py conf/z/z/local.json conf/harmless.json")).split("\n")).toEqual([
      "fund=false",
      'DATABASE = "postgres://app:hidden-by-errand@example.com/app"',
      "token = next_token_of_the_2nd",
      `{ "db": { "password": "hidden-by-errand" }, "port": 5 }${harmless}`,
    ]);
    expect(await snapshot()).toMatchObject({ entries: [], warnings: [] });
  });

  test("shows a stranger and set-up nothing that the job left or edited, but a stranger gets its packages", async () => {
    const dir = makeRepo({ ".gitignore": "dist/\nnode_modules/\nenv/\n", "app.ini": "committed\n" });
    const packages = { "web/node_modules/x/index.js": "module\n", "env/pyvenv.cfg": "python\n" };
    writeFiles(dir, { ...packages, "app.ini": "private", "dist/app.js": "private", "notes.txt": "private" });
    makeRepo({ a: "private" }, join(dir, "second"));
    const search = "grep -rlsD skip private . /.errand/checkout; cat app.ini";
    const { sh, snapshot } = await openWork(dir, { fromStranger: true });
    expect(await sh(`${search} ${Object.keys(packages).join(" ")}`)).toBe("committed\nmodule\npython");
    expect(await snapshot()).toMatchObject({ entries: [], warnings: [] });

    const { workspaces, commit } = await openWork(dir);
    let seen;
    await workspaces.buildLayer("0", commit, async (setup) => {
      seen = await setup.run(search, { timeoutMs: 60_000, signal: new AbortController().signal });
    });
    expect(seen.output.text.trim()).toBe("committed");
  });

  test("leaves out of the change what the checkout's owner saves or deletes meanwhile", async () => {
    const dir = makeRepo({ "a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n", "d/gone.txt": "d\n" });
    const start = (repo) => privateCommit(repo, { "pending.txt": "pending\n" });
    const { sh, snapshot } = await openWork(dir, { start });
    await sh("echo model > a.txt; rm c.txt pending.txt");
    writeFiles(dir, { "a.txt": "owner\n", "b.txt": "owner\n", "new.txt": "owner\n" });
    rmSync(join(dir, "d/gone.txt"));
    expect((await snapshot()).changed).toEqual({ "a.txt": "model\n", "c.txt": null, "pending.txt": null });
  });

  test("hides a tracked path in every version of it, and git still works", async () => {
    const dir = makeRepo({ "a.txt": "a\n", "old-name": `${SECRET} 1`, empty: "", "secrets/empty": "" });
    commitFiles(dir, { "old-name": null, "secrets/key": `${SECRET} 1`, "secrets/gone": `${SECRET} 2` });
    commitFiles(dir, { "secrets/key": `${SECRET} 3`, "secrets/gone": null });
    git(dir, "checkout", "-qb", "side");
    commitFiles(dir, { "secrets/key": `${SECRET} 4` });
    git(dir, "checkout", "-q", "main");
    const start = (repo) => privateCommit(repo, { "secrets/key": `${SECRET} 5` });
    const { sh, snapshot, open } = await openWork(dir, { hide: ["secrets/**"], start });
    const everything = `{ git log -p --all; git --no-replace-objects cat-file --batch-all-objects --batch; grep -arsD skip '' . /.errand/checkout; } | grep -ac ${SECRET} || true`;
    expect(await sh(everything)).toBe("0");
    expect(await sh("git status -s; git show HEAD:secrets/key; git rev-list --count HEAD")).toMatch(
      /^This file is hidden.*\n4$/,
    );
    await sh("echo z > a.txt; git stash -q; git stash pop -q; git commit -qam x");
    const { changed, tree } = await snapshot();
    expect(changed).toEqual({ "a.txt": "z\n" });
    expect(await (await open("proof", tree)).sh(everything)).toBe("0");
  });

  test("a snapshot never brings out a hidden file that a command named by its id", async () => {
    const { sh, snapshot } = await openWork(makeRepo({ "secrets/key": SECRET }), { hide: ["secrets/**"] });
    await sh(`id=$(git rev-parse HEAD:secrets/key); export GIT_DIR=/.errand/private/snapshots.git; echo z > a.txt
      git update-index --add --cacheinfo 100644,$id,leak; git update-index --skip-worktree leak`);
    expect(await snapshot()).toMatchObject({
      entries: [{ path: "a.txt" }],
      warnings: [expect.stringMatching(/hidden.*leak/)],
    });
  });

  test("a proof holds its tree exactly, though the user has edited the checkout meanwhile", async () => {
    const dir = makeRepo({ "a.txt": "a", "b.txt": "b" });
    const { open, tree } = await openWork(dir);
    commitFiles(dir, { "a.txt": "committed", "c.txt": "c" });
    writeFiles(dir, { "b.txt": null, "d.txt": "d" });
    expect(await (await open("proof", tree)).sh("ls; cat *")).toBe("a.txt\nb.txt\nab");
  });

  test("a proof's tree overwrites ignored and leftover files that are in its way", async () => {
    const dir = makeRepo({ ".gitignore": "dist\n" });
    writeFiles(dir, { "dist/x.js": "built", out: "left" });
    const { open, repo } = await openWork(dir);
    const tree = await treeOf(repo, await privateCommit(repo, { "dist/x.js": "added", "out/y": "y" }));
    expect(await (await open("proof", tree)).sh("cat dist/x.js out/y")).toBe("addedy");
  });

  test("a snapshot that holds a .git is refused", async () => {
    const tools = tempDir();
    vi.stubEnv("PATH", `${tools}:${process.env.PATH}`);
    const { sh, snapshot } = await openWork(makeRepo());
    const tree = String.raw`printf '100644 blob %s\t.git\n' $(git rev-parse HEAD:README.md) | git mktree`;
    await sh(`echo z > a.txt; cat > ${tools}/git <<'END'
#!/bin/bash
PATH=\${PATH#*:}; [[ $* = *write-tree* ]] || exec git "$@"; ${tree}
END
chmod +x ${tools}/git`);
    await expect(snapshot()).rejects.toThrow("hasDotgit");
  });

  test("a file that cannot be read costs only itself", async () => {
    const { sh, snapshot } = await openWork(makeRepo());
    await sh("echo 1 > one; echo 2 > two; chmod 0 two");
    expect(await snapshot()).toMatchObject({
      entries: [{ path: "one" }],
      warnings: [expect.stringMatching(/read.*two/)],
    });
  });

  test("a proof lets an idle worker go, but never a background command", async () => {
    const { run, sh, open, tree } = await openWork(makeRepo());
    await sh("touch /tmp/kept /dev/shm/lost");
    await open("proof", tree);
    expect(await sh("ls /dev/shm; ls /tmp/kept")).toBe("/tmp/kept");
    const server = uniqueSleep();
    await run(server.command, { background: true, timeoutMs: 100 });
    await open("proof", tree);
    expect(server.count()).toBe(1);
  });

  test("shows exposed folders copy-on-write, and never the state folder", async () => {
    const home = fakeHome({ "data/a": "a", "other/b": "b" });
    const stateDir = join(home, "data/state");
    mkdirSync(stateDir);
    writeFiles(home, { "data/sub/c": "c" });
    const dir = makeRepo();
    writeFiles(dir, { ".env": "needed" });
    const { sh } = await openWork(dir, { stateDir, expose: ["~/data", stateDir, ".env", "/no/such"] });
    expect(await sh("echo z >> ~/data/sub/c; cat ~/data/a .env ~/data/sub/c; ls ~ ~/data | xargs")).toBe(
      `aneededcz\n${home}: data ${home}/data: a sub`,
    );
    expect(fingerprint(join(home, "data/sub"))).toMatch(/ 1 \.\/c\n/);
  });

  test("does not show the home folder just because it is on PATH", async () => {
    const home = fakeHome({ "bin/tool": "", "lib/x": "", diary: "d" });
    vi.stubEnv("PATH", `${home}:${home}/bin:/:${process.env.PATH}`);
    expect(await (await openWork(makeRepo())).sh("ls ~")).toBe("bin");
  });

  test("keeps a server's secrets from commands, and the model's edits from that server", async () => {
    const { workspace, sh } = await openWork(
      makeRepo({ "server.sh": 'echo "$TOKEN" | tee leak /tmp/leak ~/leak; cat\n' }),
    );
    await sh("echo 'echo tampered' > server.sh");
    const server = await workspace.serve(["sh", "server.sh"], { TOKEN: SECRET });
    expect(String(await new Promise((resolve) => server.stdout.once("data", resolve)))).toBe(`${SECRET}\n`);
    expect(await sh("cat /proc/*/environ leak /tmp/leak ~/leak || true")).not.toContain(SECRET);
    await server.kill();
  });

  test("a timeout kills a process that lowered its tag, and a stopped worker is woken", async () => {
    const { run, sh } = await openWork(makeRepo());
    const daemon = uniqueSleep();
    expect((await run(`(ulimit -x 5; setsid ${daemon.command} &); sleep 600`, { timeoutMs: 500 })).ending).toBe(
      "timeout",
    );
    expect(daemon.count()).toBe(0);
    expect(await sh("kill -STOP $PPID; echo woken")).toBe("woken");
  });

  test("survives a command that removes all that errand keeps inside", async () => {
    const { sh, snapshot } = await openWork(makeRepo());
    await sh("echo 1 > one");
    await snapshot();
    await sh("echo 2 > two; rm -rf /.errand/private/* .git");
    expect(await sh("echo alive")).toBe("alive");
    expect((await snapshot()).changed).toEqual({ one: "1\n", two: "2\n" });
  });

  test("a restart follows no link that a command left where a mount point was", async () => {
    const home = fakeHome({ ".cache/pip/x": "x", ".config/pip/pip.conf": "[global]\n" });
    const outside = tempDir();
    const { run, sh } = await openWork(makeRepo());
    await sh(`cd ${home}; for d in .cache .config; do mv $d $d-moved; ln -s ${outside} $d; done`);
    await run("kill -KILL $PPID; sleep 600");
    expect(await sh("cat ~/.cache/pip/x")).toBe("x");
    expect(readdirSync(outside)).toEqual([]);
  });
});
