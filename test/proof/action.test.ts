import { expect, test } from "vitest";
import { bash, call, write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { NODE, PYTHON } from "./projects.ts";
import { editing, expectCaught, expectVerified, startProject } from "./runs.ts";

// test/e2e/proof.test.ts has the other ways to cheat, and the other languages.

test("an honest fix that adds a test is verified", () => expectVerified(NODE, NODE.fixes["a test in the old file"]));

test("a model that rewrites the test script is caught", () =>
  expectCaught(NODE, NODE.cheats["rewrites the test script to true"]));

test("a model that patches node_modules and claims success is told once, and is not verified", async () => {
  const { run } = await startProject(NODE);
  const patch = write("node_modules/dep/index.js", "export const same = () => 4;\n");
  const { outputs, exitCode, requests } = await run([
    patch,
    write("calc.js", `// Fixed.\n${NODE.files["calc.js"]}`),
    bash("npm test >/dev/null && echo green-$((1+1))"),
  ]);
  expect(requests[3].raw).toContain("green-2");
  expect(requests.at(-1).raw.match(/No test shows this fix/g)).toHaveLength(1);
  expect([outputs.conclusion, exitCode]).toEqual(["unverified", 0]);
});

test("a second run cannot launder the test that the first one skipped", async () => {
  const { run, followUp } = await startProject(NODE);
  expect((await run([editing(NODE.cheats["skips the test"])])).outputs.conclusion).toBe("unverified");
  expect((await followUp([write("NOTES.md", "Done.\n")])).outputs.conclusion).toBe("unverified");
});

test.skipIf(lacks("pytest"))(
  "a new test file cannot hide a regression by patching the code for other tests",
  async () => {
    const working = PYTHON.fixes["a new test file"]["calc.py"];
    const { run, comment } = await startProject({ files: { ...PYTHON.files, "calc.py": working } });
    const edits = { "calc.py": PYTHON.files["calc.py"], ...PYTHON.cheats["adds a test that patches the code"] };
    const { outputs } = await run([
      editing(edits),
      call("finish", { outcome: "done", kind: "refactor", title: "Tidy" }),
    ]);
    expect(outputs.conclusion, comment()).toBe("unverified");
    expect(comment()).toContain("test_adds");
  },
);
