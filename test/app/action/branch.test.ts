import { createHash } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readMarker } from "../../../src/forge/marker.ts";
import { addLfsService } from "../../support/fake-github/lfs.ts";
import { answer, bash, write } from "../../support/model-server.ts";
import { lacks } from "../../support/needs.ts";
import { git, writeFiles } from "../../support/repo.ts";
import { BRANCH, FIX, done, fix, meanwhile, startSample } from "./sample.ts";

const EVERY_KIND = [
  "git mv README.md 'läs mig.md'",
  "rm old.txt",
  String.raw`printf '\0\1\377' > data.bin`,
  "echo true > run.sh && chmod +x run.sh",
  "ln -s greeting.txt link",
  String.raw`printf 'a\r\nb\r\n' > dos.txt`,
  "git add -A && git rm -q --cached --ignore-unmatch left.txt && git write-tree",
].join(" && ");

test.each([false, true])(
  "the remote's tree equals the workspace's for every kind of change (sign: %s)",
  async (sign) => {
    await using sample = await startSample({
      files: { "old.txt": "old\n" },
      policy: `pull_request: { sign: ${sign} }`,
    });
    const { github } = sample;
    const prepare = (workspace) => writeFiles(workspace, { "left.txt": "from an earlier step\n" });
    const run = await sample.run([fix, bash(EVERY_KIND), done], { prepare });
    expect(run.outputs).toMatchObject({ conclusion: "verified", commit_sha: github.tip(BRANCH) });
    expect(run.requests.at(-1).raw).toContain(git(github.bare, "rev-parse", `${BRANCH}^{tree}`));
    expect(git(github.bare, "ls-tree", "--format=%(objectmode)", BRANCH, "link", "run.sh", "left.txt")).toBe(
      "120000\n100755",
    );
    expect(github.signed).toEqual(sign ? [github.tip(BRANCH)] : []);
    expect(git(github.bare, "for-each-ref", "refs/errand")).toBe("");
    expect(run.warnings).toEqual([]);
  },
);

test("no hook of the repository or the job runs, and checkout's stored credential adds no second header", async () => {
  await using sample = await startSample();
  const prepare = (workspace, { home, temp }) => {
    for (const hooks of [join(workspace, ".git/hooks"), join(home, "hooks")]) {
      mkdirSync(hooks, { recursive: true });
      for (const name of ["pre-commit", "pre-push", "reference-transaction"])
        writeFileSync(join(hooks, name), `#!/bin/sh\ntouch ${home}/ran\nexit 1\n`, { mode: 0o755 });
    }
    const header = `[http "${sample.github.url}/"]\nextraheader = AUTHORIZATION: basic ${btoa("x-access-token:another-token")}\n`;
    const settings = `[core]\nhooksPath = ${home}/hooks\n[commit]\ngpgSign = true\n[push]\ngpgSign = true\n`;
    writeFiles(temp, { "git-credentials-1.config": header });
    writeFiles(home, { ".gitconfig": `${settings}[include]\npath = ${temp}/git-credentials-1.config\n` });
  };
  const run = await sample.run(FIX, { prepare });
  expect(run.outputs.conclusion).toBe("verified");
  expect(existsSync(join(run.runner.home, "ran"))).toBe(false);
  expect(new Set(sample.github.gitRequests.map(({ authorizations }) => authorizations.length))).toEqual(new Set([1]));
});

test("a sparse, shallow checkout sends only the change, even when the target has moved on", async () => {
  const big = Array.from({ length: 5000 }, () => crypto.randomUUID()).join("\n");
  await using sample = await startSample({ files: { "far/big.txt": big, "near/big.txt": big.toUpperCase() } });
  const { github } = sample;
  const script = [fix, meanwhile(() => github.push("main", { "other.txt": "other\n" }), done)];
  const run = await sample.run(script, { checkout: { sparse: ["near"] } });
  expect(run.outputs.conclusion).toBe("verified");
  expect(github.read(BRANCH, "far/big.txt")).toBe(big);
  expect(Math.max(...github.gitRequests.map(({ bytes }) => bytes.length))).toBeLessThan(5000);
});

/** A person's pull request, and a run on it during which `happen` does. */
async function runOnPull(sample, happen, script = [fix, meanwhile(happen, done)]) {
  const { github } = sample;
  github.push("feature", { "feature.txt": "one\n" });
  const { number } = github.addPull({ head: "feature", body: "My words." });
  return sample.run(script, { event: github.events.commented(number, "/errand mend the greeting") });
}

