import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { mergeBase, reapply } from "../../src/git/merge.ts";
import { git, tempDir, writeFiles } from "../support/repo.ts";
import { forge, intakeOf } from "./forge.ts";

const signal = new AbortController().signal;

afterEach(() => vi.unstubAllEnvs());

async function remoteOf(github, checkout) {
  return (await intakeOf(github, github.events.scheduled(), { checkout })).remote;
}

/** Adds that many empty commits to a branch, in one process. */
function lengthen(github, branch, count) {
  const commit = (n) =>
    `commit refs/heads/${branch}\ncommitter M <m@example.com> ${2e9 + n} +0000\ndata 0\n${n ? "" : `from ${github.tip(branch)}\n`}\n`;
  execFileSync("git", ["fast-import", "--quiet"], {
    cwd: github.bare,
    input: Array.from({ length: count }, (_, n) => commit(n)).join(""),
  });
}

test("one Authorization header is sent, whatever credentials the job has stored", async () => {
  const github = await forge();
  const checkout = github.checkout();
  const home = tempDir();
  const stored = `[http "${github.url}/"]\nextraheader = AUTHORIZATION: basic c3RhbGU=\n`;
  writeFiles(home, {
    "git-credentials-1.config": stored,
    ".gitconfig": `${stored}[http]\nextraheader = Authorization: other\n[url "file:///nowhere/"]\ninsteadOf = ${github.url}/\npushInsteadOf = ${github.url}/\n`,
  });
  git(checkout, "config", `http.${github.url}/.extraheader`, "AUTHORIZATION: basic c3RhbGU=");
  git(checkout, "config", `includeIf.gitdir:${checkout}/.git.path`, join(home, "git-credentials-1.config"));
  vi.stubEnv("GIT_CONFIG_GLOBAL", join(home, ".gitconfig"));

  const remote = await remoteOf(github, checkout);
  await remote.fetch([github.push("topic", { "b.txt": "" })], signal);
  await remote.checkPush(signal);
  expect(new Set(github.gitRequests.map(({ route, authorizations }) => `${route} ${authorizations.length}`))).toEqual(
    new Set(["git fetch 1", "git push 1"]),
  );
  expect(readFileSync(join(remote.repo.gitDir, "config"), "utf8")).not.toMatch(/authorization/i);
});

test("a shallow history is deepened only as far as the base, and the checkout is left alone", async () => {
  const github = await forge();
  lengthen(github, "main", 600);
  const base = github.tip("main");
  const tip = github.push("topic", { "b.txt": "" });
  lengthen(github, "main", 40);
  const checkout = github.checkout();
  const remote = await remoteOf(github, checkout);

  expect(await mergeBase(remote, tip, github.tip("main"), signal)).toBe(base);
  expect(Number(await remote.repo.git(["rev-list", "--count", tip]))).toBeLessThan(300);
  expect(git(checkout, "rev-list", "--count", "--all")).toBe("1");
});

test("a full clone stays full, and what is here already is not fetched", async () => {
  const github = await forge();
  const base = github.push("main", { "b.txt": "" });
  const checkout = github.checkout({ depth: 0 });
  const remote = await remoteOf(github, checkout);
  await remote.fetch([git(checkout, "rev-parse", "HEAD^")], signal);
  expect(github.gitRequests).toEqual([]);

  expect(
    await mergeBase(remote, github.push("topic", { "c.txt": "" }), github.push("main", { "d.txt": "" }), signal),
  ).toBe(base);
  expect([remote.repo.gitDir, join(checkout, ".git")].filter((dir) => existsSync(join(dir, "shallow")))).toEqual([]);
});

test("branches with no common history have no base", async () => {
  const github = await forge();
  const orphan = git(github.bare, "commit-tree", "main^{tree}", "-m", "Orphan");
  git(github.bare, "branch", "orphan", orphan);
  expect(await mergeBase(await remoteOf(github), orphan, github.tip("main"), signal)).toBeUndefined();
});

test("a submodule's server is never asked", async () => {
  const github = await forge({ ".gitmodules": "" });
  const checkout = github.checkout();
  const tip = github.push("topic", {
    ".gitmodules": `[submodule "lib"]\npath = lib\nurl = ${github.store("lib.git", "")}\n`,
  });
  await (await remoteOf(github, checkout)).fetch([tip], signal);
  expect(github.downloads).toEqual([]);
});

test("a passing server error is retried, and the signal ends a server that never answers", async () => {
  const github = await forge();
  const remote = await remoteOf(github);
  github.fail("git fetch", { status: 503 });
  expect([...(await remote.branches(signal)).keys()]).toEqual(["main"]);
  github.fail("git fetch", { hang: true });
  await expect(remote.branches(AbortSignal.timeout(300))).rejects.toMatchObject({ name: "TimeoutError" });
}, 20_000);

test("a change is reapplied on a tree that has moved, across a rename, and a clash is reported", async () => {
  const github = await forge();
  const from = github.tip("main");
  const to = github.push("change", { "a.txt": "one\ntwo\nthree\nfour\n" });
  const renamed = github.push("moved", { "a.txt": null, "b.txt": "one\ntwo\nthree\n" });
  const clashing = github.push("clash", { "a.txt": "one\ntwo\nthree\nvier\n" });
  const { repo } = await remoteOf(github, github.checkout({ depth: 0 }));

  const { tree, conflicts } = await reapply(repo, { from, to, onto: renamed });
  expect([conflicts, await repo.git(["show", `${tree}:b.txt`])]).toEqual([[], "one\ntwo\nthree\nfour"]);
  expect((await reapply(repo, { from, to, onto: clashing })).conflicts).toEqual(["a.txt"]);
});
