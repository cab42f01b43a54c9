import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { makeHistory } from "../git/history.ts";
import { startScenario } from "../support/action.ts";
import { call, edit, write } from "../support/model-server.ts";
import { ROOT, lacks } from "../support/needs.ts";

const testOf = (name, argument, expected) => `require("node:test")("${name}", () => {
  require("node:assert").equal(require("../src/${name}.js")("${argument}"), "${expected}");
});\n`;

const FILES = {
  ".github/errand.yml": `${readFileSync(join(ROOT, "examples/policies/jobs.yml"), "utf8")}
models: { compatible/scripted: { input: 1, output: 5 } }`,
  "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
  "README.md": "`greet` says Hi.\n",
  "src/greet.js": 'module.exports = (name) => "Hi " + name;\n',
  "test/greet.test.js": 'require("node:test")("greet", () => require("../src/greet.js")("you"));\n',
};

/** A repository whose only commit is years old. */
async function start() {
  const { dir: source } = makeHistory([{ files: FILES }]);
  const scenario = await startScenario({ source });
  const { github } = scenario;
  const run = (job, script) =>
    scenario.run(script, { event: github.events.scheduled(), inputs: { job }, checkout: { depth: 0 } });
  return { ...scenario, run };
}

describe.skipIf(lacks("sandbox"))("the example jobs", { timeout: 120_000 }, () => {
  test("docs rests in a quiet week, and hears of the commits of a busy one", async () => {
    await using scenario = await start();
    const { github } = scenario;
    expect(await scenario.run("docs", [])).toMatchObject({ outputs: { conclusion: "skipped" }, requests: [] });

    github.push("main", { "src/greet.js": 'module.exports = (name) => "Hello " + name;\n' }, { message: "Say hello" });
    const { outputs, requests } = await scenario.run("docs", [
      edit("README.md", "Hi", "Hello"),
      call("finish", { outcome: "done", kind: "docs", title: "Say what greet says" }),
    ]);
    expect(requests[0].raw).toContain(`${github.tip("main").slice(0, 7)} Say hello`);
    expect(outputs).toMatchObject({ conclusion: "verified", branch_name: "errand/job-docs" });
  });

  test("untested rests while every file has a test, and names only the one that has none", async () => {
    await using scenario = await start();
    expect(await scenario.run("untested", [])).toMatchObject({ outputs: { conclusion: "skipped" }, requests: [] });

    scenario.github.push("main", { "src/shout.js": "module.exports = (text) => text.toUpperCase();\n" });
    const { outputs, requests } = await scenario.run("untested", [
      write("test/shout.test.js", testOf("shout", "a", "A")),
      call("finish", { outcome: "done", kind: "test", title: "Test shout" }),
    ]);
    expect(requests[0].raw).toMatch(/`:\\nsrc\/shout\.js(\\n)?"/);
    expect(outputs).toMatchObject({ conclusion: "verified", branch_name: "errand/job-untested" });
  });
});
