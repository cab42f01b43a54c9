import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { detectProjects } from "../../src/checks/manifests.ts";
import { ROOT } from "../support/needs.ts";
import { json, treeFiles } from "../proof/trees.ts";

const CONTENTS = {
  "package.json": json({ scripts: { build: "tsc", test: "vitest" } }),
  Makefile: "build:\ntest: build\n",
};
const detect = async (files, directory = ".") =>
  (await detectProjects(treeFiles(files), directory)).flatMap(({ checks }) => checks);

const page = readFileSync(join(ROOT, "docs/checks.md"), "utf8");
const documented = /^\| Files +\| Checks.*\n.*\n((\|.*\n)+)/m
  .exec(page)[1]
  .trim()
  .split("\n")
  .map((row) =>
    row
      .split("|")
      .slice(1, 3)
      .map((cell) => [...cell.matchAll(/`(.*?)`/g)].map(([, code]) => code)),
  );

test.each(documented)(
  "%j gives the documented checks, at the top and in a working directory",
  async (paths, checks) => {
    const under = (prefix) => Object.fromEntries(paths.map((path) => [prefix + path, CONTENTS[path] ?? ""]));
    expect(await detect(under(""))).toEqual(checks);
    expect(await detect({ ...under("apps/a b/"), "apps/other/Cargo.toml": "" }, "apps/a b")).toEqual(checks);
    expect(await detect(under("app/"), "./app/")).toEqual(checks);
  },
);

test.each([
  [
    "npm's placeholder is no test",
    { "package.json": json({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }) },
    [],
  ],
  ["a broken package.json gives nothing", { "package.json": "{" }, []],
  [
    "packageManager outranks a lock",
    { "package.json": json({ packageManager: "pnpm@9.0.0", scripts: { test: "x" } }), "yarn.lock": "" },
    ["pnpm test"],
  ],
  ["Bun runs tests without a script", { "package.json": "{}", "bun.lockb": "", "a.test.ts": "" }, ["bun test"]],
  ["Python without tests gives nothing", { "pyproject.toml": "" }, []],
  ["pytest files need no manifest", { "calc.py": "", "test_calc.py": "" }, ["python3 -m pytest"]],
  [
    "a stray Python test does not make a Python project",
    { "Cargo.toml": "", "tools/test_a.py": "" },
    ["cargo build", "cargo test --no-fail-fast"],
  ],
  [
    "a Cargo workspace is tested whole",
    { "Cargo.toml": "[workspace]\r\n" },
    ["cargo build --workspace", "cargo test --workspace --no-fail-fast"],
  ],
  [
    "go.work gives its modules",
    { "go.work": "go 1.22\nuse (\n\t./a\n\t./b\n)\n", "a/a.go": "" },
    ["go build -o /dev/null ./a/... ./b/...", "go test ./a/... ./b/..."],
  ],
  [
    "each toolchain counts, and then make does not",
    { ...CONTENTS, "pom.xml": "" },
    ["npm run build", "npm test", "mvn -B test"],
  ],
  ["make's variables are no targets", { Makefile: "test := 1\r\nall check: x\r\n" }, ["make all", "make check"]],
])("%s", async (_, files, checks) => {
  expect(await detect(files)).toEqual(checks);
});

test("a package in a monorepo uses the lock and the wrapper above it", async () => {
  expect(await detect({ "pnpm-lock.yaml": "", "a/b/package.json": CONTENTS["package.json"] }, "a/b")).toEqual([
    "pnpm run build",
    "pnpm test",
  ]);
  expect(await detect({ gradlew: "", "a/b/build.gradle.kts": "" }, "a/b")).toEqual(["../../gradlew test"]);
});
