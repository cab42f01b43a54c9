import { chmodSync, existsSync, readFileSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openRepository } from "../../src/git/repository.ts";
import { changedFiles, filesOf } from "../../src/git/trees.ts";
import { applyToWorkingTree, snapshotWorkingTree } from "../../src/git/working-tree.ts";
import { git, makeRepo, tempDir, writeFiles } from "../support/repo.ts";

const text = (root, path) => readFileSync(join(root, path), "utf8");

/** Two trees that differ by `change`, with the working tree put back to the first. */
async function prepare(files, change) {
  const root = makeRepo(files);
  const repo = await openRepository(root, tempDir());
  const from = (await snapshotWorkingTree(repo)).tree;
  change(root);
  const to = (await snapshotWorkingTree(repo)).tree;
  git(root, "clean", "-qfd");
  git(root, "reset", "-q", "--hard");
  return { root, repo, from, to };
}

test("a snapshot holds staged, unstaged and untracked work, and leaves the index alone", async () => {
  const root = makeRepo({ "a.txt": "a", "b.txt": "b", "gone.txt": "", ".gitignore": "ignored\n" });
  writeFiles(root, { "a.txt": "staged" });
  git(root, "add", "a.txt");
  writeFiles(root, { "b.txt": "unstaged", "gone.txt": null, "né w.txt": "new", ignored: "", ".env": "" });
  git(root, "init", "-q", "nested");
  const index = readFileSync(join(root, ".git/index"));
  const repo = await openRepository(root, tempDir());
  const files = await filesOf(repo, (await snapshotWorkingTree(repo, (path) => path === ".env")).commit);
  expect(files.paths).toEqual([".gitignore", "a.txt", "b.txt", "né w.txt"]);
  expect([await files.read("a.txt"), await files.read("b.txt")]).toEqual(["staged", "unstaged"]);
  expect(readFileSync(join(root, ".git/index"))).toEqual(index);
});

test("a repository with no commit can be snapshotted, and a plain folder is named as the fault", async () => {
  const root = tempDir();
  await expect(openRepository(root, tempDir())).rejects.toThrow("actions/checkout");
  git(root, "init", "-q");
  writeFiles(root, { "a.txt": "a" });
  const repo = await openRepository(root, tempDir());
  expect((await filesOf(repo, (await snapshotWorkingTree(repo)).commit)).paths).toEqual(["a.txt"]);
});

test("applies renames, modes, links, binaries and a file that becomes a folder", async () => {
  const { root, repo, from, to } = await prepare(
    { "old.txt": "kept\n", run: "x\n", lib: "file", "dir/a": "a" },
    (dir) => {
      writeFiles(dir, { "old.txt": null, "new.txt": "kept\n", lib: null, "lib/a.bin": "\0\x01", dir: null });
      writeFiles(dir, { dir: "now a file\n" });
      chmodSync(join(dir, "run"), 0o755);
      symlinkSync("new.txt", join(dir, "link"));
    },
  );
  expect(await changedFiles(repo, from, to)).toEqual(
    expect.arrayContaining([
      { path: "new.txt", from: "old.txt", status: "renamed", added: 0, removed: 0 },
      { path: "lib/a.bin", status: "added" },
      { path: "run", status: "modified", added: 0, removed: 0 },
    ]),
  );
  expect((await applyToWorkingTree(repo, from, to)).skipped).toEqual([]);
  expect((await snapshotWorkingTree(repo)).tree).toBe(to);
  expect([readlinkSync(join(root, "link")), statSync(join(root, "run")).mode & 0o100]).toEqual(["new.txt", 0o100]);
  expect(git(root, "diff", "--cached", "--name-only")).toBe("");
});

test("skips what the user edited or created meanwhile", async () => {
  const { root, repo, from, to } = await prepare({ a: "1", b: "1", c: "1" }, (dir) =>
    writeFiles(dir, { a: "2", b: "2", c: null, d: "2" }),
  );
  writeFiles(root, { a: "mine", c: "mine", d: "mine" });
  expect(await applyToWorkingTree(repo, from, to)).toEqual({ applied: ["b"], skipped: ["a", "c", "d"] });
  expect(["a", "b", "c", "d"].map((path) => text(root, path))).toEqual(["mine", "2", "mine", "mine"]);
});

test("never removes a user's folder to make room for a file", async () => {
  const { root, repo, from, to } = await prepare({ a: "1" }, (dir) => writeFiles(dir, { out: "file" }));
  writeFiles(root, { "out/mine.txt": "mine" });
  expect((await applyToWorkingTree(repo, from, to)).skipped).toEqual(["out"]);
  expect(existsSync(join(root, "out/mine.txt"))).toBe(true);
});

test("writes with the checkout's line endings", async () => {
  const { root, repo, from, to } = await prepare({ ".gitattributes": "*.txt eol=crlf\n", "a.txt": "1\r\n" }, (dir) =>
    writeFiles(dir, { "a.txt": "2\r\n" }),
  );
  await applyToWorkingTree(repo, from, to);
  expect(text(root, "a.txt")).toBe("2\r\n");
});
