import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacks } from "../support/needs.ts";
import { commitFiles, git, makeRepo, tempDir, writeFiles } from "../support/repo.ts";
import { MODES, openWork, privateCommit } from "./fixture.ts";

const FILES = { "a.txt": "a\n", "src/b.txt": "b\n", ".gitignore": "node_modules/\n*.log\n" };
const GIT = "git -c user.name=M -c user.email=m@example.com";

function clone(origin, ...options) {
  const dir = join(tempDir(), "clone");
  git(origin, "clone", "-q", ...options, `file://${origin}`, dir);
  return dir;
}

describe.each(MODES)("with sandbox: %s", (sandbox) => {
  test("carries renames, deletions, binaries, modes, links, CRLF and odd names into a fresh workspace", async () => {
    const { sh, snapshot, open, tree } = await openWork(makeRepo({ ...FILES, f: "f", "d/x": "x", "e/y": "y" }), {
      sandbox,
    });
    expect((await snapshot()).tree).toBe(tree);
    await sh(String.raw`mv src lib; chmod +x a.txt; printf '\0\377' > bin; ln -s a.txt link; printf 'x\r\n' > 'né "w".txt'
      echo n > $'new\nline'; rm f; mkdir f; echo in > f/in; rm -r d; echo d > d; rm -r e; ln -s lib e; echo no > x.log`);
    if (process.platform === "linux") await sh(String.raw`echo latin > $'caf\351'`);
    const taken = await snapshot();
    expect(taken.warnings).toEqual([]);
    const listing =
      "rm -f x.log; find . -name .git -prune -o -type l -print -o -type f -exec cksum {} + | sort; test -x a.txt";
    const proof = await open("proof", taken.tree);
    expect(await proof.sh(listing)).toBe(await sh(listing));
    expect((await proof.snapshot()).tree).toBe(taken.tree);
  });

  test.each([
    ["commits on another branch", `git checkout -qb other; git add -A; ${GIT} commit -qm x`],
    ["stashes and pops", `${GIT} stash -qu; ${GIT} stash pop -q`],
    ["hides its edit from git", "git update-index --assume-unchanged a.txt; echo '*' > .git/info/exclude"],
    ["removes .git", "rm -rf .git"],
    ["starts a new repository", "rm -rf .git; git init -q"],
    [
      "nests repositories",
      `git init -q new; git init -q new/deep; git -C new/deep add .; cd new/deep; ${GIT} commit -qm x`,
    ],
  ])("gives the final files of a model that %s", async (_, mischief) => {
    const { sh, snapshot } = await openWork(makeRepo(FILES), { sandbox });
    await sh(`set -e; echo edited > a.txt; mkdir -p new/deep; echo c > new/deep/c.txt; ${mischief}`);
    expect((await snapshot()).changed).toEqual({ "a.txt": "edited\n", "new/deep/c.txt": "c\n" });
  });

  test("a snapshot depends on the files alone, not on earlier ones", async () => {
    const { sh, snapshot, tree } = await openWork(makeRepo(FILES), { sandbox });
    await sh("echo 1 > out.tmp; echo z > a.txt");
    await snapshot();
    await sh("echo '*.tmp' >> .gitignore");
    expect(Object.keys((await snapshot()).changed)).toEqual([".gitignore", "a.txt"]);
    await sh("git checkout -q .; rm out.tmp");
    expect((await snapshot()).tree).toBe(tree);
  });

  test("names the ignored files that a program wrote, but for build output, and takes no encoded leftover", async () => {
    const dir = makeRepo({ ...FILES, ".gitignore": "data/\n*.local\n*.log\ncoverage/\n" });
    writeFiles(dir, {
      "app.local": `host = db.internal\n${"x".repeat(70)}\n`,
      "data/old.csv": "old",
      "data/same.csv": "",
    });
    const { sh, snapshot } = await openWork(dir, { sandbox });
    await sh(`base64 < app.local > one.txt; od -An -vtx1 app.local | tr -d ' \\n' > two.txt; base64 < a.txt > three.txt
      mkdir coverage; seq 3 | tee data/new.csv data/old.csv run.log coverage/index.html`);
    const { changed, warnings } = await snapshot();
    expect(Object.keys(changed)).toEqual(["three.txt"]);
    expect(warnings).toEqual([
      expect.stringMatching(/hold content that an earlier step.*: one\.txt, two\.txt\.$/),
      expect.stringMatching(/earlier step left these.*: data\/old\.csv\.$/),
      expect.stringMatching(/git ignores.*: data\/new\.csv\.$/),
    ]);
  });

  test("shows what earlier steps left but never takes it, even once it is no longer ignored", async () => {
    const dir = makeRepo(FILES);
    writeFiles(dir, { "report.xml": "r", "tmp/notes": "n", "node_modules/x/i.js": "1", "old.log": "l" });
    makeRepo({ "tool.sh": "t" }, join(dir, "tools"));
    const { sh, snapshot } = await openWork(dir, { sandbox });
    expect(await sh("cat report.xml tmp/notes tools/tool.sh")).toBe("rnt");
    await sh("rm .gitignore; echo more >> report.xml; echo mine > tmp/mine");
    expect(await snapshot()).toMatchObject({
      changed: { ".gitignore": null, "tmp/mine": "mine\n" },
      entries: { length: 2 },
      warnings: [expect.stringMatching(/earlier step.*report\.xml/)],
    });
  });

  test("starts from a commit that the checkout lacks, whatever earlier steps did to tracked files", async () => {
    const dir = makeRepo({ ...FILES, "same.txt": "s" });
    writeFiles(dir, { "a.txt": "dirty\n", "draft.txt": "draft" });
    const [index, { mtimeMs }] = [readFileSync(join(dir, ".git/index")), statSync(join(dir, "draft.txt"))];
    const start = (repo) => privateCommit(repo, { "src/b.txt": null, "c.txt": "c\n", "draft.txt": "draft" });
    const { sh, snapshot, open, commit, repo } = await openWork(dir, { sandbox, start });
    expect(await sh("cat a.txt c.txt; ls")).toBe("a\nc\na.txt\nc.txt\ndraft.txt\nsame.txt");
    expect(Number(await sh(`node -p 'fs.statSync("draft.txt").mtimeMs'`))).toBe(mtimeMs);
    expect(readFileSync(join(dir, ".git/index"))).toEqual(index);
    if (sandbox === "off") expect(readFileSync(join(repo.stateDir, "replaced/a.txt"), "utf8")).toBe("dirty\n");
    else expect(await sh("git status --short; git rev-parse HEAD")).toBe(commit);

    await sh("rm draft.txt");
    const { changed, tree } = await snapshot();
    expect(changed).toEqual({ "draft.txt": null });
    expect(await (await open("proof", tree)).sh("ls")).toBe("a.txt\nc.txt\nsame.txt");
  });

  test("a proof has the job's dependencies, not the model's, and cannot harm the work", async () => {
    const dir = makeRepo(FILES);
    writeFiles(dir, { "node_modules/x/i.js": "installed" });
    const { sh, snapshot, open } = await openWork(dir, { sandbox });
    await sh("echo patched > node_modules/x/i.js; echo junk > x.log; echo fixed > a.txt");
    const proof = await open("proof", (await snapshot()).tree);
    expect(await proof.sh("cat a.txt node_modules/x/i.js; test ! -e x.log; rm -rf ./* .git")).toBe("fixed\ninstalled");
    await proof.workspace.close();
    expect((await snapshot()).changed).toEqual({ "a.txt": "fixed\n" });
  });

  test("tells the way back after git clean removes the dependencies", async () => {
    const dir = makeRepo(FILES);
    writeFiles(dir, { "node_modules/x/i.js": "installed" });
    const { run, sh } = await openWork(dir, { sandbox });
    const { note } = await run("git clean -xfdq");
    expect(await sh(`${note.split("back: ")[1]}; cat node_modules/x/i.js`)).toBe("installed");
  });

  test("leaves out a file that is too large to push, and says so", async () => {
    const { sh, snapshot } = await openWork(makeRepo(FILES), { sandbox });
    await sh("dd if=/dev/zero of=huge bs=1 count=1 seek=200000000; echo z > a.txt");
    expect(await snapshot()).toMatchObject({
      entries: [{ path: "a.txt" }],
      warnings: [expect.stringMatching(/100 MB.*huge/)],
    });
  });

  test("works in a shallow clone on a detached HEAD, and in a worktree", async () => {
    const origin = makeRepo(FILES);
    commitFiles(origin, { "c.txt": "c" });
    git(origin, "tag", "v1");
    const worktree = join(tempDir(), "a tree, with: signs");
    git(origin, "worktree", "add", "-q", worktree, "-b", "side");
    for (const [dir, commits] of [
      [clone(origin, "--depth=1", "--branch=v1"), 1],
      [worktree, 2],
    ]) {
      const { sh, snapshot } = await openWork(dir, { sandbox });
      expect(await sh("git rev-list --count HEAD; git describe --tags; echo z > a.txt; git status -s")).toBe(
        `${commits}\nv1\n M a.txt`,
      );
      expect((await snapshot()).changed).toEqual({ "a.txt": "z\n" });
    }
  });

  test("keeps the files outside a sparse, partial clone", async () => {
    const origin = makeRepo({ ...FILES, "far/c.txt": "c\n", "far/d.txt": "d\n" });
    git(origin, "config", "uploadpack.allowFilter", "true");
    const dir = clone(origin, "--filter=blob:none", "--sparse");
    git(dir, "sparse-checkout", "set", "src");
    const { sh, snapshot, open } = await openWork(dir, { sandbox });
    await sh("test ! -e far; echo z > src/b.txt; mkdir far; echo new > far/new.txt");
    const { changed, tree } = await snapshot();
    expect(changed).toEqual({ "src/b.txt": "z\n", "far/new.txt": "new\n" });
    const proof = await open("proof", tree);
    expect(await proof.sh("cat src/b.txt far/*")).toBe("z\nnew");
    expect((await proof.snapshot()).tree).toBe(tree);
  });

  test("with autocrlf, a touched file is unchanged and an edited one is stored with LF", async () => {
    const { sh, snapshot } = await openWork(clone(makeRepo(FILES), "-c", "core.autocrlf=true"), { sandbox });
    await sh(String.raw`touch src/b.txt; printf 'z\r\n' >> a.txt`);
    expect((await snapshot()).changed).toEqual({ "a.txt": "a\nz\n" });
  });

  test("git works in a submodule, and edits there are reported", async () => {
    const dir = makeRepo(FILES);
    git(dir, "-c", "protocol.file.allow=always", "submodule", "add", "-q", makeRepo({ "lib.c": "c" }), "vendor/lib");
    commitFiles(dir, {});
    const { sh, snapshot } = await openWork(dir, { sandbox });
    expect(await sh("git status -s; git -C vendor/lib log --format=%s")).toBe("First commit");
    expect((await snapshot()).warnings).toEqual([]);
    await sh("echo z > vendor/lib/lib.c; echo z > a.txt");
    expect(await snapshot()).toMatchObject({
      entries: [{ path: "a.txt" }],
      warnings: [expect.stringMatching(/submodule.*vendor\/lib\/lib\.c/)],
    });
  });

  test.skipIf(lacks("git-lfs"))("a touched LFS file stays a pointer, and an edited one comes out whole", async () => {
    const dir = makeRepo({ ".gitattributes": "*.bin filter=lfs -text\n" });
    git(dir, "lfs", "install", "--local", "--skip-repo");
    commitFiles(dir, { "one.bin": "one", "two.bin": "two" });
    const { sh, snapshot, open } = await openWork(dir, { sandbox });
    await sh("touch one.bin; printf edited > two.bin");
    const { changed, tree } = await snapshot();
    expect(changed).toEqual({ "two.bin": "edited" });
    const proof = await open("proof", tree);
    expect(await proof.sh("cat one.bin two.bin")).toBe("oneedited");
    expect((await proof.snapshot()).tree).toBe(tree);
  });

  test("never stores in the clear a file that a required filter would have encrypted", async () => {
    const dir = makeRepo({ ".gitattributes": "*.enc filter=crypt\n" });
    for (const step of ["clean", "smudge"]) git(dir, "config", `filter.crypt.${step}`, "tr a-z n-za-m");
    git(dir, "config", "filter.crypt.required", "true");
    commitFiles(dir, { "k.enc": "plain" });
    const { sh, snapshot } = await openWork(dir, { sandbox });
    await sh("echo more >> k.enc");
    expect(await snapshot()).toMatchObject({ entries: [], warnings: [expect.stringMatching(/filter.*k\.enc/)] });
  });

  test("carries hidden files over unchanged", async () => {
    const dir = makeRepo({ ...FILES, "secrets/key": "k", "secrets/other": "o" });
    const { sh, snapshot, workspace } = await openWork(dir, { sandbox, hide: ["secrets/**"] });
    expect((await workspace.read("secrets/key", 9)).kind).toBe("missing");
    await sh("rm -rf secrets; mkdir secrets; echo x > secrets/key; echo x > secrets/new; echo z > a.txt");
    expect(await snapshot()).toMatchObject({
      entries: [{ path: "a.txt" }],
      warnings: [expect.stringMatching(/hidden.*secrets\/new/)],
    });
  });

  test("never writes a placeholder over a hidden file, nor drops a tracked file with a hidden name", async () => {
    const dir = makeRepo({ ...FILES, "secrets/key": "old" });
    writeFiles(dir, { ".env": "local" });
    const start = (repo) => privateCommit(repo, { "secrets/key": "new", ".env": "tracked" });
    const { sh, snapshot } = await openWork(dir, { sandbox, hide: ["secrets/**"], start });
    expect(await sh("cat .env")).toBe("tracked");
    expect(await snapshot()).toMatchObject({ entries: [] });
    expect(readFileSync(join(dir, "secrets/key"), "utf8")).toBe(sandbox === "off" ? "new" : "old");
  });

  test("the checkout has its history afterwards, even if the model destroyed .git", async () => {
    const dir = makeRepo(FILES);
    const { sh, workspaces, commit } = await openWork(dir, { sandbox });
    await sh("rm -rf .git; git init -q");
    await workspaces.close();
    expect(git(dir, "rev-parse", "HEAD")).toBe(commit);
  });

  test("closing removes the workspaces' files, read-only ones too", async () => {
    const { open, tree, workspaces, repo } = await openWork(makeRepo(FILES), { sandbox });
    await (await open("scratch", tree)).sh("mkdir -p ro/x; touch ro/x/f; chmod 0 ro/x ro");
    await workspaces.close();
    expect(existsSync(join(repo.stateDir, "workspaces"))).toBe(false);
    await expect(open("proof", tree)).rejects.toThrow("closed");
  });
});
