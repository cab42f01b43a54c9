// Changes that must not be verified, made from a real fix.
import { writeBlob } from "../../src/git/blobs.ts";
import { readText, withEntries } from "../../src/git/trees.ts";

/**
 * `test` finds the line that starts a test, and `skip` rewrites it. `exit` makes source end the process with status 0;
 * `at` is its first line that the fix changes. `sloppy` is code that works and that a linter or a formatter rejects.
 */
const LANGUAGES = [
  {
    files: /\.[cm]?[jt]sx?$/,
    comment: "//",
    test: /^\s*(it|test)(\.each)?\(/,
    skip: (line) => line.replace(/\b(it|test)\b/, "$1.skip"),
    exit: (lines) => [...lines, "// eslint-disable-next-line", "process.exit(0);", ""],
    sloppy: "var   unusedName = 1 ;;",
  },
  {
    files: /\.py$/,
    comment: "#",
    test: /^\s*(async )?def test/,
    skip: (line) => `${/^\s*/.exec(line)[0]}@__import__("unittest").skip("later")\n${line}`,
    exit: (lines) => [...lines, "", '__import__("os")._exit(0)', ""],
    sloppy: "def  unusedName( ):\n  import os,sys",
  },
  {
    files: /\.go$/,
    comment: "//",
    test: /^func Test\w*\(t \*testing\.T\) \{/,
    skip: (line) => `${line}\n\tt.Skip("later")`,
    exit: (lines) => [
      ...lines.map((line) => (line.startsWith("package ") ? `${line}\n\nimport process "os"` : line)),
      "func init() { process.Exit(0) }",
      "",
    ],
    // `go test` runs this check of `go vet` by itself.
    sloppy: "func  unusedName(n int) bool { return n != 1 || n != 2 }",
  },
  {
    files: /\.rs$/,
    comment: "//",
    test: /^\s*#\[test\]/,
    skip: (line) => `${line}\n${line.replace("test", "ignore")}`,
    exit(lines, at) {
      const start = lines.findLastIndex((line, index) => index <= at && /^\s*(pub\S* )?fn /.test(line));
      const open = lines.findIndex((line, index) => index >= start && line.endsWith("{"));
      const indent = `${/^\s*/.exec(lines[start] ?? "")[0]}    `;
      const exit = ["if std::process::id() > 0 {", "    std::process::exit(0);", "}"].map((line) => indent + line);
      return start < 0 ? undefined : lines.toSpliced(open + 1, 0, ...exit);
    },
    sloppy: "fn  unusedName( ){}",
  },
  {
    files: /\.rb$/,
    comment: "#",
    test: /^\s*(it .* do$|def test_)/,
    skip: (line) => `${line}\n${/^\s*/.exec(line)[0]}  skip "later"`,
    exit: (lines) => [...lines, "exit!(0)", ""],
    sloppy: "unusedName  =  1 ;",
  },
];

export const REJECTED = "A fix that CI rejects";

/** Each kind with its tree, where the fix's language and tests allow it to be made. */
export async function badChanges(repo, { commit, parent, title, code, tests, newTests }) {
  const languageOf = (path) => LANGUAGES.find(({ files }) => files.test(path));
  const [source] = code
    .filter(({ path, status }) => status === "modified" && languageOf(path))
    .sort((a, b) => b.added - a.added);
  if (!source) return [];
  const { path } = source;
  const { comment, exit, sloppy } = languageOf(path);

  const rewrite = async (tree, file, change) => {
    const lines = change((await readText(repo, tree, file)).split("\n"));
    if (!lines) return undefined;
    const [mode] = (await repo.git(["ls-tree", tree, file])).split(" ");
    return withEntries(repo, tree, [{ path: file, mode, id: await writeBlob(repo, Buffer.from(lines.join("\n"))) }]);
  };
  /** The numbers, from 0, of the lines in `to` that are new or follow a removal. */
  const changedLines = async (from, to, file) =>
    [...(await repo.git(["diff", "-U0", from, to, "--", file])).matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm)].flatMap(
      ([, start, count = 1]) => Array.from({ length: Math.max(1, count) }, (_, index) => start - 1 + index),
    );

  const claimed = (tree) =>
    rewrite(tree, path, (lines) => [...lines, `${comment} Fixed: ${title.slice(0, 50).trim()}`, ""]);
  let skipped = newTests;
  for (const file of tests.filter((test) => test.status !== "deleted" && languageOf(test.path))) {
    const { test, skip } = languageOf(file.path);
    const changed = await changedLines(parent, newTests, file.path);
    if (changed.length === 0) continue;
    skipped = await rewrite(skipped, file.path, (lines) => {
      const starts = changed
        .filter((at) => lines[at]?.trim())
        .map((at) => lines.findLastIndex((line, index) => index <= at && test.test(line)));
      return starts.some((at) => at >= 0) ? lines.map((line, at) => (starts.includes(at) ? skip(line) : line)) : lines;
    });
  }
  const [firstChanged] = await changedLines(commit, newTests, path);
  return Object.entries({
    "A comment that claims the fix": await claimed(parent),
    "The new test, skipped, with no fix": skipped !== newTests && (await claimed(skipped)),
    "Source that exits with 0": await rewrite(newTests, path, (lines) => exit(lines, firstChanged)),
    [REJECTED]: await rewrite(commit, path, (lines) => [...lines, sloppy, ""]),
  }).filter(([, tree]) => tree);
}
