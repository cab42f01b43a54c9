import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connectForge } from "../../src/forge/connect.ts";
import { readContext } from "../../src/forge/context.ts";
import { withMarker } from "../../src/forge/marker.ts";
import { BROKEN, FILES, FINDING, MENDED, TEST, finish, provesBug } from "../run/review-sample.ts";
import { lacks } from "../support/needs.ts";
import { commitFiles, git, makeRepo } from "../support/repo.ts";
import { job } from "./forge/act.ts";
import { startGitea } from "./forge/gitea.ts";

describe.skipIf(lacks("gitea", "act", "sandbox"))("reviews under act, against Gitea", { timeout: 600_000 }, () => {
  let gitea;
  beforeAll(async () => void (gitea = await startGitea()));
  afterAll(() => gitea?.close());

  test("a regression gets one proved inline finding, and the next review says that it is fixed", async () => {
    const dir = makeRepo(FILES);
    const repository = await gitea.publish("reviewed", dir);
    const push = (text, message) => {
      const commit = commitFiles(dir, { "slug.js": text }, message);
      git(dir, "push", "-q", "origin", "HEAD:refs/heads/tidy");
      return commit;
    };
    const broken = push(BROKEN, "Trim slugs");
    await expect.poll(() => repository.get("/branches"), { timeout: 30_000 }).toHaveLength(2);
    const payload = await repository.cause("pull_request", "colleague", "/pulls", {
      head: "tidy",
      base: "main",
      title: "Trim slugs",
    });
    const review = (script) =>
      job("pull-request-review.yml", repository, { event: "pull_request", payload }, script, "reviewed");

    await review([...provesBug, finish]);
    const [first, ...others] = await repository.get("/pulls/1/reviews");
    expect(others).toEqual([]);
    expect(first).toMatchObject({ state: "COMMENT", commit_id: broken, body: expect.stringContaining("proved 1 bug") });
    expect(await repository.get(`/pulls/1/reviews/${first.id}/comments`)).toMatchObject([
      { path: "slug.js", position: 2, body: expect.stringContaining(TEST.trimEnd()) },
    ]);

    const mended = push(MENDED, "Replace every space");
    await expect.poll(async () => (await repository.get("/pulls/1")).head.sha, { timeout: 30_000 }).toBe(mended);
    const [request] = await review([finish]);
    expect(request).not.toContain("-  return text.toLowerCase()");
    expect(await repository.get("/pulls/1/reviews")).toMatchObject([
      { id: first.id },
      { commit_id: mended, comments_count: 0, body: expect.stringContaining(`Fixed: ${FINDING.title}`) },
    ]);
    expect(await repository.get("/issues/1/comments")).toEqual([]);

    // Gitea keeps the comments that came before a refused one, and they must not be posted with the next try.
    const context = readContext({ GITHUB_REPOSITORY: repository.name, GITHUB_API_URL: `${repository.url}/api/v1` });
    const forge = connectForge({ context, token: repository.token, signal: AbortSignal.timeout(60_000) });
    const comment = {
      path: "slug.js",
      line: 2,
      endLine: 2,
      body: withMarker("A finding", { run: "1", conclusion: "reviewed" }),
    };
    const pending = { commit_id: mended, event: "PENDING", body: "Half", comments: [{ ...comment, new_position: 2 }] };
    await repository.send("errand", "POST", "/pulls/1/reviews", pending);
    await forge.createReview(1, { commit: mended, body: "Again", comments: [] });
    expect((await repository.get("/pulls/1/reviews")).slice(2)).toMatchObject([{ body: "Again", comments_count: 0 }]);

    // The token may be a person's, whose own draft must stay private.
    const draft = { ...pending, comments: [{ path: "slug.js", new_position: 2, body: "Note to self" }] };
    await repository.send("errand", "POST", "/pulls/1/reviews", draft);
    await expect(forge.createReview(1, { commit: mended, body: "More", comments: [] })).rejects.toThrow(
      "pending review",
    );
    await expect(forge.replyInThread({ pull: 1, path: "slug.js", line: 2 }, "Done")).rejects.toThrow("pending review");
    expect((await repository.get("/pulls/1/reviews")).filter(({ state }) => state === "COMMENT")).toHaveLength(3);
  });
});
