// What a run takes from the model's files, through the built action and command line.
import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BRANCH, done, fix, startSample } from "../app/action/sample.ts";
import { SANDBOXED, project } from "../app/cli/errand.ts";
import { MODES } from "../sandbox/fixture.ts";
import { answer, bash, edit, read, together, write } from "../support/model-server.ts";
import { git, tempDir, writeFiles } from "../support/repo.ts";

/** The model takes these steps, and then stands by its work however often it is sent back. */
const script = (...steps) => [...steps, ...Array(6).fill(done)];
const changed = ({ github }) => git(github.bare, "diff", "--name-status", "--no-renames", "main", BRANCH).split("\n");
const pushed = ({ github }, path) => git(github.bare, "show", `${BRANCH}:${path}`);
const toldModel = ({ requests }) => JSON.stringify(requests.at(-1).body);
const comment = (sample) => sample.comments()[0].body.replaceAll("\\", "");
const LINUX = process.platform === "linux";

test.each(MODES)("what the job left is not pushed, wherever it is moved or pasted (sandbox: %s)", async (sandbox) => {
  const defaults = '{ "host": "localhost", "retries": 3 }\n';
  const ignore = "/config/*.json\n!/config/default.json\n/config/cache/\nnode_modules/\n";
  await using sample = await startSample({ files: { ".gitignore": ignore, "config/default.json": defaults } });
  const prepare = (dir) =>
    writeFiles(dir, {
      "config/local.json": '{ "host": "private-one.internal" }\n',
      "config/edited.json": '{ "host": "private-two.internal", "folder": "config" }\n',
      "config/same.json": defaults,
      "config/cache/empty": "",
      "config/untracked.txt": "private-three\n",
      "notes.txt": "private-four is the first line\nand private-five is the second\n",
      "flag.txt": "{}\n",
      "copy-of-readme.md": "# Sample\n",
      "node_modules/x/big.js": "// private-six, from a registry\n",
      "node_modules/x/package.json": '{"type":"module"}\n',
    });
  const run = await sample.run(
    script(
      fix,
      bash(`mv config settings; sed -i.bak s/config/settings/ settings/edited.json; rm settings/*.bak
        cp settings/local.json copied; echo > /dev/null; cp node_modules/x/big.js big.js; cat notes.txt >> README.md
        touch empty.py; echo '{}' > new.json; echo '{"type":"module"}' > package.json; echo '# Sample' > INDEX.md`),
    ),
    { prepare, inputs: { sandbox } },
  );
  expect(changed(sample)).toEqual([
    "A\tINDEX.md",
    "D\tconfig/default.json",
    "A\tempty.py",
    "M\tgreeting.txt",
    "A\tnew.json",
    "A\tpackage.json",
    "A\tsettings/default.json",
  ]);
  expect(readFileSync(run.outputs.patch_file, "utf8")).not.toContain("private-");
  for (const path of ["settings/local.json", "settings/untracked.txt", "settings/edited.json", "copied", "README.md"]) {
    expect(comment(sample)).toContain(path);
    expect(toldModel(run).split("Left out, because")[1]).toContain(path);
  }
});

test.skipIf(!LINUX)("a name that is not UTF-8 is protected, searched for secrets and shown readably", async () => {
  await using sample = await startSample();
  const odd = String.raw`mkdir -p .github/workflows; echo 'on: push' > .github/workflows/$'caf\xe9.yml'; echo a > $'é\xe9'`;
  await sample.run(script(fix, bash(odd)));
  expect(changed(sample)).toEqual(["M\tgreeting.txt", String.raw`A	"\303\251\351"`]);
  expect(comment(sample)).toContain("cafxe9.yml");

  await using leaky = await startSample();
  const halves = ["ghp_", "R8kQ2vLm9XwT4bNc7YhJ3sDf6GpZ1aUe5oKi"];
  const run = await leaky.run(script(fix, bash(String.raw`printf %s%s ${halves.join(" ")} > $'t\xe9.txt'`)));
  expect(run.outputs.conclusion).toBe("error");
  expect(readFileSync(run.outputs.patch_file, "latin1")).not.toContain(halves[1]);
});

