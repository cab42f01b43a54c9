import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { answer, bash, call, edit, write } from "../../support/model-server.ts";
import { git, tempDir, writeFiles } from "../../support/repo.ts";
import { KEY, SANDBOXED, errand, project } from "./errand.ts";

const FIX = [edit("notes.txt", "one", "two"), answer("Count to two\n\nIt stopped at one.")];
const CHECKED = { policy: { checks: ["grep -q two notes.txt"] } };

test("applies a proved change, and prints the answer, the diff and the findings without colour", async () => {
  const { run, read, requests } = await project(FIX, CHECKED);
  const { exitCode, stdout, stderr } = await run(["Fix", "the notes"]);
  expect(exitCode).toBe(0);
  expect(read("notes.txt")).toBe("two\n");
  expect(requests[0].raw).toContain("Fix the notes");
  expect(stdout).toMatch(/^Count to two\n\nIt stopped at one\.\n\ndiff --git[^]*-one\n\+two\n\n✓ Verified\./);
  expect(stderr).toContain("grep -q two notes.txt passed on the change");
  expect(stdout + stderr).not.toContain("\x1b");
});

test("leaves uncommitted work, the index and HEAD as they were, and shows that work to the model", async () => {
  const { run, read, cwd, requests } = await project([bash("cat draft.txt staged.txt"), ...FIX]);
  writeFiles(cwd, { "staged.txt": "in the index\n" });
  git(cwd, "add", "staged.txt");
  writeFiles(cwd, { "staged.txt": "edited since\n", "draft.txt": "untracked\n", "notes.txt": "one\nmine\n" });
  const state = () => [git(cwd, "rev-parse", "HEAD"), readFileSync(join(cwd, ".git/index"), "hex")];
  const before = state();
  const { stdout } = await run(["Fix the notes"]);
  expect(state()).toEqual(before);
  expect(["notes.txt", "staged.txt", "draft.txt"].map(read)).toEqual(["two\nmine\n", "edited since\n", "untracked\n"]);
  expect(requests[1].raw).toContain("untracked\\nedited since");
  expect(stdout).not.toContain("draft.txt");
});

test.skipIf(!SANDBOXED)("shows the model no untracked credential but those that the policy exposes", async () => {
  const script = [bash("cat .env .env.test .npmrc *.pem; git log -p"), answer("Looked")];
  const { run, cwd, requests } = await project(script, { policy: { files: { expose: ".env.test" } } });
  writeFiles(cwd, {
    ".env.test": "MODE=exposed\n",
    ".env": "PASSWORD=unseen\n",
    ".npmrc": "fund=false\n_authToken=unseen\n",
    "deploy.pem": `-----BEGIN ${"PRIVATE"} KEY-----\nunseen\n`,
    "public.pem": "-----BEGIN CERTIFICATE-----\n",
  });
  await run(["Look around"]);
  expect(requests[1].raw).toMatch(/MODE=exposed.*fund=false.*BEGIN CERTIFICATE/);
  expect(requests[1].raw).not.toContain("unseen");
});

test.skipIf(!SANDBOXED)("keeps a file that the user edited meanwhile, and says where the patch is", async () => {
  const meanwhile = () => (writeFileSync(join(cwd, "notes.txt"), "mine\n"), answer("Count to two"));
  const { run, read, cwd } = await project([FIX[0], write("new.txt", "new\n"), meanwhile]);
  const { exitCode, stdout } = await run(["Fix the notes"]);
  expect([exitCode, read("notes.txt"), read("new.txt")]).toEqual([5, "mine\n", "new\n"]);
  expect(stdout).toContain("your files changed during the run: notes.txt");
  expect(readFileSync(/saved in (\S+)/.exec(stdout)[1], "utf8")).toContain("+two");
});

test("--deliver none only saves a patch, and --json prints nothing but the outputs", async () => {
  const { run, read, cwd } = await project(FIX, CHECKED);
  const { stdout, stderr } = await run(["-", "--deliver", "none", "--json", "--quiet"], { input: "Fix the notes" });
  const outputs = JSON.parse(stdout);
  expect(outputs).toMatchObject({ conclusion: "verified", summary: "Count to two\n\nIt stopped at one.", cost: "" });
  expect([stderr, read("notes.txt")]).toEqual(["", "one\n"]);
  git(cwd, "apply", outputs.patch_file);
  expect(read("notes.txt")).toBe("two\n");

  const page = join(tempDir(), "run.html");
  expect((await errand(["report", outputs.transcript_file, "-o", page])).stdout).toBe(page);
  expect(readFileSync(page, "utf8")).toMatch(/^<!doctype html>[^]*Count to two/i);
});

test("--json puts notices and files that were left out on standard error", async () => {
  const policy = { mcp: { tracker: { command: ["false"] } } };
  const { run } = await project([bash("echo x > AGENTS.md"), ...FIX], { policy });
  const { stdout, stderr } = await run(["Fix the notes", "--json", "--quiet"]);
  expect(JSON.parse(stdout).conclusion).toBe("unverified");
  expect(stderr).toMatch(/^! .*rotected.*: AGENTS\.md\n! The MCP server tracker .* is left out/);
});

test.each([
  ["workspace", "two\n"],
  ["none", "one\n"],
])("without a sandbox, --deliver %s leaves %j", async (deliver, left) => {
  const { run, read } = await project(FIX, CHECKED);
  const { exitCode } = await run(["Fix the notes", "--sandbox", "off", "--deliver", deliver]);
  expect([exitCode, read("notes.txt")]).toEqual([0, left]);
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"])("%s keeps what was done", async (signal) => {
  const { run, read, requests } = await project([FIX[0], { stall: "headers" }]);
  const running = run(["Fix the notes", "--json"]);
  await vi.waitUntil(() => requests.length === 2, { timeout: 60_000 });
  running.kill(signal);
  const { exitCode, stdout } = await running;
  expect([exitCode, JSON.parse(stdout).conclusion, read("notes.txt")]).toEqual([130, "partial", "two\n"]);
});

