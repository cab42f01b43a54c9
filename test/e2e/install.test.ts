import { cpSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { project } from "../app/cli/errand.ts";
import { answer, edit } from "../support/model-server.ts";
import { ROOT } from "../support/needs.ts";
import { git, makeRepo, tempDir } from "../support/repo.ts";

/** ERRAND_TEST_NODES lists more Node programs to try, as PATH lists folders. */
const NODES = [process.execPath, ...(process.env.ERRAND_TEST_NODES?.split(delimiter) ?? [])];

const SOURCES = {
  async "npm pack"() {
    const folder = tempDir();
    const { stdout } = await execa("npm", ["pack", "--json", "--pack-destination", folder], { cwd: ROOT });
    return join(folder, JSON.parse(stdout)[0].filename);
  },
  /** What a commit of this checkout would hold. */
  async "a git URL"() {
    const folder = tempDir();
    const tracked = git(ROOT, "ls-files", "-z")
      .split("\0")
      .filter((path) => path && !path.startsWith("dist/"));
    for (const path of [...tracked, "dist"]) cpSync(join(ROOT, path), join(folder, path), { recursive: true });
    return `git+file://${makeRepo({}, folder)}`;
  },
};

describe.each(NODES)("on %s", (node) => {
  test.each(Object.keys(SOURCES))("errand, installed from %s with no network, does its job", async (source) => {
    const prefix = tempDir();
    const PATH = [join(prefix, "bin"), dirname(node), process.env.PATH].join(delimiter);
    const flags = ["--global", "--prefix", prefix, "--offline", "--allow-git=root", "--cache", tempDir()];
    await execa("npm", ["install", ...flags, await SOURCES[source]()], { cwd: prefix, env: { PATH } });

    const script = [edit("notes.txt", "one", "two"), answer("Count to two")];
    const { cwd, env, read } = await project(script, { policy: { checks: ["grep -q two notes.txt"] } });
    const options = { cwd, env: { ...env, PATH, TMPDIR: tempDir() }, input: "" };
    const { stdout, stderr } = await execa("errand", ["run", "Fix the notes", "--json", "--quiet"], options);
    expect([JSON.parse(stdout).conclusion, read("notes.txt"), stderr]).toEqual(["verified", "two\n", ""]);
    const schema = readFileSync(join(prefix, "lib/node_modules/errand/errand.schema.json"), "utf8");
    expect(JSON.parse(schema).title).toBe("errand policy");
  });
});
