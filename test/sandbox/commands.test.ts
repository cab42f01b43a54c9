import { statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { readPsTable } from "../../src/sandbox/processes.ts";
import { makeRepo } from "../support/repo.ts";
import { MODES, openWork, uniqueSleep } from "./fixture.ts";

const onLinux = test.skipIf(process.platform !== "linux");
afterEach(() => vi.unstubAllEnvs());

describe.each(MODES)("with sandbox: %s", (sandbox) => {
  const open = (settings = {}, files = undefined) => openWork(makeRepo(files), { sandbox, ...settings });

  test("runs a command with no input, and gives both streams in order with its exit code", async () => {
    const { run, sh, workspace } = await open({ workingDirectory: "app" }, { "app/a": "", "lib/b": "" });
    const result = await run("echo one; echo two >/dev/stderr; cat; echo thrée; exit 3");
    expect(result).toMatchObject({ ending: "exited", exitCode: 3, output: { text: "one\ntwo\nthrée\n", bytes: 15 } });
    expect(await sh("pwd")).toBe(workspace.cwd);
    expect((await run("ls; echo $X", { cwd: "lib", env: { X: "y" } })).output.text).toBe("b\ny\n");
    expect((await run("nonesuch")).exitCode).toBe(127);
    expect((await run("if")).output.text).toContain("syntax error");
    expect((await run("kill -KILL $$")).exitCode).toBe(137);
    expect(await sh(`wc -c <<'END'\n${"é".repeat(200_000)}\nEND`)).toMatch(/\b400001$/);
    await sh("cd ..; rm -r app");
    expect(await sh("pwd")).toBe(workspace.root);
  });

  test("passes harmless and granted variables, and no others", async () => {
    vi.stubEnv("MODEL_API_KEY", "key-" + "value");
    vi.stubEnv("DATABASE_URL", "postgres://app:" + "pw@localhost/app");
    vi.stubEnv("PIP_INDEX_URL", "https://me:" + "hunter2@example.com/simple");
    const env = await (await open({ env: ["DATABASE_URL"] })).sh("env");
    expect(env).toContain(`DATABASE_URL=${process.env.DATABASE_URL}`);
    expect(env).toContain("PIP_INDEX_URL=https://example.com/simple");
    expect(env).toContain("GIT_PAGER=cat");
    expect(env).not.toMatch(/key-value|hunter2|ERRAND_COMMAND/);
  });

  test("cuts long output, states its size, and saves the whole where commands can search it", async () => {
    const { run, sh } = await open();
    const { output, savedTo } = await run("seq 3000000");
    expect(output).toMatchObject({ cut: true, bytes: 22_888_896 });
    expect(output.text.length).toBeLessThan(11_000);
    expect(await sh(`seq 3000000 | cmp - ${savedTo} && echo same`)).toBe("same");
    expect((await run("echo short")).savedTo).toBeUndefined();
  });

  onLinux("a timeout sends SIGTERM, kills every kind of daemon, and spares a background command", async () => {
    const { run } = await open();
    const [server, daemon] = [uniqueSleep(), uniqueSleep()];
    expect((await run(server.command, { background: true, timeoutMs: 100 })).ending).toBe("running");
    const { command } = daemon;
    const running = run(
      `setsid ${command} & (nohup ${command} &) >/dev/null 2>&1; (env -i setsid ${command} &); (trap '' TERM; ${command}) &
       trap 'echo terminated; exit' TERM; echo so far; ${command} & wait`,
      { timeoutMs: 1500 },
    );
    await expect.poll(daemon.count).toBe(5);
    expect(await running).toMatchObject({ ending: "timeout", output: { text: "so far\nterminated\n" } });
    expect([daemon.count(), server.count()]).toEqual([0, 1]);
  });

  onLinux("a leftover child that holds stdout delays nothing, and ends with the workspace", async () => {
    const { sh, workspaces } = await open();
    const child = uniqueSleep();
    expect(await sh(`setsid ${child.command} & echo started`)).toBe("started");
    expect(await sh("echo next")).toBe("next");
    await expect.poll(child.count).toBe(1);
    await workspaces.close();
    expect(child.count()).toBe(0);
  });

  test("an abort ends a command and still gives its output", async () => {
    const { run, workspace } = await open();
    const stop = new AbortController();
    const running = run("echo begun; touch begun; sleep 600", { signal: stop.signal });
    await expect.poll(async () => (await workspace.read("begun", 0)).kind, { timeout: 10_000 }).toBe("file");
    stop.abort();
    expect(await running).toMatchObject({ ending: "aborted", output: { text: "begun\n" } });
    expect((await run("touch late", { signal: stop.signal })).ending).toBe("aborted");
    expect((await workspace.read("late", 0)).kind).toBe("missing");
  });

  test("later commands reach a background server on loopback, and can read its log", async () => {
    const { run, sh } = await open();
    const server = `require("net").createServer((c) => { console.log("visited"); c.end("hello") }).listen(0, "127.0.0.1", function () { require("fs").writeFileSync("port", String(this.address().port)) })`;
    const { ending, savedTo } = await run(`node -e '${server}'`, { background: true, timeoutMs: 200 });
    expect(ending).toBe("running");
    expect(await sh("until [ -s port ]; do sleep 0.05; done; cat </dev/tcp/127.0.0.1/$(cat port)")).toBe("hello");
    await expect.poll(() => sh(`cat ${savedTo}`)).toBe("visited");
    expect(await run("echo broken; exit 1", { background: true })).toMatchObject({ ending: "exited", exitCode: 1 });
  });

  onLinux("a worker that dies takes its processes with it, and is restarted on the same work", async () => {
    const { run, sh, snapshot } = await open();
    const child = uniqueSleep();
    await sh(`echo kept > new.txt; setsid ${child.command} &`);
    expect(await run("kill -KILL $PPID; sleep 600")).toMatchObject({
      ending: "killed",
      note: expect.stringContaining("restarted"),
    });
    expect(child.count()).toBe(0);
    expect(await sh("git status --short")).toBe("?? new.txt");
    expect((await snapshot()).changed).toEqual({ "new.txt": "kept\n" });
  });

  test.each([
    ["processes", { processes: 30 }, "for i in $(seq 60); do sleep 600 & done; wait", "more than 30 processes"],
    [
      "memory",
      { memoryBytes: 2 ** 26 },
      "node -e 'b = Buffer.alloc(2 ** 27, 1); setTimeout(() => b, 1e5)'",
      "64 MB of memory",
    ],
    [
      "disk",
      { diskBytes: 2 ** 26 },
      "for i in $(seq 200); do head -c 9000000 /dev/zero > f$i; sleep 0.02; done",
      "64 MB of disk",
    ],
  ])("kills the command that crosses the ceiling on %s, and goes on", async (_, ceilings, command, note) => {
    const { run, sh } = await open({ ceilings });
    expect(await run(command)).toMatchObject({ ending: "killed", note: expect.stringContaining(note) });
    expect(await sh("echo alive")).toBe("alive");
  });

  onLinux("no single file can take more than the ceiling on disk, however fast", async () => {
    const { run } = await open({ ceilings: { diskBytes: 2 ** 33 } });
    expect((await run("dd if=/dev/zero of=far bs=1 count=1 seek=9000000000")).output.text).toContain("File size limit");
  });

  test("names a working directory that does not exist", async () => {
    await expect(open({ workingDirectory: "ap" })).rejects.toThrow('working_directory is "ap"');
  });

  test("reads and writes files, following links and keeping modes", async () => {
    const dir = makeRepo({ "run.sh": "old", "src/a.txt": "abcdef" });
    const { workspace, sh } = await openWork(dir, { sandbox });
    await sh("chmod +x run.sh; ln -s src link; ln -s /usr/nonesuch out; mkfifo fifo");
    const path = join(dir, "src/a.txt");
    expect(await workspace.read("link/a.txt", 3)).toEqual({ kind: "file", path, size: 6, bytes: Buffer.from("abc") });
    expect(await workspace.read("link/no/such", 9)).toEqual({ kind: "missing", path: join(dir, "src/no/such") });
    expect((await workspace.read("src/a.txt/x", 9)).kind).toBe("missing");
    expect((await workspace.read(".", 0)).names).toContain("src/");
    expect((await workspace.read("fifo", 9)).kind).toBe("special");

    await workspace.write("run.sh", Buffer.from("echo new"));
    await workspace.write("deep/er/b.bin", Buffer.from([0, 255]));
    expect(await sh("./run.sh")).toBe("new");
    expect((await workspace.read(join(dir, "deep/er/b.bin"), 9)).bytes).toEqual(Buffer.from([0, 255]));
    await expect(workspace.write("out", Buffer.from("x"))).rejects.toThrow("outside the checkout");
    await expect(workspace.write("fifo", Buffer.from("x"))).rejects.toThrow("not a regular file");
    expect(statSync(join(dir, "run.sh")).size).toBe(sandbox === "off" ? 8 : 3);
  });

  test("carries a server's stdio, and tells how it ended", async () => {
    const { workspace } = await open();
    const server = await workspace.serve(["sh", "-c", "cat; echo bye >&2; exit 4"]);
    server.stdin.end("ping");
    expect(Buffer.concat(await server.stdout.toArray()).toString()).toBe("ping");
    expect(await server.exited).toEqual({ exitCode: 4, stderr: "bye\n" });
    expect(await (await workspace.serve(["nonesuch"])).exited).toMatchObject({ exitCode: 127 });
    const stubborn = await workspace.serve(["sleep", "600"]);
    await stubborn.kill();
    expect((await stubborn.exited).exitCode).toBeGreaterThan(128);
  });
});

test("where there is no /proc, finds a command's processes by variable, parent and group", () => {
  const table = [
    "   10     1    10   100 S    /bin/bash -c x ERRAND_TAG=7 PATH=/bin",
    "   11    10    11   200 R+   /bin/sleep 5",
    "   12     1    10   300 S    /bin/sleep 6",
    "   13    10    10     0 Z    (gone)",
    "   14     1    14   400 S    other ERRAND_TAG=99",
  ].join("\n");
  expect(readPsTable(table, (tag) => tag === 7, []).map(({ pid }) => pid)).toEqual([10, 11, 12]);
});
