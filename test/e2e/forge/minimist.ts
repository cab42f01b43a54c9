import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { makeRepo, tempDir } from "../../support/repo.ts";

/** CVE-2021-44906: it is in minimist 1.2.5, and 1.2.6 has the fix and two tests for it. */
export const ISSUE = {
  title: "Arguments can pollute Function.prototype",
  body: [
    "```js",
    "require('minimist')(['--_.concat.constructor.prototype.y', '123']);",
    "console.log((function () {}).y); // 123, but it should be undefined",
    "```",
    "`setKey` in index.js stops at `__proto__`, but walks on through `constructor`.",
  ].join("\n"),
};

/** The published release as a repository, with a lock file. */
export async function buggyRelease() {
  const dir = await unpack("minimist@1.2.5");
  // The coverage tool is most of the install, and no test uses it.
  await execa("npm", ["pkg", "delete", "devDependencies.covert"], { cwd: dir });
  await execa("npm", ["install", "--no-audit", "--prefer-offline"], { cwd: dir });
  return makeRepo({ ".gitignore": "node_modules\n" }, dir);
}

/** Whether the next release's tests pass on the code in `dir`. */
export async function passesNextTests(dir) {
  cpSync(join(await unpack("minimist@1.2.6"), "test"), join(dir, "next"), { recursive: true });
  return !(await execa("node", ["node_modules/tape/bin/tape", "next/*.js"], { cwd: dir, reject: false })).failed;
}

async function unpack(release) {
  const cwd = tempDir();
  const { stdout: tarball } = await execa("npm", ["pack", "--silent", "--prefer-offline", release], { cwd });
  mkdirSync(join(cwd, "package"));
  await execa("tar", ["xzf", tarball, "--no-same-owner"], { cwd });
  return join(cwd, "package");
}
