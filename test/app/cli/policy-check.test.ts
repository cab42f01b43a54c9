import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../support/needs.ts";
import { makeRepo, tempDir } from "../../support/repo.ts";
import { errand } from "./errand.ts";

const cwd = makeRepo({
  ".github/errand.yml": "commands: { ask: npm install }\ntools: { subagent: deny }\nfiles: { protect: web/dist/** }\n",
  "web/broken.yml": "\nlimit: {}\n",
});
const check = (args, options) => errand(["policy", "check", ...args], { cwd: join(cwd, "web"), ...options });

test.each([
  [["npm test"], 0, "allow"],
  [["ls; git push"], 1, "deny: Pushing is always denied"],
  [
    ["npm install x"],
    3,
    'ask: `npm install x` matches "npm install" in commands.ask.\nTo allow it: commands: { ask: [] }',
  ],
  [["--json", "--", "git", "-C", "x", "push"], 1, '{"decision":"deny","kind":"command","subject":"git -C x push"'],
  [["--tool", "subagent"], 1, "deny: The policy denies the tool subagent."],
  [["--write", "dist/a.js"], 1, "deny: web/dist/a.js is protected"],
  [[], 0, ".github/errand.yml is valid."],
])("from a subfolder, policy check %j exits with %i", async (args, code, start) => {
  const { exitCode, stdout } = await check(args);
  expect([exitCode, stdout.slice(0, start.length)]).toEqual([code, start]);
});

test("outside a checkout the defaults apply", async () => {
  expect((await check(["sudo ls"], { cwd: tempDir() })).stdout).toMatch(/^deny/);
});

test("a broken policy is named with its line", async () => {
  expect(await check(["ls", "--policy-file", "broken.yml"])).toMatchObject({
    exitCode: 2,
    stderr: 'error: web/broken.yml:2: unknown key "limit". Did you mean "limits"?',
  });
});

test("--stdin answers line for line, a bad line too", async () => {
  const decisions = ({ stdout }) => stdout.split("\n").map((line) => JSON.parse(line).decision);
  const good = await check(["--stdin"], { input: '\uFEFF"ls"\r\n\n"ls\\ngit push"\r\n"npm install"' });
  expect([good.exitCode, decisions(good)]).toEqual([0, ["allow", "deny", "ask"]]);
  const bad = await check(["--stdin"], { input: 'ls\n"ls"\n' });
  expect([bad.exitCode, decisions(bad)]).toEqual([2, ["deny", "allow"]]);
  expect(bad.stderr).toContain("Line 1 is not a JSON string");
});

test("--version prints the package's, and --help lists the commands", async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(await errand(["--version"])).toMatchObject({ exitCode: 0, stdout: version });
  expect(await errand(["--help"])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/run[^]*policy[^]*report/),
  });
  expect(await errand(["rnu"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("Did you mean run?") });
});
