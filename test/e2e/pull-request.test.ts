import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { call, startModelServer, write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { commitFiles, git, makeRepo } from "../support/repo.ts";
import { runExample } from "./forge/act.ts";
import { startGitea } from "./forge/gitea.ts";

describe.skipIf(lacks("gitea", "act", "sandbox"))("under act, against Gitea", { timeout: 600_000 }, () => {
  let gitea;
  beforeAll(async () => void (gitea = await startGitea()));
  afterAll(() => gitea?.close());

  test("the model reads what a colleague would have, and the pull request is written as one would", async () => {
    const dir = makeRepo({ "greeting.txt": "helo\n", ".github/errand.yml": "checks: [grep -qx hello greeting.txt]" });
    for (const name of ["a", "b", "c"]) commitFiles(dir, { [name]: "" }, `feat: add ${name}`);
    const repository = await gitea.publish("colleague", dir);
    const { send, get, cause } = repository;
    const run = async (event, payload, script, conclusion) => {
      const model = await startModelServer(script);
      const options = { event, payload, modelUrl: model.url };
      const result = await runExample("gitea.yml", repository, options).finally(() => model.close());
      expect(result.conclusions, result.log).toEqual([conclusion]);
      return model.requests[0]?.raw;
    };

    await send("stranger", "POST", "/issues", { title: "The greeting is misspelt" });
    await send("owner", "POST", "/issues", { title: "An older typo", body: "The keyboard drops letters." });
    const form = new FormData();
    form.set("attachment", new Blob(["printed helo at start\n"]), "start.log");
    const { uuid } = await send("stranger", "POST", "/issues/1/assets", form);
    await send("stranger", "PATCH", "/issues/1", { body: `Same cause as #2. [start.log](/attachments/${uuid})` });
    const reply = await send("stranger", "POST", "/issues/1/comments", { body: "It began in version 2." });
    await send("stranger", "POST", "/issues/1/comments", { body: "Sly" });

    const file = { content: btoa("theirs"), new_branch: "theirs" };
    await send("colleague", "POST", "/contents/theirs.txt", file);
    const theirs = await send("colleague", "POST", "/pulls", {
      head: "theirs",
      base: "main",
      title: "Mine",
      body: "Fixes #1",
    });
    await run("issues", await cause("issue_label", "owner", "/issues/1/labels", { labels: ["errand"] }), [], "skipped");
    expect((await get("/issues/1/comments")).at(-1).body).toContain(theirs.html_url);

    const asked = await cause("issue_comment", "owner", "/issues/1/comments", {
      body: `/errand see ${reply.html_url}`,
    });
    const finish = call("finish", {
      outcome: "done",
      kind: "fix",
      title: "Spell it right",
      body: "A letter was missing.",
    });
    const first = await run("issue_comment", asked, [write("greeting.txt", "hello\n"), finish], "verified");
    for (const text of [
      "printed helo at start",
      "The keyboard drops letters.",
      "It began in version 2.",
      "not shown 1 reply",
    ])
      expect(first).toContain(text);
    expect(first).not.toContain("Sly");
    const pull = await get("/pulls/4");
    expect(pull.title).toBe("fix: spell it right");

    await send("owner", "PATCH", "/pulls/4", { body: `${pull.body}\r\n\r\nMerge this on Monday.` });
    await send("owner", "POST", `/statuses/${pull.head.sha}`, {
      state: "failure",
      context: "spelling",
      description: "No notes",
    });
    const review = {
      event: "COMMENT",
      body: "/errand",
      comments: [{ path: "greeting.txt", new_position: 1, body: "Add notes." }],
    };
    const reviewed = await cause("pull_request_review", "colleague", "/pulls/4/reviews", review);
    const [{ id: reviewId }] = await get("/pulls/4/reviews");
    const [{ id }] = await get(`/pulls/4/reviews/${reviewId}/comments`);
    const answer = call("finish", {
      outcome: "done",
      reply: "docs: add notes",
      threads: [{ id, reply: "They are in notes.md." }],
    });
    const second = await run("pull_request_review", reviewed, [write("notes.md", "Hello\n"), answer], "verified");
    for (const text of ["No notes", "The greeting is misspelt"]) expect(second).toContain(text);

    const own = (await get("/pulls/4/reviews")).at(-1);
    expect(await get(`/pulls/4/reviews/${own.id}/comments`)).toMatchObject([
      { path: "greeting.txt", position: 1, body: expect.stringContaining("They are in notes.md.") },
    ]);
    expect((await get("/pulls/4")).body).toContain("A letter was missing.\n\nMerge this on Monday.\n\nCloses #1");
    git(dir, "fetch", "-q", "origin", "errand/issue-1");
    expect(git(dir, "log", "--format=%s", "main..FETCH_HEAD")).toBe("docs: add notes\nfix: spell it right");
  });
});
