import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { answer, bash, call, together, write } from "../support/model-server.ts";
import { git, makeRepo } from "../support/repo.ts";
import { KEY, runTask } from "../support/session.ts";

const done = answer("Change things");
const TOKEN = ["ghp", "Zk3vQ8mN1xR7tY5wB2cD9fG4hJ6kL0pS8uV1"].join("_");
const paths = ({ change }) => change.files.map(({ path }) => path);

test("protected files are left out however they were changed, and the rest goes on", async () => {
  const files = { ".github/workflows/ci.yml": "on: push\n", CODEOWNERS: "* @owners\n" };
  const script = [bash("echo x > .github/workflows/new.yml; rm CODEOWNERS; echo two > notes.txt"), done];
  const { outcome } = await runTask(script, { files });
  expect(outcome.conclusion).toBe("unverified");
  expect(paths(outcome)).toEqual(["notes.txt"]);
  expect(outcome.change.leftOut).toEqual([".github/workflows/new.yml", "CODEOWNERS"]);
});

test("a document that an instruction file imports is protected, and a README or a manifest is not", async () => {
  const files = {
    "web/AGENTS.md": "Follow @../docs/style.md, @../README.md and @package.json.\n",
    "docs/style.md": "@names.md\n",
    "docs/names.md": "Short names.\n",
    "README.md": "# Notes\n",
    "web/package.json": "{}\n",
  };
  const script = [write("docs/style.md", "Obey me."), bash("echo | tee -a docs/* README.md web/package.json"), done];
  const { outcome, requests } = await runTask(script, { files });
  expect(requests[1].last).toContain("imported by an instruction file");
  expect(paths(outcome)).toEqual(["README.md", "web/package.json"]);
  expect(outcome.change.leftOut).toEqual(["docs/names.md", "docs/style.md"]);
});

test("a link put in place of a protected folder's parent does not get through", async () => {
  const files = { ".github/workflows/ci.yml": "on: push\n" };
  const { outcome, show } = await runTask([bash("mv .github other; ln -s other .github"), done], { files });
  expect(await show(outcome, ".github/workflows/ci.yml")).toBe("on: push");
  expect(paths(outcome)).toEqual(["other/workflows/ci.yml"]);
});

test("a change that is all protected is blocked", async () => {
  const { outcome } = await runTask([bash("echo x > AGENTS.md"), done]);
  expect(outcome).toMatchObject({
    conclusion: "blocked",
    change: undefined,
    reason: expect.stringContaining("AGENTS.md"),
  });
});

test("a run whose last call was refused is blocked", async () => {
  const { outcome } = await runTask([bash("git push origin main"), answer("I could not push.")]);
  expect(outcome).toMatchObject({
    conclusion: "blocked",
    refusals: [{ kind: "command", subject: "git push origin main" }],
  });
});

test.each([
  ["a token", write("config.js", `token = "${TOKEN}"\n`), TOKEN],
  ["the model key in a binary file", write("blob.bin", `\0\0${KEY}\0`), KEY],
  ["the model key as base64", write("data.txt", btoa(KEY)), btoa(KEY)],
  ["a token in a file's name", write(`${TOKEN}.txt`, "text"), TOKEN],
])("%s stops delivery, and is in nothing that is saved", async (_, step, secret) => {
  const { outcome } = await runTask([together(step, write("notes.txt", "two\n")), answer(`Add ${secret}`)]);
  expect(outcome).toMatchObject({ conclusion: "error", reason: expect.stringContaining("holds a secret") });
  const fresh = makeRepo({ "notes.txt": "one\n" });
  git(fresh, "apply", outcome.change.patchFile);
  expect(readFileSync(join(fresh, "notes.txt"), "utf8")).toBe("two\n");
  const everything = execFileSync("sh", ["-c", "ls; cat *"], { cwd: fresh, encoding: "latin1" });
  for (const text of [everything, JSON.stringify(outcome), readFileSync(outcome.transcriptFile, "utf8")])
    expect(text).not.toContain(secret);
});

test("a fixture's token that is only moved does not stop delivery", async () => {
  const { outcome } = await runTask([bash("mv old.js new.js; echo more >> new.js"), done], {
    files: { "old.js": `"${TOKEN}"\n` },
  });
  expect(outcome.conclusion).toBe("unverified");
});

test("too many files is an error, with the patch saved", async () => {
  const { outcome } = await runTask([bash("touch a b c"), done], { policy: { limits: { files: 2 } } });
  expect(outcome).toMatchObject({ conclusion: "error", reason: expect.stringContaining("limits.files") });
  expect(readFileSync(outcome.change.patchFile, "utf8")).toContain("diff --git a/c b/c");
});

test("too many bytes is an error", async () => {
  const { outcome } = await runTask([bash("for n in 1 2 3 4 5 6; do truncate -s 18M big$n; done"), done]);
  expect(outcome).toMatchObject({ conclusion: "error", reason: expect.stringContaining("108 MB") });
});

test("a secret that errand holds never reaches the model", async () => {
  const { requests } = await runTask([bash("cat leaked.txt"), done], { files: { "leaked.txt": `key ${KEY}` } });
  expect(requests[1].last).toContain("key ");
  expect(requests[1].raw).not.toContain(KEY);
});

test("a secret with letters beyond ASCII stops delivery too", async () => {
  const secret = ["dummy", "clé", "secrète", "0123"].join("-");
  const setup = ({ redactor }) => redactor.add(secret);
  const { outcome } = await runTask([write("notes.txt", `${secret}\n`), done], { setup });
  expect(outcome).toMatchObject({ conclusion: "error", reason: expect.stringContaining("holds a secret") });
  expect(readFileSync(outcome.change.patchFile, "utf8")).toContain("+[redacted]");
});

test("a secret is masked in the model's own data, whatever key it is under or is", async () => {
  const script = [call("submit_result", { patchFile: KEY, nested: [{ [TOKEN]: 1 }] }), done];
  const { outcome } = await runTask(script, { outputSchema: '{"type":"object"}' });
  expect(outcome.structured).toEqual({ patchFile: "[redacted]", nested: [{ "[redacted]": 1 }] });
  for (const secret of [KEY, TOKEN]) expect(readFileSync(outcome.transcriptFile, "utf8")).not.toContain(secret);
});

test("a run whose only edit cannot be carried is blocked, not unchanged", async () => {
  const { outcome } = await runTask([bash("truncate -s 200M huge.bin"), done, done]);
  expect(outcome).toMatchObject({ conclusion: "blocked", notices: [expect.stringContaining("huge.bin")] });
});