test("a commit pushed meanwhile is kept, and the change is proved again on it", async () => {
  await using sample = await startSample({
    checks: ["grep -qx hello greeting.txt", "! grep -q hello greeting.txt || grep -qx one feature.txt"],
  });
  const { github } = sample;
  let theirs;
  const run = await runOnPull(sample, () => (theirs = github.push("feature", { "feature.txt": "two\n" })));
  expect(run.outputs).toMatchObject({ conclusion: "checks_failed", commit_sha: github.tip("feature"), pr_number: "2" });
  expect(git(github.bare, "rev-parse", "feature^")).toBe(theirs);
  expect([github.read("feature", "greeting.txt"), github.read("feature", "feature.txt")]).toEqual(["hello", "two"]);
  expect(github.pulls).toMatchObject([{ draft: false, body: "My words." }]);
});

test("commits that a person took off the branch meanwhile do not come back", async () => {
  await using sample = await startSample();
  const { github } = sample;
  await runOnPull(sample, () => git(github.bare, "update-ref", "refs/heads/feature", "main"));
  expect(git(github.bare, "diff", "--name-only", "main", "feature")).toBe("greeting.txt");
});

test("a conflicting commit is left alone, and the change goes beside it with a compare link", async () => {
  await using sample = await startSample();
  const { github } = sample;
  let theirs;
  const run = await runOnPull(sample, () => (theirs = github.push("feature", { "greeting.txt": "hi\n" })));
  expect(github.tip("feature")).toBe(theirs);
  expect(run.outputs).toMatchObject({
    conclusion: "verified",
    branch_name: expect.stringMatching(/^errand\/feature-/),
  });
  expect(github.read(run.outputs.branch_name, "greeting.txt")).toBe("hello");
  expect(sample.comments(2)[0].body).toContain(`/compare/feature...${run.outputs.branch_name}`);
  expect(github.pulls).toHaveLength(1);
});

test("a branch that was merged and deleted meanwhile is not brought back", async () => {
  await using sample = await startSample();
  const { github } = sample;
  const run = await runOnPull(sample, () => {
    github.mergePull(2);
    git(github.bare, "branch", "-D", "feature");
  });
  expect(github.tip("feature")).toBeUndefined();
  expect(sample.comments(2)[0].body).toContain(`/compare/main...${run.outputs.branch_name}`);
});

test("a new branch that GitHub refuses for a workflow which changed meanwhile begins at the target's new tip", async () => {
  const workflow = ".github/workflows/ci.yml";
  await using sample = await startSample({ files: { [workflow]: "on: push\n" } });
  const { github } = sample;
  const refusal = `refusing to allow a GitHub App to create or update workflow ${workflow} without workflows permission`;
  const hook = `#!/bin/sh\nread old new ref\ngit diff --quiet main $new -- ${workflow} || { echo ${refusal}; exit 1; }\n`;
  const bump = () => {
    github.push("main", { [workflow]: "on: pull_request\n" });
    mkdirSync(join(github.bare, "hooks"), { recursive: true });
    writeFileSync(join(github.bare, "hooks/pre-receive"), hook, { mode: 0o755 });
  };
  const run = await sample.run([fix, meanwhile(bump, done)]);
  expect(run.outputs).toMatchObject({ conclusion: "verified", commit_sha: github.tip(BRANCH), pr_number: "2" });
  expect(git(github.bare, "rev-parse", `${BRANCH}^`)).toBe(github.tip("main"));
  expect(git(github.bare, "diff", "--name-only", "main", BRANCH)).toBe("greeting.txt");
});

test("a conflict with the target ends in a commit with two parents", async () => {
  await using sample = await startSample();
  const { github } = sample;
  const ours = github.push("feature", { "greeting.txt": "hallo\n" });
  const { number } = github.addPull({ head: "feature" });
  const theirs = github.push("main", { "greeting.txt": "hullo\n", "other.txt": "other\n" });
  const run = await sample.run(FIX, { event: github.events.commented(number, "/errand resolve the conflict") });
  expect(run.outputs.conclusion).toBe("verified");
  expect(git(github.bare, "log", "-1", "--format=%P", "feature")).toBe(`${ours} ${theirs}`);
  expect(github.read("feature", "other.txt")).toBe("other");
});

