import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const made = [];
process.on("exit", removeTempDirs);

export function removeTempDirs() {
  for (const dir of made.splice(0)) rmSync(dir, { recursive: true, force: true, maxRetries: 2 });
}

/** A folder that goes away when the test file, or the script, ends. */
export function tempDir() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "errand-test-")));
  made.push(dir);
  return dir;
}

/** Real git, free of this machine's settings. */
export function git(cwd, ...args) {
  const identity = ["-c", "user.name=Maintainer", "-c", "user.email=maintainer@example.com", "-c", "safe.directory=*"];
  const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...identity, ...args], {
    cwd,
    env,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 2 ** 28,
  }).trimEnd();
}

/** Writes `{path: content}`; null deletes. */
export function writeFiles(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    if (content === null) {
      rmSync(join(dir, path), { recursive: true });
      continue;
    }
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

export function commitFiles(dir, files, message = "Change files") {
  writeFiles(dir, files);
  git(dir, "add", "-A");
  git(dir, "commit", "-q", "--allow-empty", "-m", message);
  return git(dir, "rev-parse", "HEAD");
}

/** A repository on `main` with one commit of these files. */
export function makeRepo(files = { "README.md": "# Sample\n" }, dir = join(tempDir(), "repo")) {
  mkdirSync(dir, { recursive: true });
  git(dir, "init", "-q", "-b", "main");
  commitFiles(dir, files, "First commit");
  return dir;
}
