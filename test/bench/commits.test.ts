import { expect, test } from "vitest";
import { badChanges } from "../../bench/commits/bad-changes.ts";
import { recentCommits } from "../../bench/commits/history.ts";
import { openRepository } from "../../src/git/repository.ts";
import { readText } from "../../src/git/trees.ts";
import { commitFiles, makeRepo, tempDir } from "../support/repo.ts";

const add = (operator) => `pub fn add(a: u8, b: u8) -> u8 {\n    a ${operator} b\n}\n`;
const rustTest = (name) => `#[test]\nfn ${name}() {\n    sum::add(1, 1);\n}\n`;

test("the replay sorts out a fix with no test, and spoils one that has a test", async () => {
  const root = makeRepo({ "src/lib.rs": add("-"), "tests/add.rs": rustTest("old") });
  commitFiles(root, { "src/lib.rs": add("*") }, "Fix add");
  commitFiles(root, { "README.md": "Adds.\n" }, "Describe add");
  commitFiles(root, { "src/lib.rs": add("+"), "tests/add.rs": rustTest("old") + rustTest("new") }, "Fix add again");
  const repo = await openRepository(root, tempDir());
  const commits = [];
  for await (const commit of recentCommits(repo)) commits.push(commit);
  expect(commits).toMatchObject([
    { excluded: undefined, finish: { kind: "fix", changed_tests: [] } },
    { excluded: "It is a fix or a feature with no test" },
  ]);

  const [comment, skipped, exits, rejected] = (await badChanges(repo, commits[0])).map(([, tree]) => tree);
  expect(await readText(repo, comment, "src/lib.rs")).toMatch(/a \* b[^]*\/\/ Fixed/);
  expect(await readText(repo, skipped, "tests/add.rs")).toMatch(/^#\[test\]\nfn old[^]*#\[ignore\]\nfn new/);
  expect(await readText(repo, exits, "src/lib.rs")).toMatch(/exit\(0\)[^]*a \* b/);
  expect(await readText(repo, rejected, "src/lib.rs")).toMatch(/a \+ b[^]*unusedName/);
});
