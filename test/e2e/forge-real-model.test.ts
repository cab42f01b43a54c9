import { expect, onTestFinished, test } from "vitest";
import { commitFiles } from "../support/repo.ts";
import { runExample } from "./forge/act.ts";
import { startGitea } from "./forge/gitea.ts";
import { ISSUE, buggyRelease } from "./forge/minimist.ts";

const { ERRAND_MODEL: model, ERRAND_BASE_URL: modelUrl } = process.env;

// For example: ERRAND_MODEL=ollama/qwen3 ERRAND_BASE_URL=http://127.0.0.1:11434. The model need not solve the bug.
test.skipIf(!model || !modelUrl)(
  "a trained model's run on a real bug ends in one true report",
  { timeout: 1_800_000 },
  async () => {
    const gitea = await startGitea();
    onTestFinished(gitea.close);
    const dir = await buggyRelease();
    commitFiles(dir, { ".github/errand.yml": "limits: { steps: 8, timeout: 20m }\n" });
    const repository = await gitea.publish("minimist", dir);
    await repository.send("owner", "POST", "/issues", ISSUE);
    const payload = await repository.cause("issue_label", "owner", "/issues/1/labels", { labels: ["errand"] });
    const { log, conclusions } = await runExample("gitea.yml", repository, {
      event: "issues",
      payload,
      model,
      modelUrl,
    });
    console.log(log);

    expect(conclusions).toEqual([expect.not.stringMatching(/error|skipped/)]);
    expect(await repository.get("/issues/1/comments")).toMatchObject([{ body: expect.stringContaining(model) }]);
    expect(await repository.get("/issues/1/labels")).toEqual([]);
    expect(await repository.get("/pulls")).toHaveLength(/pr_number=\d/.test(log) ? 1 : 0);
  },
);
