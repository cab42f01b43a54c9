// `errand run` never costs a person a file.
import { chmodSync, existsSync, readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { CLI, project } from "../app/cli/errand.ts";
import { answer, bash } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { git, tempDir, writeFiles } from "../support/repo.ts";

const done = answer("Change things");

test.skipIf(lacks("sandbox"))("ignored files outlive a link or a file that takes their folder's place", async () => {
  const script = [bash("rm -r data cache; ln -s test data; echo x > cache; rm -r old; echo two > notes.txt"), done];
  const tracked = { "data/seed.txt": "seed\n", "cache/seed.txt": "seed 2\n", "old/a.txt": "a\n", "test/a": "" };
  const mine = { "data/mine.db": "1", "cache/deep/mine.db": "2", "old/mine.db": "3" };
  const { cwd, run, read } = await project(script, { files: { ...tracked, ".gitignore": "*.db\n" } });
  writeFiles(cwd, mine);
  const { stdout, exitCode } = await run(["Tidy up"]);
  expect(Object.keys(mine).map(read)).toEqual(Object.values(mine));
  expect(git(cwd, "status", "--porcelain").split("\n")).toEqual([" M notes.txt", " D old/a.txt"]);
  expect(stdout).toMatch(/Left as they are, .*: cache, cache\/seed.txt, data, data\/seed.txt\./);
  expect(exitCode).not.toBe(0);
});

test.skipIf(lacks("sandbox"))("odd names, new attributes and private modes arrive as they should", async () => {
  const edits = [
    "echo more >> $'old\\xe9.txt'; mkdir $'d\\xff'; echo new > $'d\\xff/caf\\xe9.txt'",
    "echo '*.bat eol=crlf' > .gitattributes; echo run > go.bat; echo two > notes.txt",
  ];
  const { cwd, run, read } = await project([bash(edits.join("; ")), done], { files: { ".gitattributes": "" } });
  await execa("bash", ["-c", "echo old > $'old\\xe9.txt'"], { cwd });
  git(cwd, "add", "-A");
  chmodSync(join(cwd, "notes.txt"), 0o600);
  const { stdout } = await run(["Edit"]);
  const bytes = (name) => readFileSync(Buffer.from(join(cwd, name), "latin1"), "utf8");
  expect([bytes("old\xe9.txt"), bytes("d\xff/caf\xe9.txt")], stdout).toEqual(["old\nmore\n", "new\n"]);
  expect([read("go.bat"), statSync(join(cwd, "notes.txt")).mode & 0o777]).toEqual(["run\r\n", 0o600]);
  expect(readdirSync(cwd).filter((name) => name.startsWith(".errand"))).toEqual([]);
});

test.skipIf(lacks("root", "sandbox"))("a disk that fills during delivery leaves every file as it was", async () => {
  const { cwd, env } = await project([bash("echo two > a.txt; seq 400000 >> notes.txt"), done]);
  writeFiles(cwd, { "notes.txt": "never committed\n" });
  const [disk, after] = [tempDir(), tempDir()];
  const script = `mount -t tmpfs -o size=2m small "$1" && cp -a . "$1" && cd "$1" && "$3" "$4" run Edit; cp -a . "$2"`;
  const { stdout } = await execa(
    "unshare",
    ["--mount", "--propagation=private", "sh", "-c", script, "sh", disk, after, process.execPath, CLI],
    { cwd, env: { PATH: process.env.PATH, HOME: tempDir(), TMPDIR: tempDir(), ...env }, extendEnv: false, input: "" },
  );
  expect(readFileSync(join(after, "notes.txt"), "utf8").slice(0, 100)).toBe("never committed\n");
  expect(readdirSync(after).sort()).toEqual([".git", ".github", "notes.txt"]);
  expect(stdout).toContain("No file was changed.");
  git(after, "apply", /is saved in (\S+)/.exec(stdout)[1]);
  expect(existsSync(join(after, "a.txt"))).toBe(true);
});
