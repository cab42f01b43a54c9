import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { API_KEY } from "../../support/action.ts";
import { answer, bash, call, failure, write } from "../../support/model-server.ts";
import { git } from "../../support/repo.ts";
import { MANIFEST } from "../../support/runner.ts";
import { BRANCH, EDITS, FIX, done, fix, startSample } from "./sample.ts";

test("verified: a labelled issue becomes one commit, a ready pull request, one comment and every output", async () => {
  await using sample = await startSample({ policy: "models: { compatible/scripted: { input: 1, output: 5 } }" });
  const { github } = sample;
  const usage = { input: 1200, cached: 1000, output: 30 };
  const run = await sample.run([
    { ...fix, usage },
    { ...done, usage },
  ]);

  expect(run.errors).toEqual([]);
  expect(run.exitCode).toBe(0);
  expect(Object.keys(run.outputs).sort()).toEqual(Object.keys(MANIFEST.outputs).sort());
  expect(run.outputs).toMatchObject({
    conclusion: "verified",
    summary: "Fix the greeting\n\nIt had a letter missing.",
    branch_name: BRANCH,
    commit_sha: github.tip(BRANCH),
    pr_number: "2",
    pr_url: github.pulls[0].html_url,
    input_tokens: "2400",
    cached_tokens: "2000",
    output_tokens: "60",
  });
  expect(Number(run.outputs.cost)).toBeGreaterThan(0);
  expect(git(github.bare, "log", "--format=%an|%cn|%s", `main..${BRANCH}`)).toBe(
    "github-actions[bot]|github-actions[bot]|Fix the greeting",
  );
  expect(github.pulls).toMatchObject([
    { title: "Fix the greeting", draft: false, body: expect.stringContaining("Closes #1") },
  ]);
  expect(sample.comments()).toMatchObject([{ conclusion: "verified", commit: github.tip(BRANCH) }]);
  expect(sample.comments()[0].body).toContain("2,400");
  expect(run.summary).toContain(run.outputs.pr_url);
  expect(github.reactions).toEqual([{ kind: "issue", id: 1, content: "eyes" }]);
  expect(github.issue(1).labels).toEqual([]);
  expect(github.calls.filter(({ route }) => route !== EDITS).length).toBeLessThan(15);

  expect(readFileSync(run.outputs.patch_file, "utf8")).toContain("+hello");
  expect(existsSync(run.outputs.transcript_file)).toBe(true);
  expect(readdirSync(dirname(run.outputs.patch_file))).not.toContain("repository.git");
  expect(sample.artifacts).toEqual([]);
  expect(run.exported).toBe("");
  expect(run.post).toMatchObject({ exitCode: 0, log: "" });
});

const spoil = write("greeting.txt", "bye\n");
test.each([
  ["unverified", 0, true, { checks: [] }, FIX],
  ["checks_failed", 1, true, { checks: ["grep -q hel greeting.txt"], policy: "limits: { repairs: 0 }" }, [spoil, done]],
  ["partial", 1, true, { policy: "limits: { steps: 2 }" }, [fix, bash("true"), bash("true")]],
  ["blocked", 1, undefined, {}, [write(".github/workflows/ci.yml", "on: push\n"), answer("I may not.")]],
  ["no_change", 0, undefined, {}, [answer("Nothing is wrong.")]],
])(
  "%s: the step exits with %i, and the comment and the pull request agree",
  async (conclusion, code, draft, given, script) => {
    await using sample = await startSample(given);
    const run = await sample.run(script);
    expect([run.outputs.conclusion, run.exitCode, run.errors.length]).toEqual([conclusion, code, code]);
    expect(sample.github.pulls.map((pull) => pull.draft)).toEqual(draft ? [true] : []);
    expect(sample.comments()).toMatchObject([{ conclusion }]);
    expect(sample.github.issue(1).labels).toEqual([]);
  },
);

