import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { answer, bash, edit, read, startModelServer, together, write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { commitFiles, git, makeRepo } from "../support/repo.ts";
import { job, runExample } from "./forge/act.ts";
import { startGitea } from "./forge/gitea.ts";
import { ISSUE, buggyRelease, passesNextTests } from "./forge/minimist.ts";

const PNG = Buffer.from("89504e470d0a1a0a0000000d4948445200000001000000010806000000", "hex");

const PRICES = "models: { compatible/scripted: { input: 1, output: 5 } }";

const PROJECT = {
  "package.json": JSON.stringify({
    name: "greeter",
    scripts: { test: "node test.js", lint: "! grep -n 'var ' greet.js" },
  }),
  "package-lock.json": JSON.stringify({ name: "greeter", lockfileVersion: 3, packages: { "": { name: "greeter" } } }),
  "greet.js": 'module.exports = (name) => "Helo " + name;\n',
  "test.js": 'require("assert").match(require("./greet.js")("you"), /you/);\n',
};

function pull(dir, branch) {
  git(dir, "fetch", "-q", "origin", branch);
  git(dir, "checkout", "-q", "--detach", "FETCH_HEAD");
  return git(dir, "rev-parse", "HEAD");
}

describe.skipIf(lacks("gitea", "act", "sandbox"))("under act, against Gitea", { timeout: 600_000 }, () => {
  let gitea;
  beforeAll(async () => void (gitea = await startGitea()));
  afterAll(() => gitea?.close());

  test("a labelled issue on a real package becomes a pull request that passes the next release's tests", async () => {
    const dir = await buggyRelease();
    const repository = await gitea.publish("minimist", dir);
    expect(await passesNextTests(dir)).toBe(false);
    await repository.send("stranger", "POST", "/issues", ISSUE);
    const payload = await repository.cause("issue_label", "owner", "/issues/1/labels", { labels: ["errand"] });

    const guard = "            if (key === '__proto__') return;\n";
    const test = `require('tape')('functions stay clean', function (t) {
    require('../')(['--_.map.constructor.prototype.z', '1']);
    t.equal(Function.prototype.z, undefined);
    t.end();
});\n`;
    const script = [
      read("index.js"),
      together(
        edit("index.js", guard, `${guard}            if (typeof o[key] === 'function') return;\n`),
        write("test/functions.js", test),
      ),
      answer(
        "Stop dotted keys from walking into functions\n\nA key could reach Function.prototype through an inherited method.",
      ),
    ];
    // This example filters on GitHub's way of naming the label.
    const asOnGitHub = { ...payload, action: "labeled", label: payload.issue.labels[0] };
    await job("issue.yml", repository, { event: "issues", payload: asOnGitHub }, script, "verified");

    expect(await repository.get("/pulls")).toMatchObject([
      { title: "Stop dotted keys from walking into functions", head: { ref: "errand/issue-1" }, draft: false },
    ]);
    expect(await repository.get("/issues/1/comments")).toMatchObject([{ body: expect.stringContaining("/pulls/2") }]);
    expect(await repository.get("/issues/1/labels")).toEqual([]);
    pull(dir, "errand/issue-1");
    expect(git(dir, "diff", "--name-only", "main")).toBe("index.js\ntest/functions.js");
    expect(await passesNextTests(dir)).toBe(true);
  });

  test("one story: label, pull request, review, follow-up, a person's commit, a conflict, merge", async () => {
    const dir = makeRepo({ ...PROJECT, ".github/errand.yml": "models: { compatible/scripted: { vision: true } }" });
    const repository = await gitea.publish("story", dir);
    const run = (event, payload, script, conclusion = "verified") =>
      job("gitea.yml", repository, { event, payload }, script, conclusion);
    const branch = "errand/issue-1";

    await repository.send("stranger", "POST", "/issues", { title: "The greeting is misspelt" });
    const form = new FormData();
    form.set("attachment", new Blob([PNG]), "shot.png");
    const { uuid } = await repository.send("stranger", "POST", "/issues/1/assets", form);
    await repository.send("stranger", "PATCH", "/issues/1", {
      body: `It says Helo. ![](/attachments/${uuid}) <!-- Sly -->`,
    });
    const intrusion = await repository.cause("issue_comment", "stranger", "/issues/1/comments", {
      body: "/errand Sly",
    });
    await run("issue_comment", intrusion, [], "skipped");

    const labelled = await repository.cause("issue_label", "owner", "/issues/1/labels", { labels: ["errand"] });
    const [first] = await run("issues", labelled, [
      together(edit("greet.js", "Helo", "Hello"), edit("test.js", "/you/", "/^Hello.* you/")),
      answer("Spell the greeting right"),
    ]);
    expect(first).toContain("It says Helo.");
    expect(first).toContain(PNG.toString("base64"));
    expect(first).not.toContain("Sly");

    const review = {
      event: "REQUEST_CHANGES",
      body: "/errand one more thing",
      comments: [{ path: "greet.js", new_position: 1, body: "Add a comma." }],
    };
    const reviewed = await repository.cause("pull_request_review", "colleague", "/pulls/2/reviews", review);
    const [second] = await run("pull_request_review", reviewed, [
      edit("greet.js", "Hello ", "Hello, "),
      answer("Add a comma"),
      // errand asks once more about the thread.
      answer("Add a comma"),
    ]);
    expect(second).toMatch(
      /Spell the greeting right.*The request to carry out now.*colleague on greet.js:1.*Add a comma\./,
    );

    pull(dir, branch);
    const byHand = commitFiles(dir, { "NEWS.md": "The greeting is spelt right.\n" }, "Add the news");
    git(dir, "push", "-q", "origin", `HEAD:${branch}`);
    pull(dir, "main");
    const moved = commitFiles(dir, { "greet.js": 'module.exports = (name) => "Helo " + name + "!";\n' }, "Exclaim");
    git(dir, "push", "-q", "origin", "HEAD:main");

    const resolved = 'module.exports = (name) => "Hello, " + name + "!";\n';
    const asked = await repository.cause("pull_request_comment", "owner", "/issues/2/comments", {
      body: "/errand update",
    });
    const [, seen] = await run("issue_comment", asked, [
      bash("cat greet.js"),
      write("greet.js", resolved),
      answer("Merge main"),
    ]);
    expect(seen).toContain("<<<<<<< this-branch");
    expect(git(dir, "log", "-1", "--format=%P", pull(dir, branch))).toBe(`${byHand} ${moved}`);

    const merge = () =>
      repository.send("owner", "POST", "/pulls/2/merge", { Do: "merge" }).then(() => "merged", String);
    await expect.poll(merge, { timeout: 60_000, interval: 300 }).toBe("merged");
    pull(dir, "main");
    expect(readFileSync(join(dir, "greet.js"), "utf8")).toBe(resolved);
    expect(git(dir, "ls-files", "NEWS.md")).toBe("NEWS.md");
    expect(await repository.get("/pulls?state=all")).toHaveLength(1);
    await expect.poll(async () => (await repository.get("/issues/1")).state, { timeout: 30_000 }).toBe("closed");
  });

  test("a dispatch and a schedule each end in a pull request", async () => {
    const waiting = "on: workflow_dispatch\njobs: { a: { runs-on: none, steps: [{ run: 'true' }] } }\n";
    const files = { ...PROJECT, ".github/errand.yml": PRICES, ".github/workflows/waiting.yml": waiting };
    const repository = await gitea.publish("prompts", makeRepo(files));
    await repository.send("stranger", "POST", "/issues", { title: "Nothing says how to greet" });
    // With no runner the run only waits, but Gitea records when it was dispatched.
    await repository.send("owner", "POST", "/actions/workflows/waiting.yml/dispatches", { ref: "main" });
    const [{ id: runId }] = (await repository.get("/actions/runs")).workflow_runs;
    const script = (file) => [write(file, "Greets.\n"), answer(`Add ${file}`)];
    const payload = { inputs: { prompt: "Write a guide. See #1." }, sender: { login: "colleague" } };
    const [asked] = await job(
      "dispatch.yml",
      repository,
      { event: "workflow_dispatch", payload, runId },
      script("GUIDE.md"),
      "verified",
    );
    expect(asked).toMatch(/Write a guide\..*Nothing says how to greet/);
    await job("schedule.yml", repository, { event: "schedule" }, script("README.md"), "verified");
    expect((await repository.get("/pulls")).map(({ title }) => title).toSorted()).toEqual([
      "Add GUIDE.md",
      "Add README.md",
    ]);
  });

  test("a plan spreads the backlog over a matrix, and a quiet job calls no model", async () => {
    const policy = `${PRICES}\njobs: { lint: { when: "! npm run lint", prompt: Lint. } }`;
    const repository = await gitea.publish("backlog", makeRepo({ ...PROJECT, ".github/errand.yml": policy }));
    for (const number of [1, 2]) {
      await repository.send("stranger", "POST", "/issues", { title: `Wish ${number}` });
      await repository.send("owner", "POST", `/issues/${number}/labels`, { labels: ["errand"] });
    }
    // Gitea's times are whole seconds.
    const labelledAt = (await repository.get("/issues/2")).updated_at;
    const sly = () => repository.send("stranger", "PATCH", "/issues/2", { body: `Sly ${Date.now()}` });
    await expect.poll(async () => (await sly()).updated_at, { timeout: 10_000, interval: 300 }).not.toBe(labelledAt);

    const model = await startModelServer([write("WISH.md", "Granted.\n"), answer("Grant the wish")]);
    const { log, conclusions } = await runExample("backlog.yml", repository, {
      event: "schedule",
      modelUrl: model.url,
    });
    await model.close();
    expect(log).toContain('{"include":[{"issue":1,"max_cost":10},{"job":"lint","max_cost":10}]}');
    expect(log).toContain("#2 was updated after it was labelled");
    expect(conclusions.toSorted(), log).toEqual(["no_change", "skipped", "verified"]);
    expect(model.requests).toHaveLength(2);
  });
});
