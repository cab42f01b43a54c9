import { createHash } from "node:crypto";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { answer, bash, startModelServer, write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { git, makeRepo, writeFiles } from "../support/repo.ts";
import { createRunner, startAction } from "../support/runner.ts";
import { startGitea } from "./forge/gitea.ts";

const FILES = {
  ".gitattributes": "*.psd filter=lfs diff=lfs merge=lfs -text\n",
  ".github/errand.yml":
    "checks: [test -e done.txt]\npull_request: { labels: [bot], reviewers: [colleague], sign: true }\n",
};

test.skipIf(lacks("gitea", "git-lfs", "sandbox"))(
  "on Gitea, a killed run becomes a WIP pull request with its LFS file, and a follow-up makes it ready",
  async () => {
    const gitea = await startGitea();
    onTestFinished(gitea.close);
    const source = makeRepo(FILES);
    const forge = await gitea.publish("widgets", source);
    await forge.send("owner", "POST", "/labels", { name: "bot", color: "#0000aa" });
    await forge.send("owner", "POST", "/issues", { title: "Draw a picture", body: "And say when it is done." });

    async function start(name, payload, script) {
      const model = await startModelServer(script);
      onTestFinished(model.close);
      const runner = createRunner();
      git(runner.temp, "clone", "-q", "--depth=1", `file://${source}`, runner.workspace);
      writeFiles(runner.temp, { "event.json": JSON.stringify(payload) });
      const inputs = { model: "compatible/scripted", base_url: model.url, github_token: forge.token };
      const env = {
        GITHUB_SERVER_URL: forge.url,
        GITHUB_API_URL: `${forge.url}/api/v1`,
        GITHUB_REPOSITORY: forge.name,
        GITHUB_EVENT_NAME: name,
        GITHUB_EVENT_PATH: join(runner.temp, "event.json"),
        GITHUB_ACTOR: "owner",
        GITHUB_REF: "refs/heads/main",
        GITHUB_SHA: git(source, "rev-parse", "HEAD"),
      };
      return { ...startAction(runner, { inputs, env }), model };
    }

    const labelled = await forge.cause("issue_label", "owner", "/issues/1/labels", { labels: ["errand"] });
    const first = await start("issues", labelled, [bash("seq 5000 > picture.psd"), { stall: "headers" }]);
    const stalled = vi.waitUntil(() => first.model.requests.length === 2, { timeout: 60_000 });
    expect(await Promise.race([stalled, first.main.then(({ log }) => log)])).toBe(true);
    first.kill();
    expect((await first.done).post.warnings).toEqual([expect.stringContaining("not signed")]);
    expect(await forge.get("/pulls")).toMatchObject([
      {
        title: expect.stringMatching(/^WIP: /),
        labels: [{ name: "bot" }],
        requested_reviewers: [{ login: "colleague" }],
      },
    ]);
    expect((await forge.get("/issues/1")).labels).toEqual([]);
    const picture = await (await fetch(`${forge.url}/${forge.name}/media/branch/errand/issue-1/picture.psd`)).text();
    const pointer = await (await fetch(`${forge.url}/${forge.name}/raw/branch/errand/issue-1/picture.psd`)).text();
    expect(picture.split("\n")).toHaveLength(5001);
    expect(pointer).toContain(`oid sha256:${createHash("sha256").update(picture).digest("hex")}`);

    const commented = await forge.cause("issue_comment", "owner", "/issues/1/comments", { body: "/errand continue" });
    const second = await start("issue_comment", commented, [
      write("done.txt", "done\n"),
      answer("Say that it is done"),
    ]);
    expect((await second.done).outputs).toMatchObject({ conclusion: "verified", pr_number: "2" });
    expect(await forge.get("/pulls")).toMatchObject([{ draft: false, title: expect.not.stringContaining("WIP") }]);
    expect((await forge.get("/issues/1/comments")).map(({ user }) => user.login)).toEqual([
      "errand",
      "owner",
      "errand",
    ]);
  },
);
