import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { GOOD, REPORT, TEST, TEST_FILE, finish, regression, reproduce } from "../run/triage-sample.ts";
import { write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { git } from "../support/repo.ts";
import { job } from "./forge/act.ts";
import { startGitea } from "./forge/gitea.ts";

describe.skipIf(lacks("gitea", "act", "sandbox"))("triage under act, against Gitea", { timeout: 600_000 }, () => {
  let gitea;
  beforeAll(async () => void (gitea = await startGitea()));
  afterAll(() => gitea?.close());

  test("an outsider's report gets a failing test and its commit, and a label ends in a verified fix", async () => {
    const { dir, firstBad } = regression({ length: 12, first: 9, policy: "triage: { labels: [bug], per_day: 2 }" });
    const repository = await gitea.publish("triaged", dir);
    await repository.send("owner", "POST", "/labels", { name: "bug", color: "#aa0000" });
    await repository.send("colleague", "POST", "/issues", { title: "A trailing dash after punctuation" });
    await repository.send("colleague", "PATCH", "/issues/1", { state: "closed" });
    await expect.poll(() => repository.get("/issues?state=all&q=trailing"), { timeout: 30_000 }).toHaveLength(1);

    const opened = (issue) => repository.cause("issues", "stranger", "/issues", issue);
    const script = [reproduce(), finish("done", { body: "Thank you.", labels: ["bug"], duplicates: [1] })];
    await job("triage.yml", repository, { event: "issues", payload: await opened(REPORT) }, script, "reproduced");
    const [{ body }, ...others] = await repository.get("/issues/2/comments");
    expect(others).toEqual([]);
    expect(body).toContain(TEST);
    expect(body).toContain(`**The first bad commit is** ${firstBad.slice(0, 12)}`);
    expect(body).toContain("#1 (closed)");
    expect(await repository.get("/issues/2/labels")).toMatchObject([{ name: "bug" }]);
    expect(await repository.get("/branches")).toHaveLength(1);

    await job("triage.yml", repository, { event: "issues", payload: await opened(REPORT) }, [], "skipped");

    const payload = await repository.cause("issue_label", "owner", "/issues/2/labels", { labels: ["errand"] });
    const fix = [write("slug.js", GOOD), finish("done", { title: "Drop the trailing dash" })];
    await job("gitea.yml", repository, { event: "issues", payload }, fix, "verified");
    expect(await repository.get("/pulls")).toMatchObject([
      { draft: false, body: expect.stringContaining("Closes #2") },
    ]);
    git(dir, "fetch", "-q", "origin", "errand/issue-2");
    expect(`${git(dir, "show", `FETCH_HEAD:${TEST_FILE}`)}\n`).toBe(TEST);
  });
});
