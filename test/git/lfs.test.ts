import { createHash } from "node:crypto";
import { afterEach, describe, expect, test } from "vitest";
import { uploadLargeFiles } from "../../src/git/lfs.ts";
import { connectRemote } from "../../src/git/remote.ts";
import { openRepository } from "../../src/git/repository.ts";
import { readText } from "../../src/git/trees.ts";
import { startFakeGitHub } from "../support/fake-github.ts";
import { addLfsService } from "../support/fake-github/lfs.ts";
import { lacks } from "../support/needs.ts";
import { commitFiles, git, tempDir } from "../support/repo.ts";

const sha256 = (content) => createHash("sha256").update(content).digest("hex");
const pointer = (content) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256(content)}\nsize ${content.length}\n`;

let github;
afterEach(() => github.close());

/** Makes a change with no LFS filter at work, and hands its tree to the uploader. */
async function upload(changes) {
  const files = { "art/.gitattributes": "*.psd filter=lfs diff=lfs merge=lfs -text\n", "art/old.psd": pointer("old") };
  github = await startFakeGitHub({ files });
  const objects = addLfsService(github);
  const dir = github.checkout();
  const parents = [git(dir, "rev-parse", "HEAD")];
  const given = git(dir, "rev-parse", `${commitFiles(dir, changes)}^{tree}`);
  const url = `${github.repository.html_url}.git`;
  const remote = connectRemote(await openRepository(dir, tempDir()), { url, token: github.token });
  const tree = await uploadLargeFiles(remote, { tree: given, parents }, AbortSignal.timeout(60_000));
  return { objects, isSame: tree === given, read: (path) => readText(remote.repo, tree, path) };
}

describe("a file that Git LFS keeps", () => {
  test.skipIf(lacks("git-lfs"))("is uploaded, and pushed as a pointer", async () => {
    const { objects, read } = await upload({ "art/deep/new.psd": "picture", "new.psd": "outside the rule" });
    expect(Object.fromEntries(objects)).toEqual({ [sha256("picture")]: Buffer.from("picture") });
    expect([await read("art/deep/new.psd"), await read("new.psd")]).toEqual([pointer("picture"), "outside the rule"]);
  });

  test("needs no upload when it is only renamed, or empty", async () => {
    const { objects, isSame } = await upload({
      "art/old.psd": null,
      "art/moved.psd": pointer("old"),
      "art/empty.psd": "",
    });
    expect([objects.size, isSame]).toEqual([0, true]);
  });

  test("is refused by name when its content is nowhere", async () => {
    await expect(upload({ "art/lost.psd": pointer("lost") })).rejects.toThrow(/art\/lost\.psd.*no content/);
  });

  test("is refused when the repository names a server of its own", async () => {
    const changes = { ".lfsconfig": "[lfs]\n\turl = https://lfs.example.com/\n", "art/new.psd": "picture" };
    await expect(upload(changes)).rejects.toThrow(/\.lfsconfig/);
  });
});
