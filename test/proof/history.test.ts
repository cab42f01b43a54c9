import { join } from "node:path";
import { expect, test } from "vitest";
import { checkOutAlone, openRepository } from "../../src/git/repository.ts";
import { changesWithTests } from "../../src/proof/history.ts";
import { commitFiles, git, makeRepo, tempDir } from "../support/repo.ts";

const rust = (value, tests) =>
  `pub fn f() -> u8 { ${value} }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn ${tests}() {}\n}\n`;

test("a merge is one change, and only changes to both code and tests count", async () => {
  const cwd = makeRepo({ "app/a.py": "1", "app/test_a.py": "1", "src/lib.rs": rust(1, "one") });
  commitFiles(cwd, { "app/a.py": "2" }, "Only code");
  commitFiles(cwd, { "README.md": "2", "app/test_a.py": "2" }, "Only tests and documents");
  commitFiles(cwd, { "src/lib.rs": rust(2, "one") }, "Only Rust code");
  const inline = commitFiles(cwd, { "src/lib.rs": rust(3, "two") }, "Rust with its tests\r\n\r\nBecause.");
  git(cwd, "switch", "-qc", "side");
  commitFiles(cwd, { "app/a.py": "3" }, "Fix a");
  commitFiles(cwd, { "app/test_a.py": "3" }, "Test a");
  git(cwd, "switch", "-q", "main");
  git(cwd, "merge", "--no-ff", "side", "-m", "Merge pull request #4 from acme/side\n\nRepair a");
  const repo = await openRepository(cwd, tempDir());
  const changesIn = async (folder) => {
    const all = [];
    for await (const change of changesWithTests(repo, repo.head, folder)) all.push(change);
    return all;
  };

  const merge = { commit: repo.head, parent: inline, title: "Repair a", commits: 2, code: [{ path: "app/a.py" }] };
  expect(await changesIn(".")).toMatchObject([
    { ...merge, message: expect.stringMatching(/Repair a\n\nFix a\n\nTest a$/) },
    { commit: inline, title: "Rust with its tests", message: "Rust with its tests\n\nBecause.", commits: 1 },
  ]);
  expect(await changesIn("app")).toMatchObject([merge]);
});

test("a past checkout has the earlier commits and tags, and no later object", async () => {
  const cwd = makeRepo({ "a.txt": "one" });
  git(cwd, "tag", "-a", "v1", "-m", "One");
  const past = commitFiles(cwd, { "a.txt": "two" });
  commitFiles(cwd, { "a.txt": "three" });
  git(cwd, "tag", "-a", "v2", "-m", "Two");
  git(cwd, "gc", "-q");
  const folder = join(tempDir(), "past");
  await checkOutAlone(await openRepository(cwd, tempDir()), past, folder);

  const held = git(folder, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split("\n");
  expect(held).toEqual(git(cwd, "rev-list", "--objects", "--no-object-names", past, "v1").split("\n").sort());
  expect(git(folder, "describe", "--dirty")).toMatch(/^v1-1-g\w+$/);
  expect(git(folder, "status", "--porcelain", "--branch")).toBe("## main");
});