test("the log says on which tree each check ran, and why a change is unverified", async () => {
  await using sample = await startSample({ checks: ["no-such-program"] });
  const { log } = await sample.run(FIX);
  expect(log).toMatch(/^no-such-program could not start on the change \(/m);
  expect(log).toMatch(/^Conclusion: unverified.*\n.*could run here/m);
});

test("skipped: a stranger's comment costs no model call and gets no answer", async () => {
  await using sample = await startSample();
  const run = await sample.run(FIX, { event: sample.github.events.commented(1, "/errand fix", { by: "stranger" }) });
  expect([run.outputs.conclusion, run.exitCode, run.requests.length]).toEqual(["skipped", 0, 0]);
  expect(sample.github.calls.filter(({ method }) => method !== "GET")).toEqual([]);
});

describe("error: one message that names the fix, no stack and no retry", () => {
  test.each([
    ["a missing key", { inputs: { model: "anthropic/claude-sonnet-5-6", api_key: "" } }, /api_key/, true],
    ["a wrong key", { inputs: { api_key: "not-the-right-key" } }, /api_key/, true],
    ["no model", { inputs: { model: "" } }, /"?model"?/, true],
    ["an unknown model", { script: [failure(404, "The model does not exist")] }, /model/, true],
    ["a broken policy", { policy: "limits: { timout: 1m }" }, /errand\.yml:2.*timeout/, true],
    ["a folder outside the checkout", { inputs: { working_directory: ".." } }, /working_directory/, true],
    ["a token that may not push", { rights: { contents: "read" } }, /contents: write/, true],
    ["a token that may not comment", { rights: { issues: "read" } }, /issues: write/, false],
    ["no checkout", { checkout: false }, /actions\/checkout/, false],
    ["a misspelt choice", { inputs: { deliver: "pull" } }, /"deliver" is "pull".*"workspace"/, false],
    ["a bad timeout", { inputs: { timeout: "soon" } }, /"timeout"/, false],
  ])("%s", async (_name, { script = FIX, policy, rights, ...options }, message, isTold) => {
    await using sample = await startSample({ policy });
    Object.assign(sample.github.rights, rights);
    const run = await sample.run(script, options);
    expect([run.outputs.conclusion, run.exitCode]).toEqual(["error", 1]);
    expect(run.errors).toEqual([expect.stringMatching(message)]);
    expect(run.log).not.toMatch(/^\s+at /m);
    expect(run.requests.length).toBeLessThanOrEqual(script !== FIX || options.inputs?.api_key ? 1 : 0);
    expect(sample.comments().map(({ conclusion }) => conclusion)).toEqual(isTold ? ["error"] : []);
    expect(run.post.log).toBe("");
  });
});

test("a run with no issue reports in its pull request and its summary, with the structured result", async () => {
  await using sample = await startSample();
  const inputs = { prompt: "Fix it.", output_schema: '{"type":"object","properties":{"letters":{"type":"number"}}}' };
  const script = [fix, call("submit_result", { letters: 1 }), done];
  const run = await sample.run(script, { event: sample.github.events.dispatched(), inputs });
  expect(run.outputs).toMatchObject({ conclusion: "verified", structured_output: '{"letters":1}' });
  expect(run.outputs.branch_name).toMatch(/^errand\/task-\d+$/);
  expect(sample.github.comments).toEqual([]);
  for (const report of [sample.github.pulls[0].body, run.summary]) expect(report).toContain("It had a letter missing.");
});

test.each([{}, { sandbox: "off" }])(
  "`deliver: workspace` with %j changes only the checkout, and needs no right to write",
  async (more) => {
    await using sample = await startSample();
    Object.assign(sample.github.rights, { contents: "read", issues: "read" });
    const run = await sample.run([bash("echo '* @me' > CODEOWNERS"), ...FIX], {
      inputs: { deliver: "workspace", ...more },
    });
    expect(run.outputs).toMatchObject({ conclusion: "verified", branch_name: "", pr_url: "" });
    expect(git(run.workspace, "status", "--porcelain")).toBe(" M greeting.txt");
    expect(sample.github.tip(BRANCH)).toBeUndefined();
  },
);

test.each([{}, { sandbox: "off" }])(
  "`deliver: none` with %j leaves the checkout alone and a patch that applies",
  async (more) => {
    await using sample = await startSample();
    const run = await sample.run([write("new/file.txt", "new\n"), ...FIX], { inputs: { deliver: "none", ...more } });
    expect(run.outputs).toMatchObject({ conclusion: "verified", branch_name: "" });
    expect(git(run.workspace, "status", "--porcelain")).toBe("");
    execFileSync("git", ["apply", run.outputs.patch_file], { cwd: run.workspace });
    expect(git(run.workspace, "status", "--porcelain")).toBe(" M greeting.txt\n?? new/");
    expect(sample.artifacts).toHaveLength(1);
    expect(sample.comments()[0].body).toContain(`--name ${sample.artifacts[0].name}`);
  },
);

test("`mode: plan` shares the budget over the waiting issues, and needs no model", async () => {
  await using sample = await startSample({ issue: { labels: ["errand"] } });
  sample.github.addIssue({ labels: ["errand"] });
  const inputs = { mode: "plan", max_cost: "5", model: "", api_key: "" };
  const run = await sample.run([], { event: sample.github.events.scheduled(), inputs });
  expect([run.exitCode, run.outputs.count]).toEqual([0, "2"]);
  expect(JSON.parse(run.outputs.matrix).include).toEqual([1, 2].map((issue) => ({ issue, max_cost: 2.5 })));
  expect(run.summary).toContain("Issue #2");
});

test("nothing that is published holds a secret or becomes a workflow command", async () => {
  const stored = ["checkout", "credential", "91d4c7"].join("-");
  const hostile = `::add-mask::x\n  ::error::forged\nsee ##[add-path]/evil\r::stop-commands::x\n${API_KEY} ${stored}`;
  await using sample = await startSample({ issue: { body: hostile }, files: { "hostile.txt": hostile } });
  const header = `AUTHORIZATION: basic ${btoa(`x-access-token:${stored}`)}`;
  const prepare = (workspace) => git(workspace, "config", `http.${sample.github.url}/.extraheader`, header);
  const text = `Fix ::error::it ${API_KEY}\n\n${hostile} ${sample.github.token} @everyone fixes #7`;
  const run = await sample.run([{ ...bash("cat hostile.txt # ##[error]x"), text }, fix, answer(text)], { prepare });

  expect(run.outputs.conclusion).toBe("verified");
  expect(new Set(run.commands.map(({ name }) => name))).toEqual(new Set(["group", "endgroup"]));
  expect(run.log.replaceAll("\u2060", "")).toContain("::error::forged");
  const message = git(sample.github.bare, "log", "-1", BRANCH);
  const transcript = readFileSync(run.outputs.transcript_file, "utf8");
  const published = JSON.stringify([
    run.log,
    run.outputs,
    run.summary,
    message,
    transcript,
    sample.comments(),
    sample.github.pulls,
  ]);
  for (const secret of [API_KEY, stored, sample.github.token]) expect(published).not.toContain(secret);
  expect(message + sample.github.pulls[0].body).not.toMatch(/fixes #7/);
});
