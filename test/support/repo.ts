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

const SETTINGS = [
  "user.name=Maintainer",
  "user.email=maintainer@example.com",
  "safe.directory=*",
  "maintenance.auto=false",
];

/** Real git, free of this machine's settings. */
export function git(cwd, ...args) {
  const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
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
  commit(dir, files, message);
  return git(dir, "rev-parse", "HEAD");
}

function commit(dir, files, message) {
  writeFiles(dir, files);
  git(dir, "add", "-A");
  git(dir, "commit", "-q", "--allow-empty", "-m", message);
}

/** A repository on `main` with one commit of these files. */
export function makeRepo(files = { "README.md": "# Sample\n" }, dir = join(tempDir(), "repo")) {
  mkdirSync(dir, { recursive: true });
  git(dir, "init", "-q", "-b", "main");
  commit(dir, files, "First commit");
  return dir;
}