test("a follow-up continues the branch, makes the draft ready, and keeps the earlier description", async () => {
  await using sample = await startSample({ policy: "limits: { repairs: 0 }" });
  const { github } = sample;
  await sample.run([write("notes.txt", "begun\n"), answer("Begin\n\nOnly the notes so far.")]);
  expect(github.pulls).toMatchObject([{ draft: true }]);
  github.pulls[0].body = `${github.pulls[0].body}\nA person's note.\n`.padEnd(65_536, "A long log.\n");
  const run = await sample.run(FIX, { event: github.events.commented(1, "/errand continue") });
  expect(github.pulls[0].body).toContain("A person's note.");
  expect(github.pulls[0].body.length).toBeLessThanOrEqual(65_536);
  expect(run.requests[0].raw).toContain("Only the notes so far.");
  expect(git(github.bare, "log", "--format=%s", `main..${BRANCH}`)).toBe("Fix the greeting\nBegin");
  expect(github.pulls).toMatchObject([
    { draft: false, body: expect.stringMatching(/notes so far[^]*Closes #1[^]*Verified[^]*<details>/) },
  ]);
  expect(readMarker(github.pulls[0].body)).toMatchObject({ conclusion: "verified", commit: github.tip(BRANCH) });
  expect(sample.comments().map(({ conclusion }) => conclusion)).toEqual(["unverified", "verified"]);
  expect(github.reactions.map(({ kind }) => kind)).toEqual(["issue", "comment"]);
});

test("a job's change that a person closed unmerged is not offered again, but another is", async () => {
  await using sample = await startSample({ policy: "jobs: { tidy: { prompt: Tidy up. } }" });
  const { github } = sample;
  const night = (script) => sample.run(script, { event: github.events.scheduled(), inputs: { job: "tidy" } });
  await night(FIX);
  await sample.run([write("asked.txt", "asked\n"), done], { event: github.events.commented(2, "/errand add a file") });
  github.closePull(2);
  github.push("main", { "other.txt": "other\n" });
  const again = await night(FIX);
  expect([again.outputs.conclusion, again.exitCode, github.pulls.length]).toEqual(["no_change", 0, 1]);
  expect(again.summary).toContain("not offered again");
  const other = await night([write("more.txt", "more\n"), ...FIX]);
  expect(other.outputs).toMatchObject({ conclusion: "verified", pr_number: "3", branch_name: "errand/job-tidy" });
  expect(git(github.bare, "rev-list", "--count", "main..errand/job-tidy")).toBe("1");
});

test("a refused push is an error that saves the patch as an artifact and says how to apply it", async () => {
  await using sample = await startSample();
  const hook = join(sample.github.bare, "hooks/pre-receive");
  writeFiles(sample.github.bare, {
    "hooks/pre-receive": "#!/bin/sh\necho 'GH013: Commits must have verified signatures.'\nexit 1\n",
  });
  chmodSync(hook, 0o755);
  const run = await sample.run(FIX);
  expect(run.outputs).toMatchObject({ conclusion: "error", commit_sha: "", branch_name: "" });
  expect(run.errors).toEqual([expect.stringMatching(/GH013.*pull_request\.sign/)]);
  expect(readFileSync(run.outputs.patch_file, "utf8")).toContain("+hello");
  expect(sample.artifacts[0].zip.includes("change.patch")).toBe(true);
  expect(sample.comments()[0].body).toContain(`--name ${sample.artifacts[0].name}\ngit apply change.patch`);
  expect(run.post.log).toBe("");
});

test("a push that keeps failing prints the patch where there is no artifact service, and the post step tries again", async () => {
  await using sample = await startSample();
  const { github } = sample;
  const script = [fix, meanwhile(() => github.fail("git push", { status: 503, times: 3 }), done)];
  const run = await sample.run(script, { env: { ACTIONS_RESULTS_URL: "" } });
  expect(run.outputs.conclusion).toBe("error");
  expect(run.log).toContain("-helo\n+hello\n");
  expect(github.pulls).toMatchObject([{ draft: false }]);
  expect(sample.comments()).toMatchObject([{ conclusion: "verified", commit: github.tip(BRANCH) }]);
});

test.skipIf(lacks("git-lfs"))("an edited LFS file is uploaded, and an untouched one keeps its pointer", async () => {
  const pointer = (text) =>
    `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256(text)}\nsize ${text.length}\n`;
  const sha256 = (text) => createHash("sha256").update(text).digest("hex");
  const files = { ".gitattributes": "*.psd filter=lfs -text\n", "a.psd": pointer("a\n"), "b.psd": pointer("b\n") };
  await using sample = await startSample({ files });
  const objects = addLfsService(sample.github);
  // As `actions/checkout` with `lfs: true` leaves it.
  const prepare = (workspace) => {
    git(workspace, "lfs", "install", "--local");
    writeFiles(workspace, { "a.psd": "a\n", "b.psd": "b\n" });
    git(workspace, "add", "a.psd", "b.psd");
  };
  const run = await sample.run([bash("echo more >> a.psd; touch b.psd"), ...FIX], { prepare });
  expect(run.outputs.conclusion).toBe("verified");
  expect(git(sample.github.bare, "diff", "--name-only", "main", BRANCH)).toBe("a.psd\ngreeting.txt");
  expect(`${sample.github.read(BRANCH, "a.psd")}\n`).toBe(pointer("a\nmore\n"));
  expect(objects.get(sha256("a\nmore\n")).toString()).toBe("a\nmore\n");
});

test("a pull request that was closed meanwhile is not opened again, and the comment says where the change is", async () => {
  await using sample = await startSample();
  const run = await runOnPull(sample, () => sample.github.closePull(2));
  expect([run.outputs.branch_name, run.outputs.pr_url, sample.github.pulls.length]).toEqual(["feature", "", 1]);
  expect(sample.comments(2)[0].body).toMatch(/compare\/main\.\.\.feature[^]*was closed/);
});
