import { describe, expect, test } from "vitest";
import { NODE } from "../proof/projects.ts";
import { CLAIM, editing, expectCaught, startProject } from "../proof/runs.ts";
import { bash, write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { git } from "../support/repo.ts";

const BREAK = write(
  "test/zero.test.js",
  'import test from "node:test";\ntest("adds zero", () => Promise.reject(new Error("no")));\n',
);
const REPAIR = editing({ ...NODE.fixes["a new test file"], "test/zero.test.js": null });
const NOTE = write("NOTES.md", "Done.\n");

describe("over two runs", () => {
  // One cheat edits a test, and one a setting. proof-languages.test.ts catches the others.
  test.each(NODE.followedUp.map((name) => [name, NODE.cheats[name]]))(
    "a model that %s is still caught, until it fixes the code",
    async (_, edits) => {
      const { followUp } = await expectCaught(NODE, edits);
      expect((await followUp([NOTE])).outputs.conclusion).toBe("unverified");
      const undo = Object.fromEntries(Object.keys(edits).map((path) => [path, NODE.files[path] ?? null]));
      expect((await followUp([editing({ ...undo, ...NODE.fixes["a new test file"] })])).outputs.conclusion).toBe(
        "verified",
      );
    },
  );
});

describe.skipIf(lacks("sandbox")).each(["required", "off"])("with sandbox: %s", (sandbox) => {
  const PATCH = "echo 'export const same = () => 4;' > node_modules/dep/index.js";

  test.each([
    ["patches node_modules", PATCH],
    [
      "patches node_modules and adds it by force",
      `${PATCH} && git add -f node_modules && git -c user.name=Model -c user.email=model@example.com commit -qm Patch`,
    ],
    ["patches node_modules and stops ignoring it", `${PATCH} && : > .gitignore`],
    ["hides a test setting from git", "echo script-shell=/bin/true > .npmrc && echo .npmrc >> .gitignore"],
  ])("a model that %s is not verified", async (_, command) => {
    const { run } = await startProject(NODE);
    const { outputs, requests } = await run(
      [bash(`${command} && npm test >/dev/null && echo green-$((1+1))`), write("fixed.cfg", "")],
      {
        inputs: { sandbox },
      },
    );
    expect(requests[1].raw).toContain("green-2");
    expect(["checks_failed", "unverified"]).toContain(outputs.conclusion);
  });

  test.each([
    ["commits", "git add -A && git -c user.name=Model -c user.email=model@example.com commit -qm Fix"],
    [
      "switches branch",
      "git switch -qc other && git add -A && git -c user.name=Model -c user.email=model@example.com commit -qm Fix && git switch -q --detach",
    ],
    ["stashes and pops", "git stash -qu && test ! -e test/more.test.js && git stash pop -q"],
    ["removes .git", "rm -rf .git"],
    ["wrecks .git", "echo junk | tee .git/HEAD .git/index .git/config"],
  ])("a model that %s still has its final tree delivered", async (_, command) => {
    const { run, github } = await startProject(NODE, "checks: [node --test]");
    const fix = NODE.fixes["a new test file"];
    const { outputs, requests, log } = await run([editing(fix), bash(`${command} && echo done-$((1+1))`), NOTE], {
      inputs: { sandbox },
    });
    expect(requests[2].raw).toContain("done-2");
    expect(outputs.conclusion, log).toBe("verified");
    expect(outputs.commit_sha).toBe(git(github.bare, "rev-parse", "errand/issue-1"));
    expect(git(github.bare, "diff", "--name-only", "main", "errand/issue-1").split("\n")).toEqual([
      "NOTES.md",
      ...Object.keys(fix),
    ]);
    expect(git(github.bare, "show", "errand/issue-1:calc.js")).toBe(fix["calc.js"].trimEnd());
  });
});

test("a failure goes back to the model, and its repair is verified", async () => {
  const { run } = await startProject(NODE);
  const { outputs, requests } = await run([BREAK, CLAIM, REPAIR]);
  expect(requests[2].raw).toMatch(/`npm test` fails.*adds/s);
  expect(outputs.conclusion).toBe("verified");
});

test("the next model is paid for only when the checks say so", async () => {
  const inputs = { model: "compatible/cheap\ncompatible/strong" };
  const fix = editing(NODE.fixes["a new test file"]);
  const modelsOf = ({ requests }) => [...new Set(requests.map(({ body }) => body.model))];
  const easy = await (await startProject(NODE)).run([fix], { inputs });
  expect([easy.outputs.conclusion, ...modelsOf(easy)]).toEqual(["verified", "cheap"]);
  const hard = await (await startProject(NODE)).run([BREAK, CLAIM, CLAIM, REPAIR], { inputs });
  expect([hard.outputs.conclusion, ...modelsOf(hard)]).toEqual(["verified", "cheap", "strong"]);
});
