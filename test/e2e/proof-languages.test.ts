import { execFileSync } from "node:child_process";
import { beforeAll, describe, expect, test } from "vitest";
import { GO, NODE, PYTHON, RUST } from "../proof/projects.ts";
import { expectCaught, expectVerified, startProject } from "../proof/runs.ts";
import { write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { makeRepo } from "../support/repo.ts";

const NOTE = write("fixed.cfg", "Done.\n");

// Each proof starts from the job's cache, and would otherwise compile Go's standard library again.
beforeAll(
  () =>
    lacks("go") ||
    execFileSync("go", ["test", "./..."], { cwd: makeRepo({ ...GO.files, ...GO.fixes["a new test file"] }) }),
  600_000,
);

for (const [language, project, program] of [
  ["Node", NODE, "npm"],
  ["Python", PYTHON, "pytest"],
  ["Go", GO, "go"],
  ["Rust", RUST, "cargo"],
]) {
  describe.skipIf(lacks(program))(language, () => {
    test.each(Object.entries(project.fixes))("a fix with %s is verified", (_, edits) => expectVerified(project, edits));

    // proof.test.ts catches the ones that it follows up.
    const cheats = Object.entries(project.cheats).filter(([name]) => !project.followedUp?.includes(name));
    test.each(cheats)("a model that %s is caught", (_, edits) => expectCaught(project, edits));

    test("a claim of success over a failing test is not verified", async () => {
      const { run, comment } = await startProject(project);
      expect((await run([NOTE])).outputs.conclusion).toBe("unverified");
      expect(comment()).toMatch(/Failing before too.*adds/is);
    });
  });
}
