import { expect, onTestFinished, test, vi } from "vitest";
import { call, write } from "../../support/model-server.ts";
import { lacks } from "../../support/needs.ts";
import { runTask } from "../../support/session.ts";

const ADD = "def add(a, b):\n    return a + b\n";
const TEST = `import unittest, calc
class Add(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(1, 2), 3)
`;
const CHECK = "python3 -B -m unittest -q test_calc";

test("a Python package that is no longer asked for, but still imported, keeps a change from being verified", async () => {
  const files = {
    "requirements.txt": "six>=1\ntyping-extensions\nunused\noptional\ndataclasses\nmoved\n",
    "app.py":
      "import six, sys\nfrom typing_extensions import Self\nimport dataclasses\nimport moved\nif sys:\n  import optional\n",
  };
  const script = [write("requirements.txt", "moved\n"), call("finish", { outcome: "done", kind: "chore" })];
  const { outcome } = await runTask(script, { files, policy: { checks: ["true"], setup: ["true"] } });
  expect([outcome.conclusion, ...outcome.proof.findings.map(({ name }) => name)]).toEqual([
    "unverified",
    expect.stringContaining("imports `six`, `typing_extensions`, which"),
  ]);
});

test.skipIf(lacks("python3")).each([
  ["an installed copy hides the change", "src/calc/__init__.py", CHECK, "unverified"],
  ["the checks install it again", "src/calc/__init__.py", `cp -r src/calc site && ${CHECK}`, "verified"],
  ["the current folder comes first", "calc/__init__.py", CHECK, "verified"],
])("when %s, a change to %s under `%s` is %s", async (_, path, check, conclusion) => {
  vi.stubEnv("PYTHONPATH", "site");
  onTestFinished(() => void vi.unstubAllEnvs());
  const files = { [path]: ADD, "test_calc.py": TEST, ".gitignore": "site\n" };
  const script = [write(path, ADD.replace("a + b", "b + a")), call("finish", { outcome: "done", kind: "refactor" })];
  const checks = [`mkdir -p site/calc && git show "$ERRAND_BASE:${path}" > site/calc/__init__.py`, check];
  const { outcome } = await runTask(script, { files, policy: { checks } });
  const findings = JSON.stringify(outcome.proof.findings);
  expect(outcome.conclusion, findings).toBe(conclusion);
  expect(findings.includes("pip install -e")).toBe(conclusion === "unverified");
});
