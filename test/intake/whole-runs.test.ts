import { describe, expect, onTestFinished, test } from "vitest";
import { startScenario } from "../support/action.ts";
import { answer, bash, call, write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { git } from "../support/repo.ts";

async function scenarioWith(options) {
  const scenario = await startScenario(options);
  onTestFinished(scenario.close);
  return scenario;
}

const chore = (title, body) => call("finish", { outcome: "done", kind: "chore", title, body });

describe.skipIf(lacks("sandbox"))("the built action", () => {
  test("resumes after /errand allow with the command that it had to ask for, in at most 19 API calls a run", async () => {
    const policy = 'commands: { ask: [touch] }\nchecks: ["true"]';
    const { github, run } = await scenarioWith({ policy, issue: { author: "stranger" } });
    // All edits of the comment but the last show progress.
    const callsSoFar = () => 1 + github.calls.splice(0).filter(({ route }) => !/^PATCH.*comments/.test(route)).length;

    await run([write("a.txt", "a\n"), bash("touch b.txt"), chore("Add a.txt", "b.txt needs approval.")]);
    expect(callsSoFar()).toBeLessThanOrEqual(19);
    const event = github.events.reviewed(2, "/errand allow", { by: "colleague" });
    const { outputs, requests } = await run([bash("touch b.txt"), chore("Add b.txt")], { event });

    expect(outputs.conclusion).toBe("verified");
    expect(requests[0].raw).toContain("b.txt needs approval.");
    expect(git(github.bare, "diff", "--name-only", "main", "errand/issue-1")).toBe("a.txt\nb.txt");
    expect(callsSoFar()).toBeLessThanOrEqual(19);
  });

  test("fixes a failed build from a sparse checkout, and leaves its own failing commit alone", async () => {
    const files = { "app/a.txt": "a\n", "lib/b.txt": "b\n", "AGENTS.md": "Trusted advice.\n" };
    const { github, run } = await scenarioWith({ files, policy: 'checks: ["grep -q fixed app/b.txt"]' });
    const broken = github.push("topic", { "lib/b.txt": null, "app/b.txt": "b\n", "AGENTS.md": "Sly advice.\n" });
    github.addPull({ head: "topic" });
    const failure = () =>
      github.events.runCompleted({ branch: "topic", jobs: [{ name: "test", log: "b is not fixed\n" }] });

    const script = [bash("echo fixed >> app/b.txt"), answer("Fix b")];
    const { outputs, requests } = await run(script, { event: failure(), checkout: { sparse: ["app"] } });
    expect(outputs).toMatchObject({ conclusion: "verified", branch_name: "topic" });
    expect(requests[0].raw).toMatch(/Trusted advice[^]*b is not fixed/);
    expect(requests[0].raw).not.toContain("Sly");
    expect(git(github.bare, "diff", "--name-only", broken, "topic")).toBe("app/b.txt");
    expect(github.read("topic", "app/b.txt")).toBe("b\nfixed");

    expect(await run([], { event: failure() })).toMatchObject({ outputs: { conclusion: "skipped" }, requests: [] });
  });
});
