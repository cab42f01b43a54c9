import { readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { CLI, KEY, inTerminal } from "../cli/errand.ts";
import { answer, bash, call, together, write } from "../../support/model-server.ts";
import { lacks } from "../../support/needs.ts";
import { commitFiles, git, makeRepo, writeFiles } from "../../support/repo.ts";
import { GITHUB_TOKEN, eventually, workplace } from "../conversation/running.ts";

test("piped lines are turns: each is checked and applied, and the index is left alone", async () => {
  const script = [write("notes.txt", "two\n"), answer("Say two"), bash("cat notes.txt >> b.md"), answer("Add b")];
  const place = await workplace(script, { policy: { checks: ["grep -q two notes.txt"] } });
  const { stdout, stderr, exitCode } = await place.command(["chat"], { input: "\ufeffFirst\r\n\r\nSecond\r\n" });
  expect(exitCode, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/❯ First[^]*\+two[^]*Verified[^]*tokens in[^]*❯ Second[^]*b\.md[^]*Verified/);
  expect(git(place.cwd, "status", "--porcelain")).toBe(" M notes.txt\n?? b.md");
  expect(place.read("b.md")).toBe("two\n");
  expect(place.requests[2].messages.slice(0, 3)).toEqual(place.requests[1].messages);
  expect(place.requests[2].system).toBe(place.requests[0].system);
  expect(readdirSync(place.env.TMPDIR)).toEqual([]);

  const [{ id, title }] = await place.sessions();
  expect([title, stderr]).toEqual(["First", `To go on: errand chat --resume ${id}`]);
  expect((await place.command(["sessions"])).stdout).toMatch(new RegExp(`^${id}  First\n.*2 turns`));
  expect((await place.command(["sessions", "show", id.slice(0, 4)])).stdout).toBe(stdout.trimStart());
  expect((await place.command(["chat", "--resume", id], { cwd: makeRepo() })).stderr).toContain(place.cwd);
  expect((await place.command(["sessions", "delete", id])).exitCode).toBe(0);
  expect((await place.command(["chat", "--resume", id])).stderr).toContain("There is no conversation");
});

test("each notice of a turn is an event, and is shown once", async () => {
  const policy = { mcp: { tracker: { command: ["false"] } } };
  const place = await workplace([bash("truncate -s 200M huge.bin"), answer("Done")], { policy });
  const { stdout } = await place.command(["chat"], { input: "Go\n" });
  expect(stdout.match(/MCP server tracker|huge\.bin$|huge\.bin\./gm)).toHaveLength(3);
  const [{ id }] = await place.sessions();
  const events = (await place.command(["sessions", "show", id, "--json"])).stdout
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.filter(({ type }) => type === "notice").map(({ text }) => text)).toEqual([
    expect.stringContaining("MCP server tracker"),
    expect.stringContaining("huge.bin"),
  ]);
});

test("always and the token ceiling hold from turn to turn, and the end of the input denies", async () => {
  const spend = (step, input) => ({ ...step, usage: { input } });
  const script = [
    bash("touch a"),
    answer("A"),
    bash("touch a"),
    bash("touch b"),
    spend(answer("B"), 99_000),
    answer("C"),
  ];
  const place = await workplace(script, { policy: { commands: { ask: ["touch"] }, limits: { tokens: 100_000 } } });
  const chat = place.start(["chat"]);
  chat.stdin.write("One\n");
  await chat.until(/Allow this command/);
  chat.stdin.end("always\nTwo\nThree\n");
  const { stdout } = await chat.ended();
  expect(stdout.match(/┃ touch \w/g)).toEqual(["┃ touch a", "┃ touch b"]);
  expect([place.read("a"), place.read("b")]).toEqual(["", undefined]);
  expect(stdout).toMatch(/❯ Three[^]*limit of 100,000 tokens/);
  expect(place.requests).toHaveLength(5);
});

test.skipIf(lacks("sandbox"))("a file edited during a turn is kept, and the model hears of the clash", async () => {
  const edit = () => (writeFiles(place.cwd, { "notes.txt": "yours\n" }), answer("Change both"));
  const place = await workplace([together(write("notes.txt", "mine\n"), write("b.txt", "b\n")), edit, answer("I see")]);
  const { stdout } = await place.command(["chat"], { input: "One\nTwo\n" });
  expect([place.read("notes.txt"), place.read("b.txt")]).toEqual(["yours\n", "b\n"]);
  expect(readFileSync(/Its part is in (\S+)/.exec(stdout)[1], "utf8")).toContain("+mine");
  expect(place.requests[2].last).toMatch(/Somebody else changed notes.txt[^]*\+mine[^]*Two$/);
});

