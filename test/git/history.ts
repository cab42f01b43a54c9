import { execFileSync } from "node:child_process";
import { git, tempDir } from "../support/repo.ts";

/**
 * A repository with a long history, made in one go. Each commit is `{ files, message?, branch?, from?, merge? }`, where
 * `from` and `merge` are indexes of earlier commits. Gives the folder and the commits' ids.
 */
export function makeHistory(commits) {
  const dir = tempDir();
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const stream = commits.map(({ files = {}, message, branch = "main", from, merge }, index) =>
    [
      `commit refs/heads/${branch}\nmark :${index + 1}\n`,
      `committer Sample <sample@example.com> ${1_700_000_000 + index * 60} +0000\n`,
      data(message ?? `Commit ${index}`),
      from === undefined ? "" : `from :${from + 1}\n`,
      merge === undefined ? "" : `merge :${merge + 1}\n`,
      ...Object.entries(files).map(([path, text]) => `M 644 inline ${path}\n${data(text)}`),
    ].join(""),
  );
  git(dir, "init", "-q", "--initial-branch=main");
  const listing = commits.map((_, index) => `get-mark :${index + 1}\n`);
  const options = { cwd: dir, input: [...stream, "\n", ...listing].join(""), encoding: "utf8" };
  const ids = execFileSync("git", ["fast-import", "--quiet"], options).trim().split("\n");
  git(dir, "reset", "-q", "--hard");
  return { dir, ids };
}
