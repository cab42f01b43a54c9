import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { TYPING_PAUSE_MS } from "../../../src/app/cli/terminal/input.ts";
import { wrap } from "../../../src/report/text.ts";
import { answer, bash, edit } from "../../support/model-server.ts";
import { lacks } from "../../support/needs.ts";
import { tempDir } from "../../support/repo.ts";
import { CLI, inTerminal, project } from "./errand.ts";

const RUN = [process.execPath, CLI, "run", "Fix the notes"];
const EDIT = edit("notes.txt", "one", "two");

test("long lines break between words, and wide characters count twice", () => {
  expect(wrap("one two three fourteenletters", 9)).toEqual(["one two", "three", "fourteenl", "etters"]);
  expect(wrap("日本語です", 4)).toEqual(["日本", "語で", "す"]);
});

describe.skipIf(lacks("tmux"))("in a terminal", () => {
  test("text streams above a live line, and Ctrl-C keeps what was done", async () => {
    const thinking = { text: "Still thinking about it. ".repeat(20), stall: true };
    const policy = { models: { "compatible/small": { input: 100, output: 100 } } };
    const place = await project([{ ...EDIT, usage: { input: 1200, output: 30 } }, thinking], { policy });
    const terminal = inTerminal(RUN, place);
    await terminal.until(/│ Still thinking[^]*Working · \d+s · 1,200 in, 30 out · \$0\.12/);
    terminal.press("C-c");
    const screen = await terminal.until(/\[exit 130\]/);
    expect(screen).toContain("Stopped early");
    expect(screen).not.toContain("Working ·");
    expect(terminal.screen("-e")).toMatch(/\x1b\[31m-one.*\n.*\x1b\[32m\+two/);
    expect(place.read("notes.txt")).toBe("two\n");
  });

  test.each([
    ["Ctrl-C, when the task was piped in,", ["sh", "-c", 'echo Fix | "$0" "$1" run -', ...RUN], ["send-keys", "C-c"]],
    ["closing the terminal", RUN, ["respawn-pane", "-k", "cat"]],
  ])("%s signals every process, and still keeps what was done", async (_, argv, command) => {
    const place = await project([EDIT, bash("sleep 60")]);
    const terminal = inTerminal(argv, place);
    await terminal.until(/sleep 60/);
    terminal.tmux(...command);
    await vi.waitUntil(() => place.read("notes.txt") === "two\n", { timeout: 30_000 });
  });

  test("NO_COLOR turns colour off", async () => {
    const place = await project([EDIT, answer("Count to two")]);
    const terminal = inTerminal(RUN, { ...place, env: { ...place.env, NO_COLOR: "1" } });
    expect(await terminal.until(/\[exit 0\]/)).toContain("+two");
    expect(terminal.screen("-e")).not.toContain("\x1b");
  });

  test("an ask shows the whole command and takes yes, always, no or never, but no key typed ahead", async () => {
    let release;
    const ahead = new Promise((resolve) => (release = resolve));
    const touch = (name) => bash(`touch ${name}`);
    const sly = bash("touch hidden #\x1b[2K\rls");
    const script = [
      () => ahead.then(() => sly),
      ...["yes", "always", "always", "never", "never"].map(touch),
      answer("Done"),
    ];
    const place = await project(script, { policy: { commands: { ask: ["touch"] } } });
    const terminal = inTerminal(RUN, place);
    await vi.waitUntil(() => place.requests.length === 1, { timeout: 60_000 });
    terminal.press("y");
    // Two more seconds on errand's own clock show that it has read the key, however busy the machine is.
    const seconds = (screen) => Number(/Working · (\d+)s/.exec(screen)?.[1]);
    let shown = seconds(await terminal.until(/Working · \d+s/));
    for (let tick = 0; tick < 2; tick++) {
      const before = shown;
      await vi.waitUntil(() => (shown = seconds(terminal.screen())) > before, { timeout: 60_000, interval: 100 });
    }
    await sleep(TYPING_PAUSE_MS);
    release();
    const keys = { "hidden #\\\\x1b\\[2K\\\\x0dls": "n", yes: "y", always: "a", never: "v" };
    for (const [shown, key] of Object.entries(keys)) {
      await terminal.until(new RegExp(`┃ touch ${shown}\\n.*\\nAllow this command\\?`));
      terminal.press(key);
    }
    expect((await terminal.until(/\[exit 0\]/)).match(/Allow this/g)).toHaveLength(4);
    expect(["hidden", "yes", "always", "never"].map(place.read)).toEqual([undefined, "", "", undefined]);
  });

  test("a letter in the middle of a word answers no question", async () => {
    const place = await project([bash("touch made"), answer("Done")], { policy: { commands: { ask: ["touch"] } } });
    const terminal = inTerminal(RUN, place);
    await terminal.until(/Allow this command/);
    terminal.tmux("send-keys", "w", ";", "run-shell", "sleep 0.05", ";", "send-keys", "a");
    await sleep(1000);
    terminal.press("n");
    expect(await terminal.until(/\[exit \d\]/)).toContain("Denied.");
    expect(place.read("made")).toBeUndefined();
  });

  describe("where there is no sandbox", () => {
    async function start(script, policy) {
      const place = await project(script, { policy });
      const bin = join(tempDir(), "bin");
      mkdirSync(bin);
      for (const name of ["unshare", "sudo"]) writeFileSync(join(bin, name), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
      const env = { ...place.env, ERRAND_SANDBOX: "", PATH: `${bin}:${process.env.PATH}` };
      const terminal = inTerminal(RUN, { cwd: place.cwd, env });
      await terminal.until(/Go on without a sandbox\?/);
      return { ...place, terminal };
    }

    test("it asks once, and then about each command that no rule allows", async () => {
      const script = [bash("ls"), bash("echo two > notes.txt"), answer("Count to two")];
      const { terminal, read } = await start(script, { commands: { allow: ["ls"] } });
      terminal.press("y");
      await terminal.until(/┃ echo two > notes.txt[^]*Allow this/);
      terminal.press("y");
      const screen = await terminal.until(/\[exit 0\]/);
      expect(screen.match(/Allow this/g)).toHaveLength(1);
      expect(screen).toContain("Commands ran without a sandbox.");
      expect(read("notes.txt")).toBe("two\n");
    });

    test("Enter declines, before any request", async () => {
      const { terminal, requests } = await start([]);
      terminal.press("Enter");
      await terminal.until(/\[exit 2\]/);
      expect(requests).toEqual([]);
    });
  });
});
