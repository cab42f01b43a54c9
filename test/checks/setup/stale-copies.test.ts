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
