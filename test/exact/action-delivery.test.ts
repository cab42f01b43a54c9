// The action finds its checkout, and its log neither damages a patch nor feeds the job's problem matchers.
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeBlob } from "../../src/git/blobs.ts";
import { openRepository } from "../../src/git/repository.ts";
import { withEntries } from "../../src/git/trees.ts";
import { savePatch } from "../../src/publish/patch.ts";
import { BRANCH, FIX, done, fix, startSample } from "../app/action/sample.ts";
import { GITHUB_TOKEN } from "../app/conversation/running.ts";
import { answer, bash, together } from "../support/model-server.ts";
import { git, makeRepo, tempDir } from "../support/repo.ts";

/** Reads nothing until the step has set its outputs, as a busy runner may. */
const SLOW_READER = `"$@" | { for _ in {1..300}; do [ -s "$GITHUB_OUTPUT" ] && break; sleep 0.1; done; sleep 0.5; cat; }`;

/** Runs the command as the model, with the push refused and no artifact service. */
async function unpushed(sample, command) {
  mkdirSync(join(sample.github.bare, "hooks"), { recursive: true });
  writeFileSync(join(sample.github.bare, "hooks/pre-receive"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const run = await sample.run([together(fix, bash(command)), done], {
    env: { ACTIONS_RESULTS_URL: "" },
    command: ["bash", "-c", SLOW_READER, "runner", process.execPath],
    post: false,
  });
  return { ...run, comment: sample.comments()[0].body };
}

test.each([
  ["plain text", "echo more >> README.md"],
  [
    "a token, odd bytes and CRLF",
    "sed -i s/old/new/ fixture latin.txt crlf.txt; cp fixture $'copy\\xe9'; ln -s fixture link",
  ],
  ["over 4 MiB", "seq 300000 > numbers.txt; head -c 4000000 /dev/urandom > noise.bin"],
])("the patch in the log gives the exact tree: %s", async (_, command) => {
  const files = {
    fixture: `${GITHUB_TOKEN}\nold\n`,
    "latin.txt": Buffer.from("caf\xe9\nold\n", "latin1"),
    "crlf.txt": "one\r\nold\r\n",
  };
  await using sample = await startSample({ files });
  const { log, comment, outputs } = await unpushed(sample, command);
  const printed = join(tempDir(), "printed.patch");
  // The runner ends a line at a carriage return too.
  const [, text = ""] = /::group::The change, as a patch\n([^]*?)::endgroup::/.exec(log) ?? [];
  writeFileSync(printed, text.replace(/\r\n?/g, "\n"));
  const [fromLog, fromFile] = [printed, outputs.patch_file].map((patch) => {
    const clone = sample.github.checkout();
    git(clone, "apply", "--index", patch);
    return git(clone, "write-tree");
  });
  expect(fromLog).toBe(fromFile);
  expect(text.includes("+hello")).toBe(command.startsWith("echo"));
  expect(log).not.toContain(GITHUB_TOKEN);
  expect(comment).toContain("printed in the step's log");
});

test("a large patch waits for the post step when time is short, and is called lost only there", async () => {
  const repo = await openRepository(makeRepo({ a: "a" }), tempDir());
  const id = await writeBlob(repo, randomBytes(4_000_000));
  const tree = await withEntries(repo, repo.head, [{ path: "noise.bin", mode: "100644", id }]);
  const change = { patchFile: "", start: { commit: repo.head }, tree };
  const save = async (isLastTry) => {
    const [context, delivery] = [{ state: { mode: "pr", isLastTry }, log: { group() {} } }, { problems: [] }];
    return [await savePatch(context, change, delivery, { repo, deadline: Date.now() }), delivery.patch];
  };
  expect([await save(false), await save(true)]).toEqual([
    [false, undefined],
    [false, "lost"],
  ]);
});

test.each([
  ["no working_directory", { path: "sub", folder: "" }],
  ["the checkout as working_directory", { path: "sub", folder: "sub" }],
  [
    "a folder from the workspace, and another repository around it",
    { path: "src/sub", folder: "src/sub/lib", around: true },
  ],
  ["a folder from the checkout", { path: "sub", folder: "lib" }],
])("a checkout with a path is found: %s", async (_, { path, folder, around }) => {
  await using sample = await startSample({ files: { "lib/a.txt": "a\n" }, checks: ["true"] });
  const prepare = (workspace) => {
    makeRepo(undefined, around ? workspace : join(workspace, "other"));
    sample.github.checkout({ dir: join(workspace, path) });
  };
  const options = { checkout: false, prepare, inputs: { working_directory: folder } };
  const { outputs, log } = await sample.run([bash("echo here > here.txt"), done], options);
  expect(outputs.pr_number, log).toBe("2");
  expect(sample.github.read(BRANCH, folder.endsWith("lib") ? "lib/here.txt" : "here.txt")).toBe("here");
});

test("two checkouts of the repository are named, with the way to choose", async () => {
  await using sample = await startSample();
  const prepare = (workspace) => ["base", "head"].map((path) => sample.github.checkout({ dir: join(workspace, path) }));
  const { log } = await sample.run(FIX, { checkout: false, prepare });
  expect(log).toMatch(/several checkouts of \S+: base, head\. Name one in "working_directory"/);
});

test("no line of the log matches a problem matcher", async () => {
  // A diagnostic of each usual form, and a pattern such as a matcher for it has.
  const diagnostics = {
    "src/a.ts(3,7): error TS2322: Wrong type.": /^\S.*\(\d+,\d+\):\s+(error|warning)\s+TS\d+/,
    "a.js: line 5, col 1, Error - Unused. (no-unused-vars)": /^.+:\sline\s\d+,\scol\s\d+/,
    "  3:7  warning  Unused  no-unused-vars": /^\s+\d+:\d+\s+(error|warning|info)\s/,
    "main.go:4:2: undefined: x": /^\s*.+\.go:(\d+:\d+:)? /,
    "main.go: no line number": /^\s*.+\.go:(\d+:\d+:)? /,
    '  File "a.py", line 3, in f': /^\s*File\s".*",\sline\s\d+,\sin\s/,
    "a.py:1:1: F401 unused import": /^[^:]*:\d+:\d+: \w\d+ /,
    "error[E0308]: mismatched types": /^(warning|error)(\[.*\])?: /,
    'Exception in thread "main" java.lang.Error': /^Exception in thread ".*" /,
  };
  const text = Object.keys(diagnostics).join("\n");
  await using sample = await startSample({ files: { "output.txt": text }, checks: ["cat output.txt"] });
  const { log, requests } = await sample.run([together(fix, bash("cat output.txt")), answer(`Fix it\n\n${text}`)]);
  const lines = log.split("\n").filter((line) => !line.startsWith("::"));
  expect(lines.filter((line) => Object.values(diagnostics).some((matcher) => matcher.test(line)))).toEqual([]);
  expect(log.replaceAll("\u2060", "")).toContain(text);
  expect(requests[1].last).toContain(text);
});