test.skipIf(!LINUX)("errand run keeps such a name, and the file tools can use it", async () => {
  const { run, cwd, requests } = await project(
    script(bash(String.raw`echo one > $'caf\xe9.txt'`), read("."), edit(String.raw`caf\xe9.txt`, "one", "two")),
  );
  const { stdout, stderr } = await run(["Add a file"]);
  const name = Buffer.from("caf\xe9.txt", "latin1");
  expect(readdirSync(cwd, "latin1").filter((one) => one.startsWith("caf"))).toEqual(["caf\xe9.txt"]);
  expect(readFileSync(Buffer.concat([Buffer.from(`${cwd}/`), name]), "utf8")).toBe("two\n");
  expect(JSON.stringify(requests[2].body)).toContain(String.raw`caf\\xe9.txt\nnotes.txt`);
  expect(stdout + stderr).not.toContain("\ufffd");
});

test.skipIf(!SANDBOXED)("untracked secrets are hidden by their content, and the model is told so", async () => {
  await using sample = await startSample();
  const key = `-----BEGIN PRIVATE ${"KEY"}-----\nunseen${"Ab1".repeat(20)}\n-----END PRIVATE ${"KEY"}-----\n`;
  const secrets = {
    deploy_key: key,
    "sa.json": JSON.stringify({ type: "service_account", private_key: key }),
    "secrets.yml": "database: unseen\n",
    "auth.json": '{ "http-basic": { "example.com": { "username": "me", "password": "unseen-42" } } }',
    "ci/tokens.yml": "deploy_token: unseen-43\n",
  };
  const translation = '{ "password": "Password", "forgotPassword": "Forgot it?", "title": "Please sign in" }';
  const prepare = (dir) => {
    writeFiles(dir, { ...secrets, "locales/en/auth.json": translation });
    if (LINUX) writeFileSync(Buffer.from(`${dir}/cl\xe9`, "latin1"), key);
  };
  const reads = [...Object.keys(secrets), "locales/en/auth.json"].map((path) => read(path));
  const run = await sample.run(
    [
      together(...reads),
      bash("cat deploy_key; grep -rh unsee. . /.errand/checkout"),
      ...Array(3).fill(answer("Read.")),
    ],
    { prepare },
  );
  const told = toldModel(run);
  expect(told).not.toContain("unseen");
  expect(told).toContain("Please sign in");
  for (const path of Object.keys(secrets)) expect(told).toContain(`${path} is hidden`);
  expect(told).toMatch(/Hidden from commands[^"]*deploy_key/);
});

test.each(MODES)("an edit that git would overlook is delivered or named (sandbox: %s)", async (sandbox) => {
  const files = {
    ".gitignore": "*.log\nbuild/\n",
    "generate.sh":
      "echo generated > api.txt; echo generated > types.txt; echo run > run.log; echo 'a  b' | tr -s ' ' > tidy.txt",
    "api.txt": "generated\n",
    "types.txt": "generated\n",
    "sample.txt": "sample\n",
    "plain.txt": "plain\n",
    "skipped.txt": "old\n",
    "assumed.txt": "old\n",
    "local.ini": "host = public\n",
    "quiet.ini": "host = public\n",
  };
  await using sample = await startSample({ files });
  const prepare = (dir) => {
    git(dir, "update-index", "--skip-worktree", "skipped.txt", "local.ini", "quiet.ini");
    git(dir, "update-index", "--assume-unchanged", "assumed.txt");
    writeFiles(dir, { "local.ini": "host = private\n", "quiet.ini": "host = private\n" });
  };
  const run = await sample.run(
    script(
      together(fix, write("docs/build/guide.md", "A guide\n"), write("api.txt", "mine\n"), write("tidy.txt", "a  b\n")),
      bash(`git mv sample.txt sample.log; echo forced > forced.log; git add -f forced.log; mv plain.txt plain.log
        for file in skipped.txt assumed.txt local.ini; do echo new >> $file; done; echo mine >> types.txt`),
      bash("sh generate.sh"),
    ),
    { prepare, inputs: { sandbox } },
  );
  expect(changed(sample)).toEqual([
    "M\tassumed.txt",
    "A\tforced.log",
    "M\tgreeting.txt",
    "D\tplain.txt",
    "A\tsample.log",
    "D\tsample.txt",
    "M\tskipped.txt",
    "A\ttidy.txt",
  ]);
  expect(pushed(sample, "skipped.txt")).toBe("old\nnew");
  const warnings = toldModel(run).slice(toldModel(run).indexOf("Left out, because"));
  for (const path of ["docs/build/guide.md", "api.txt", "types.txt", "plain.log", "local.ini"]) {
    expect(comment(sample)).toContain(path);
    expect(warnings).toContain(path);
  }
  expect(warnings).not.toMatch(/run\.log|quiet\.ini|tidy\.txt/);
});

test("files that were committed with CRLF under a text attribute are no change", async () => {
  await using sample = await startSample({ checks: ["true"], files: { "a.bat": "a\r\n", "mixed.bat": "a\r\nb\n" } });
  const dir = join(tempDir(), "clone");
  git(sample.github.bare, "clone", "-q", ".", dir);
  writeFiles(dir, { ".gitattributes": "*.bat text eol=crlf\n" });
  git(dir, "add", ".gitattributes");
  git(dir, "commit", "-qm", "Call batch files text");
  git(dir, "push", "-q");
  expect(git(sample.github.bare, "show", "main:mixed.bat")).toBe("a\r\nb");
  const run = await sample.run([bash("touch *.bat"), answer("It prints a.")]);
  expect([run.outputs.conclusion, sample.github.pulls]).toEqual(["no_change", []]);
});

const SPARSE = {
  files: { "test/a.sh": "grep -q . greeting.txt\n", "other/b.sh": "grep -qx helo greeting.txt\n" },
  checks: ['for file in */*.sh; do sh "$file" || exit 1; done'],
  policy: "limits: { repairs: 0 }",
};

test.each([
  ["the job", { prepare: (dir) => git(dir, "sparse-checkout", "set", "test") }, []],
  ["actions/checkout", { checkout: { sparse: ["test"] } }, []],
  ["the model", {}, [bash("git sparse-checkout set test")]],
])("a test outside the sparse checkout of %s still runs", async (_, options, steps) => {
  await using sample = await startSample(SPARSE);
  const run = await sample.run(script(...steps, fix), options);
  expect(run.outputs.conclusion).toBe("checks_failed");
  expect(changed(sample)).toEqual(["M\tgreeting.txt"]);
});

test("a sparse clone that never fetched the other files cannot be verified", async () => {
  const { cwd, run } = await project([fix, ...Array(4).fill(done)], {
    files: { ...SPARSE.files, "greeting.txt": "helo\n" },
    policy: { checks: ["grep -qx hello greeting.txt", ...SPARSE.checks] },
  });
  const clone = join(cwd, "../clone");
  git(cwd, "config", "uploadpack.allowFilter", "true");
  git(cwd, "clone", "-q", "--filter=blob:none", "--sparse", `file://${cwd}`, clone);
  git(clone, "sparse-checkout", "set", "test", ".github");
  const { stdout, stderr } = await run(["Fix the greeting"], { cwd: clone });
  expect(existsSync(join(clone, "other"))).toBe(false);
  expect(stdout + stderr).toMatch(/unverified/i);
  expect(stdout + stderr).toContain("other/b.sh");
});
