// Patterns, names and input that once held a step past its timeout, or ended it.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startScenario } from "../support/action.ts";
import { answer, bash, call, read, together, write } from "../support/model-server.ts";
import { ROOT } from "../support/needs.ts";
import { tempDir } from "../support/repo.ts";

test("a run gets past slow patterns, a huge file and deeply nested arguments", async () => {
  const glob = "*-*-*-*-*-*-*.snap";
  const name = "a-".repeat(120);
  const policy = JSON.stringify({
    checks: ["true"],
    files: { protect: [glob], hide: [`x${glob}`] },
    lsp: { [glob]: ["false"] },
  });
  await using scenario = await startScenario({ files: { [`x${name}`]: "old\n" }, policy });
  const schema = { type: "object", properties: { id: { type: "string", pattern: "^(a+)+$" } } };
  const { outputs, requests } = await scenario.run(
    [
      together(write(name, "new\n"), bash("seq -f %049g 1000000 > /tmp/long.txt"), read("/tmp/long.txt", { limit: 1 })),
      call("bash", `{"command":${"[".repeat(20_000)}${"]".repeat(20_000)}}`),
      call("submit_result", { id: `${"a".repeat(60)}!` }),
      call("submit_result", { id: "a" }),
      answer("Add a file"),
      answer("Add a file"),
    ],
    { inputs: { output_schema: JSON.stringify(schema) } },
  );
  const told = JSON.stringify(requests.at(-1).body);
  expect(told).toContain("lines 1-1 of 1000000");
  expect(told).toContain("nested more than 100 deep");
  expect(told).toContain("patterns take too long");
  expect(outputs.conclusion).toMatch(/verified$/);
  expect(outputs.pr_url).toBeTruthy();
});

test("errand report takes 150,000 calls that share an id and have no result", () => {
  const [transcript, page] = ["run.jsonl", "run.html"].map((name) => join(tempDir(), name));
  const header = {
    type: "transcript",
    version: 1,
    startedAt: "2026-01-01T00:00:00Z",
    start: { commit: "a".repeat(40) },
  };
  const event = { type: "tool_call", call: { id: "a", name: "bash", args: {} }, label: "x", at: 1 };
  writeFileSync(transcript, `${JSON.stringify(header)}\n${`${JSON.stringify(event)}\n`.repeat(150_000)}`);
  execFileSync(process.execPath, [join(ROOT, "dist/cli.js"), "report", transcript, "--output", page], {
    timeout: 40_000,
  });
  expect(readFileSync(page, "utf8").split("no result")).toHaveLength(150_001);
});