test("applies the change even when nobody reads its output any more", async () => {
  const { run, read } = await project(FIX);
  const running = run(["Fix the notes"], { buffer: false });
  running.stdout.destroy();
  running.stderr.destroy();
  expect([(await running).exitCode, read("notes.txt")]).toEqual([0, "two\n"]);
});

test.each([
  ["no_change", 0, [answer("It is fine.")], {}],
  ["checks_failed", 1, FIX, { checks: ["grep -qx one notes.txt"], limits: { repairs: 0 } }],
  ["partial", 3, FIX, { limits: { steps: 1 } }],
  ["blocked", 4, [bash("make"), answer("I may not.")], { commands: { ask: ["make"] } }],
])("%s exits with %i", async (conclusion, code, script, policy) => {
  const { exitCode, stdout } = await (await project(script, { policy })).run(["Fix the notes", "--json"]);
  expect([JSON.parse(stdout).conclusion, exitCode]).toEqual([conclusion, code]);
});

test("runs a job with its own prompt, and skips one that has nothing to do", async () => {
  const jobs = { count: { prompt: "Count on.", when: "echo found-it" }, idle: { prompt: "Rest.", when: "false" } };
  const { run, requests } = await project(FIX, { policy: { jobs } });
  const idle = await run(["--job", "idle"]);
  expect([idle.exitCode, idle.stdout, requests.length]).toEqual([0, expect.stringContaining("Skipped"), 0]);
  await run(["--job", "count", "Gently."]);
  expect(requests[0].raw).toMatch(/Count on\.\\n\\nGently\..*found-it/);
});

test("takes an output schema from a file, and prints the result", async () => {
  const schema = join(tempDir(), "schema.json");
  writeFileSync(schema, JSON.stringify({ type: "object", properties: { lines: { type: "number" } } }));
  const { run } = await project([call("submit_result", { lines: 1 }), answer("One line.")]);
  expect((await run(["--prompt", "Count", "--output-schema", schema])).stdout).toContain('"lines": 1');
});

test("the first --model replaces ERRAND_MODEL, and a second one is added to it", async () => {
  const { run, requests } = await project([{ status: 404 }, answer("Done.")]);
  await run(["Look", "-m", "compatible/first", "-m", "compatible/second"]);
  expect(requests.map(({ body }) => body.model)).toEqual(["first", "second"]);
});

test("neither model text nor file contents can steer a terminal or a runner, or show the key", async () => {
  const nasty = "\x1b]0;title\x07\x1b[2J\x9b1m\r\u202e\n::error::x\n##[error]x";
  const script = [write("notes.txt", nasty), bash(`echo '${nasty}'; exit 1`), answer(`Title\n${nasty} ${KEY}`)];
  const { run } = await project(script);
  const { stdout, stderr } = await run(["Fix the notes"], { env: { GITHUB_ACTIONS: "true" } });
  expect(stdout + stderr).not.toMatch(new RegExp(`[\x1b\x07\x9b\r\u202e]|^\\s*::|##\\[|${KEY}`, "m"));
  expect(stdout).toContain("+\\x1b]0;title\\x07");
});

test("a private key that the model writes is masked as it streams", async () => {
  const body = ["Qk9EWQ", "Zk3vQ8mN1xR7tY5wB2cD9fG4hJ6kL0pS8uV1".repeat(2)].join("");
  const key = ["BEGIN", "END"].map((edge) => `-----${edge} PRIVATE KEY-----`).join(`\n${body}\n${body}\n`);
  const { run } = await project([answer(`Found this\n${key}\nin the notes.`)]);
  const { stdout, stderr } = await run(["Look"]);
  expect(stderr).toMatch(/│ Found this\n│ \[redacted\][^]*│ in the notes\./);
  expect(stdout + stderr).not.toContain(body.slice(0, 20));
});

describe("bad input gets one message, exit code 2 and no stack", () => {
  test.each([
    [[], {}, "The task is empty"],
    [["x"], { ERRAND_MODEL: "" }, "Give --model or set ERRAND_MODEL"],
    [["x"], { ERRAND_API_KEY: "wrong-key-0123" }, "key"],
    [["x", "--timeout", "5"], {}, "must be a duration with its unit"],
    [["x", "--job", "nope"], {}, 'has no job "nope"'],
    [["x", "--policy-file", "notes.txt"], {}, "notes.txt:1: the policy must be a mapping"],
    [["x", "--output-schema", "nope.json"], {}, "--output-schema"],
    [["x", "--deliver", "pr"], {}, "workspace, none"],
    [["x", "--modle", "a/b"], {}, "Did you mean --model?"],
  ])("%j with %j", async (args, env, message) => {
    const { exitCode, stdout, stderr } = await (await project([])).run(args, { env });
    expect([exitCode, stdout]).toEqual([2, ""]);
    expect(stderr).toMatch(/^error: /);
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test("outside a checkout, --json still prints the outputs", async () => {
    const { exitCode, stdout } = await (await project([])).run(["x", "--json"], { cwd: tempDir() });
    expect(exitCode).toBe(2);
    expect(JSON.parse(stdout)).toMatchObject({ conclusion: "error", summary: expect.stringContaining("not a git") });
  });
});
