import { expect, test } from "vitest";
import { BROKEN, FILES, FINDING, finish, provesBug } from "../../run/review-sample.ts";
import { commitFiles, git } from "../../support/repo.ts";
import { errand, project } from "./errand.ts";

test(
  "prints a proved finding, exits with 1, and changes no file even without a sandbox",
  { timeout: 120_000 },
  async () => {
    const { cwd, env, requests } = await project([...provesBug, finish, finish], {
      files: FILES,
      policy: { checks: ["node --test"] },
    });
    const review = (...args) => errand(["review", ...args], { cwd, env });
    expect(await review()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Nothing differs") });
    expect(await review("absent")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('"absent" is not a branch'),
    });

    git(cwd, "checkout", "-q", "-b", "tidy");
    commitFiles(cwd, { "slug.js": BROKEN }, "Trim slugs");
    const { exitCode, stdout, stderr } = await review("--sandbox=off");
    expect(exitCode, stderr).toBe(1);
    expect(stdout).toMatch(new RegExp(`^Proved slug.js:2: ${FINDING.title}[^]*a-b c[^]*errand proved 1 bug`));
    expect(requests[0].raw).toContain("Trim slugs");
    expect(git(cwd, "status", "--short")).toBe("");

    const clean = await review("main", "--json");
    expect(clean.exitCode).toBe(0);
    expect(JSON.parse(clean.stdout)).toMatchObject({ conclusion: "reviewed", findings: "[]", review: { files: 1 } });
  },
);
