import { afterEach, describe, expect, test } from "vitest";
import { startScenario } from "../support/action.ts";
import { answer, bash, call, edit, together, write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { git } from "../support/repo.ts";
import { BROKEN, FILES, FINDING, MENDED, TEST, finish, provesBug, testOf } from "./review-sample.ts";

const REVIEWS = "POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews";
let scenario;
afterEach(() => scenario?.close());

async function start({ changes = { "slug.js": BROKEN }, policy = "", files, ...pull } = {}) {
  scenario = await startScenario({ files: { ...FILES, ...files }, policy: `checks: [node --test]\n${policy}` });
  const { github } = scenario;
  const commit = github.push("tidy", changes);
  github.addPull({ head: "tidy", title: "Trim slugs", body: "No dash at either end. See #1.", ...pull });
  github.issue(2).head.sha = commit;
  github.rights.contents = "read";
  const pushed = (script, { inputs, ...options } = {}) =>
    scenario.run(script, { event: github.events.synchronized(2), inputs: { mode: "review", ...inputs }, ...options });
  const asked = (script, words = "/errand review", options = {}) =>
    scenario.run(script, { event: github.events.commented(2, words), ...options });
  return { github, commit, pushed, asked };
}

const visibleLines = ({ body }) => body.split("\n").slice(1).filter(Boolean);
const resultsIn = ({ requests }) =>
  JSON.parse(requests.at(-1).raw)
    .messages.filter(({ role }) => role === "tool")
    .map(({ content }) => content);

describe.skipIf(lacks("sandbox"))("a review", { timeout: 180_000 }, () => {
  test("proves a bug inline, repeats nothing, and hands its test to a fix", async () => {
    const { github, commit, pushed, asked } = await start({ changes: { "slug.js": BROKEN, "yarn.lock": "# lock\n" } });
    const first = await pushed([...provesBug, finish]);
    expect(first.outputs.conclusion, first.log).toBe("reviewed");
    expect(JSON.parse(first.outputs.findings)).toEqual([
      { path: "slug.js", line: 2, title: FINDING.title, proved: true },
    ]);
    for (const part of ["No dash at either end", "Please mend it", "node --test: passed", "2+  const dashed"])
      expect(first.requests[0].raw).toContain(part);
    expect(first.requests[0].raw).not.toContain("# lock");
    expect(github.reviews).toMatchObject([{ state: "COMMENTED", commit_id: commit }]);
    expect(github.reviews[0].body).toMatch(/proved 1 bug in \w{7}.*1 of 1 check passed.*yarn\.lock/);
    expect(github.reviewComments).toMatchObject([{ path: "slug.js", line: 2 }]);
    for (const part of [
      TEST.trimEnd(),
      `\`\`\`suggestion\n${FINDING.suggestion}\n\`\`\``,
      "on the base and with the suggestion",
    ])
      expect(github.reviewComments[0].body).toContain(part);
    expect(github.comments).toEqual([]);

    github.push("main", { "other.js": "// Merged meanwhile.\n" });
    github.push("tidy", { "README.md": "# Slugs\n" });
    const clone = github.checkout({ ref: "tidy", depth: 0 });
    git(clone, "rebase", "-q", "origin/main");
    git(clone, "push", "-q", "--force", github.bare, "tidy");
    const second = await pushed([
      together(write("test/other.test.js", TEST), call("finding", { ...FINDING, title: "Again" })),
      finish,
    ]);
    expect(second.requests[0].raw).toContain("1+# Slugs");
    expect(second.requests[0].raw).not.toMatch(/const dashed|Merged meanwhile/);
    expect(resultsIn(second)[1]).toContain("an earlier review has reported this");
    expect(github.reviews).toHaveLength(1);

    github.rights.contents = "write";
    const fix = await asked([edit("slug.js", '" ", "-"', '/ /g, "-"'), answer("Replace every space")], "/errand");
    expect(fix.outputs.conclusion, fix.log).toBe("verified");
    expect(github.read("tidy", "test/spaces.test.js")).toBe(TEST.trimEnd());

    const third = await pushed([finish]);
    expect(third.outputs.findings).toBe("[]");
    expect(github.reviews[1].body).toContain(`Fixed: ${FINDING.title}`);
    const fourth = await asked([]);
    expect(visibleLines(github.reviews[2]), fourth.log).toEqual([
      expect.stringContaining("already"),
      expect.stringContaining("No tokens"),
    ]);
    expect(github.reviewComments).toHaveLength(1);
  });

  test("marks nothing as proved without a named test that loads and tells the trees apart", async () => {
    const { github, pushed } = await start({
      changes: { "slug.js": BROKEN, "extra.js": "" },
      policy: 'commands: { deny: ["perl *"] }',
    });
    const passing = testOf('assert.equal(slug("a b"), "a-b")');
    const tries = {
      "left out, because they are not tests": {
        command: "node --test test/ok.test.js",
        files: ["test/ok.test.js", "slug.js"],
      },
      "without exit": { command: "exit 1" },
      "without grep": { command: "! grep -q dashed slug.js" },
      "without [": { command: "sh -c '[ ! -e extra.js ]'" },
      "No test runner reported": { command: "node -e 'require(\"./extra.js\"); process.exit(1)'" },
      "does not load": { command: "node --test test/load.test.js", files: ["test/load.test.js"] },
      "writes to slug.js": { command: "node swap.js", files: ["swap.js"] },
      "fails on the base too": { command: "node --test test/never.test.js", files: ["test/never.test.js"] },
      "even when the project's code cannot load": { command: "node --test test/text.test.js" },
      Refused: { command: "perl -e 1" },
      "is not a file in the repository": { files: ["test/absent.test.js"] },
      "has no file": { path: "../slug.js" },
      "has lines 1 to 5": { line: 6 },
    };
    const run = await pushed([
      together(
        write("test/ok.test.js", passing),
        write(
          "test/text.test.js",
          'require("node:test")("text", () => require("assert").ok(!require("fs").readFileSync("slug.js").includes("dashed")));',
        ),
        write("test/never.test.js", testOf("assert.ok(false)")),
        write("test/load.test.js", `if (require("fs").existsSync("extra.js")) require("./absent.js");\n${passing}`),
        write(
          "swap.js",
          `const fs = require("fs"), old = fs.readFileSync("slug.js", "utf8");
fs.writeFileSync("slug.js", old.replace("return dashed", "return 'x'"));
require("child_process").spawnSync("node", ["--test"]);
fs.writeFileSync("slug.js", old);`,
        ),
        edit("slug.js", "return dashed", "return 'x'"),
      ),
      together(
        ...Object.entries(tries).map(([title, fields]) =>
          call("finding", { ...FINDING, suggestion: undefined, files: [], title, ...fields }),
        ),
      ),
      together(
        ...[1, 3, 4].map((line) =>
          call("finding", { path: "slug.js", line, title: `Guess ${line}`, body: "@maintainer <b>" }),
        ),
      ),
      finish,
    ]);
    const results = resultsIn(run).slice(6);
    for (const [index, expected] of Object.keys(tries).entries()) expect(results[index]).toContain(expected);
    expect(results.at(-1)).toContain("only 3 unproved");
    expect(JSON.parse(run.outputs.findings).map(({ proved }) => proved)).toEqual([false, false, false]);
    expect(github.reviewComments).toEqual([]);
    expect(github.reviews[0].body).toContain("<details><summary>3 unproved findings");
    expect(github.reviews[0].body).not.toMatch(/@maintainer|<b>/);
  });

  test("says that a bug is older than the change, and that a check loads no test", async () => {
    const { github, pushed } = await start({ files: { "test/slug.test.js": 'require("absent-library");\n' } });
    const run = await pushed([
      write("test/spaces.test.js", testOf('assert.equal(slug("a_b"), "a-b")')),
      call("finding", { ...FINDING, files: undefined, suggestion: '  const dashed = text.replace("_", "-");' }),
      finish,
    ]);
    expect(run.requests[0].raw).toMatch(/failed as it does on the base.*absent-library/);
    expect(run.requests[0].raw).not.toContain(String(Number.MAX_SAFE_INTEGER));
    expect(resultsIn(run)[1]).toMatch(/^Proved[^]*did not bring the bug/);
    expect(github.reviewComments[0].body).toContain(
      "fails here as it does on the base, and passes with the suggestion",
    );
    expect(github.reviews[0].body).toContain("none of its tests loads");
  });

  test("moves a refused comment to the summary, survives a lost reply, and says that the branch moved", async () => {
    const { github, commit, pushed } = await start();
    let moved;
    github.fail(REVIEWS, { status: 422 });
    github.fail(REVIEWS, { status: 502, after: true });
    await pushed([...provesBug, () => ((moved = github.push("tidy", { "slug.js": MENDED })), finish)]);
    expect(github.reviews).toMatchObject([{ commit_id: commit }]);
    expect(github.reviews[0].body).toContain(TEST.trimEnd());
    expect(github.reviews[0].body).toContain(`moved on to ${moved.slice(0, 7)}`);
    expect(github.reviewComments).toEqual([]);
  });

  test("reads a large diff in parts, and after a kill posts what it has and names the rest", async () => {
    const { github } = await start({
      changes: { "slug.js": BROKEN, "guide.md": "A line of the long guide.\n".repeat(4000) },
    });
    const reached = resolvers();
    const job = await scenario.start([...provesBug, finish, () => (reached.resolve(), { stall: "headers" })], {
      event: github.events.synchronized(2),
      inputs: { mode: "review" },
    });
    await reached.promise;
    job.kill();
    const { requests, log } = await job.done;
    expect(requests[0].raw).not.toContain("long guide");
    expect(requests.at(-1).raw).toContain("long guide");
    expect(github.reviews, log).toHaveLength(1);
    expect(github.reviews[0].body).toMatch(/Not read to the end: `guide\.md`[^]*killed/);
    expect(github.reviewComments).toHaveLength(1);
  });

  test("that is cancelled, or reaches a limit, posts its findings and names what it did not finish", async () => {
    const { github, pushed } = await start({ policy: "limits: { steps: 3 }" });
    const reached = resolvers();
    const job = await scenario.start([...provesBug, () => (reached.resolve(), { stall: "headers" })], {
      event: github.events.synchronized(2),
      inputs: { mode: "review" },
    });
    await reached.promise;
    job.kill("SIGINT");
    expect((await job.done).outputs.conclusion).toBe("partial");
    expect(github.reviews).toMatchObject([{ body: expect.stringMatching(/to the end: `slug\.js`[^]*was cancelled/) }]);
    expect(github.reviewComments).toMatchObject([{ body: expect.stringContaining(TEST.trimEnd()) }]);

    github.fail(REVIEWS, { status: 403 });
    const guess = call("finding", { path: "slug.js", line: 3, title: "A guess", body: "It may trim too much." });
    const limited = await pushed([guess, bash("true"), bash("true")]);
    expect(limited.outputs.conclusion).toBe("partial");
    expect(github.reviews).toHaveLength(1);
    expect(github.commentsOn(2)).toMatchObject([{ body: expect.stringContaining("limit of 3 steps") }]);
    expect(github.commentsOn(2)[0].body).toContain("A guess");
  });

  test("of a fork needs a writer's request and the sandbox, and gets nothing that the policy grants", async () => {
    const { github, commit, pushed, asked } = await start({
      fork: true,
      author: "stranger",
      policy: "env: [GRANTED]\nnetwork: { allow: [example.com] }",
    });
    git(github.bare, "update-ref", "refs/pull/2/head", commit);
    git(github.bare, "update-ref", "-d", "refs/heads/tidy");
    expect((await pushed([])).outputs).toMatchObject({
      conclusion: "skipped",
      summary: expect.stringContaining("fork"),
    });
    const off = await asked([], "/errand review", { inputs: { sandbox: "off" } });
    expect(off.outputs).toMatchObject({ conclusion: "error", summary: expect.stringContaining("needs the sandbox") });

    const run = await asked(
      [bash('echo "[$GRANTED]"; cat slug.js; git show ' + `${github.tip("main")}:slug.js`), finish],
      "/errand Review\nMind the spaces.",
      {
        env: { GRANTED: "yes" },
      },
    );
    expect(run.requests[0].raw, run.log).toMatch(/There is no network[^]*Mind the spaces/);
    expect(resultsIn(run)[0]).toMatch(/^\[\][^]*const dashed[^]*return text/);
    expect(visibleLines(github.reviews[0])).toEqual([
      expect.stringContaining("found no bug"),
      expect.stringContaining("tokens in"),
    ]);
  });

  test("that nobody asked for skips a draft and a job with no key", async () => {
    const { github, pushed } = await start({ draft: true });
    expect((await pushed([])).outputs).toMatchObject({
      conclusion: "skipped",
      summary: expect.stringContaining("draft"),
    });
    github.issue(2).draft = false;
    const { outputs } = await pushed([], { inputs: { model: "openai/gpt-5", api_key: "" } });
    expect(outputs).toMatchObject({ conclusion: "skipped", summary: expect.stringContaining("no key") });
    expect([...github.reviews, ...github.comments]).toEqual([]);
  });
});

function resolvers() {
  let resolve;
  return { promise: new Promise((given) => (resolve = given)), resolve };
}