test("after a kill -9 it goes on with the messages, the plan and the files, and no secret was saved", async () => {
  const fixture = (last) => `${GITHUB_TOKEN}\n2\n3\n${last}\n`;
  const plan = call("todo_write", { items: [{ text: "Fix", done: false }] });
  const script = [together(plan, bash("sed -i s/^old/new/ fixture; cat fixture")), { stall: true }, answer("Done")];
  const place = await workplace(script, { files: { fixture: "" } });
  writeFiles(place.cwd, { fixture: fixture("old") });
  const chat = place.start(["chat"]);
  chat.stdin.write(`Use ${KEY} and ${GITHUB_TOKEN}\n`);
  await eventually(() => expect(place.requests).toHaveLength(2));
  const [{ id }] = await place.sessions();
  expect((await place.command(["chat", "--resume", id])).stderr).toMatch(/is open in process \d+/);
  await chat.stop("SIGKILL");

  const folder = join(place.state, "errand");
  const saved = readFileSync(join(folder, "conversations.db"), "latin1");
  expect([KEY, GITHUB_TOKEN, "SQLite format 3"].map((text) => saved.includes(text))).toEqual([false, false, true]);
  expect([folder, join(folder, "conversations.db")].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);

  commitFiles(place.cwd, { "later.txt": "later\n" });
  const { stdout } = await place.command(["chat", "--resume", id], { input: "Go on\n" });
  expect(stdout).toContain("middle of the last turn");
  expect(place.requests[2].messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "tool", "user"]);
  expect([place.read("fixture"), place.read("later.txt")]).toEqual([fixture("new"), "later\n"]);
});

test("--from picks up a run's history and its change", async () => {
  const script = [
    together(write("notes.txt", "two\n"), bash("echo hi")),
    answer("Say two"),
    bash("cat notes.txt"),
    answer("Yes"),
  ];
  const place = await workplace(script);
  const run = JSON.parse((await place.command(["run", "Fix", "--json", "--deliver", "none"])).stdout);
  commitFiles(place.cwd, { "later.txt": "later\n" });
  const { stdout } = await place.command(["chat", "--from", run.transcript_file], { input: "Is it done?\n" });
  expect(stdout).toContain("Picked up a run that ended as unverified");
  expect(place.requests[2].messages.slice(0, 4)).toEqual(place.requests[1].messages);
  expect(place.requests[3].last).toContain("two");
  expect(place.read("notes.txt")).toBe("two\n");
  expect((await place.command(["chat", "--from", "notes.txt"])).stderr).toContain("not an errand transcript");
});

test("escapes from the model and from commands never reach the terminal", async () => {
  const place = await workplace([
    write("a.txt", "\x1b[2Jx\n"),
    bash("cat a.txt #\x1b]0;title\x07"),
    answer("A\x1b[31m b\x9b2J c"),
  ]);
  const { stdout } = await place.command(["chat"], { input: "Go\n" });
  expect(stdout).toContain("+\\x1b[2Jx");
  expect(stdout).not.toMatch(/[\x1b\x07\x9b]/);
});

test.skipIf(lacks("tmux"))(
  "the full screen shows a whole turn, asks, interrupts and gives the terminal back",
  async () => {
    const plan = call("todo_write", {
      items: [
        { text: "Read it", done: true },
        { text: "Fix it", done: false },
      ],
    });
    const script = [
      { ...together(plan, bash("touch made")), text: "Let me see." },
      write("notes.txt", "two\n"),
      answer("Fix"),
      bash("sleep 600"),
    ];
    const place = await workplace(script, {
      policy: { commands: { ask: ["touch"] }, checks: ["grep -q two notes.txt"] },
    });
    const { tmux, until, press } = inTerminal([process.execPath, CLI, "chat"], {
      cwd: place.cwd,
      env: { ...place.env, CI: "true" },
    });
    await until(/Say what to do/);
    tmux("set-buffer", "Fix the\nnotes 🎉x");
    tmux("paste-buffer", "-p");
    await until(/notes 🎉x/);
    tmux("send-keys", "BSpace", "BSpace", "Enter");
    await until(
      /│ Let me see\.[^]*Plan 1\/2[^]*▸ Fix it[^]*Allow this command\?[^]*touch made[^]*\[v\] never[^]*Denied in/,
    );
    expect(place.requests[0].last).toBe("Fix the\nnotes ");
    await sleep(600);
    press("y");
    await until(/Allowed\.[^]*-one\s+\+two[^]*Verified[^]*3 steps.*tokens in/);
    tmux("send-keys", "Wait", "Enter");
    await until(/sleep 600/);
    press("Escape");
    await until(/Stopped early[^]*Enter sends/);
    tmux("send-keys", "never sent", "C-c", "C-d");
    expect(await until(/errand chat --resume \w+\s+\[exit 0\]/)).not.toContain("Verified");
    expect(place.read("made")).toBe("");
  },
);
