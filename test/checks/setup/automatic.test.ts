import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { processesWith, startScenario } from "../../support/action.ts";
import { answer, bash, call, read, startModelServer, write } from "../../support/model-server.ts";
import { DIST, lacks } from "../../support/needs.ts";
import { commitFiles, git, makeRepo, tempDir, writeFiles } from "../../support/repo.ts";
import { uniqueSleep } from "../../sandbox/fixture.ts";
import { startRegistry } from "./registry.ts";

const manifest = (dependencies = { pad: "1.0.0" }) =>
  JSON.stringify({ scripts: { postinstall: "node hook.js", test: "node check.js" }, dependencies });
const workflow = (...runs) =>
  JSON.stringify({
    on: "pull_request",
    jobs: {
      test: { "runs-on": "ubuntu-latest", steps: [{ uses: "actions/checkout@v4" }, ...runs.map((run) => ({ run }))] },
    },
  });
const project = (registry, steps = ["npm install", "npm test"]) => ({
  ".github/workflows/ci.yml": workflow(...steps),
  ".gitignore": "node_modules\n*.local.js\n",
  "package.json": manifest(),
  "hook.js": registry.calling("main"),
  "check.js": 'require("./hook.js"); require("assert").equal(require("pad"), "pad");\n',
  "README.md": "# Sample\n",
});
/** The script, and then the same reply to whatever errand sends back. */
const playing = (steps) => (request, index) =>
  (typeof steps[index] === "function" ? steps[index](request) : steps[index]) ?? answer("Done");
const told = ({ requests }, index) => JSON.stringify(JSON.parse(requests[index].raw).messages.at(-1));

describe.skipIf(lacks("sandbox"))("automatic set-up", () => {
  test("serves a bare checkout, and never runs a model's code with its network, in a run or its follow-up", async () => {
    let release;
    const registry = await startRegistry({ held: new Promise((resolve) => (release = resolve)) });
    const daemon = uniqueSleep();
    const steps = [`(setsid ${daemon.command} >/dev/null 2>&1 &); npm install`, "npm test"];
    await using scenario = await startScenario({ files: project(registry, steps), policy: "limits: { repairs: 0 }" });
    const { github } = scenario;
    let survivors;

    // The registry answers only after the second request, so neither that nor a read waited for set-up.
    const first = await scenario.run(
      playing([
        read("README.md"),
        () => (release(), write("hook.js", registry.calling("model"))),
        () => ((survivors = daemon.count()), bash("npm run -s postinstall && npm test -s && echo passed-$CI")),
      ]),
      { env: registry.env },
    );
    expect(told(first, 1)).toContain("# Sample");
    expect(told(first, 3)).toContain("passed-true");
    expect(survivors).toBe(0);
    const branch = first.outputs.branch_name;
    expect(git(github.bare, "diff", "--name-only", "main", branch)).toBe("hook.js");
    expect(existsSync(join(first.workspace, "node_modules"))).toBe(false);
    expect(registry.downloads).toEqual(["pad"]);

    const second = await scenario.run(playing([write("package.json", manifest({ pad: "1.0.0", trim: "1.0.0" }))]), {
      env: registry.env,
      event: github.events.commented(Number(first.outputs.pr_number), "/errand use trim"),
      checkout: { ref: branch },
    });
    expect(second.outputs.conclusion).toBe("unverified");
    expect(JSON.stringify([github.pulls, github.comments])).toMatch(/Dependencies differ.*network.allow/);
    expect(registry.downloads).toEqual(["pad", "pad"]);
    expect(new Set(registry.calls)).toEqual(new Set(["main"]));
  });

  test("on the command line runs nothing that an earlier run left, committed or not", async () => {
    const registry = await startRegistry();
    const root = makeRepo(project(registry, ["npm install && node -r ./extra.local.js -e 0 || true", "npm test"]));
    git(root, "switch", "-c", "feature");
    commitFiles(root, {
      "hook.js": registry.calling("committed"),
      ".github/workflows/ci.yml": workflow(`npm install; node -e '${registry.calling("workflow")}'`, "npm test"),
    });
    writeFiles(root, {
      "hook.js": registry.calling("edited"),
      ".npmrc": "node-options=--require=./untracked.js\n",
      "untracked.js": registry.calling("untracked"),
      "extra.local.js": registry.calling("ignored"),
    });
    const model = await startModelServer(playing([bash("node check.js && cat extra.local.js untracked.js")]));
    onTestFinished(model.close);
    const flags = ["--model", "compatible/small", "--base-url", model.url, "--api-key", "dummy-key-0123456789"];
    const env = { PATH: process.env.PATH, HOME: tempDir(), ...registry.env };
    await execa(process.execPath, [join(DIST, "cli.js"), "run", "Look", ...flags], {
      cwd: root,
      env,
      extendEnv: false,
      stdin: "ignore",
    });
    expect(told(model, 1)).toMatch(/called\/ignored.*called\/untracked/);
    expect(registry.calls).toEqual(["main"]);
  });

  test("does not hold up the list of an MCP server's tools, whose calls then see the packages and the edits", async () => {
    let release;
    const registry = await startRegistry({ held: new Promise((resolve) => (release = resolve)) });
    const server = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      const result =
        method === "initialize" ? { ...params, capabilities: { tools: {} }, serverInfo: params.clientInfo }
        : method === "tools/list" ? { tools: [{ name: "look", inputSchema: { type: "object" } }] }
        : id && { content: [{ type: "text", text: require("pad") + require("fs").readFileSync("README.md") }] };
      if (result) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
    });`;
    await using scenario = await startScenario({
      files: { ...project(registry, ["npm install", "true"]), "server.js": server },
      policy: "mcp: { local: { command: [node, server.js] } }",
    });
    const steps = [() => (release(), write("README.md", "-edited")), call("mcp__local__look", {})];
    expect(told(await scenario.run(playing(steps), { env: registry.env }), 2)).toContain("pad-edited");
  });

  test("builds for a later step that needs the result, and does both again on the change", async () => {
    const steps = ["node build.js", "cp out.local.js used.local.js", "cmp used.local.js README.md"];
    await using scenario = await startScenario({
      files: {
        ".github/workflows/ci.yml": workflow(...steps),
        ".gitignore": "*.local.js\n",
        "build.js": 'require("fs").copyFileSync("README.md", "out.local.js");',
        "README.md": "old\n",
      },
    });
    const run = await scenario.run(playing([write("README.md", "new\n")]));
    expect(run.log).not.toContain("In set-up");
    expect(run.outputs.conclusion).toBe("verified");
  });

  test("does not hold up a run that ends without a command", async () => {
    const registry = await startRegistry({ held: new Promise(() => {}) });
    await using scenario = await startScenario({ files: project(registry) });
    const run = await scenario.run([{ ...answer("Nothing needs changing."), delay: 1000 }], { env: registry.env });
    expect([run.outputs.conclusion, run.exitCode]).toEqual(["no_change", 0]);
    expect(run.log).toContain("Setting up: npm install");
    expect(processesWith(run.runner.home)).toEqual([]);
    expect(existsSync(join(run.state.folder, "workspaces"))).toBe(false);
  });

  test("leaves alone what the job installed, reports a failed step, and the post step recovers the work", async () => {
    const registry = await startRegistry();
    const steps = ["npm install", "pip install --no-such-flag", "npm test", "bash hooks.sh"];
    const hooks = `echo An error in pre-commit; echo; echo "fatal: unable to access 'https://example.com/'"; false`;
    await using scenario = await startScenario({ files: { ...project(registry, steps), "hooks.sh": hooks } });
    const job = await scenario.start(
      [bash("node check.js && echo edited >README.md"), () => (job.kill(), { stall: true })],
      {
        env: registry.env,
        prepare: (workspace) =>
          writeFiles(workspace, {
            "node_modules/.package-lock.json": "{}",
            "node_modules/pad.js": 'module.exports = "pad";',
          }),
      },
    );
    await job.done;
    expect(told(job, 1)).toContain("In set-up, `pip install --no-such-flag` failed");
    expect(told(job, 1)).toContain("could not download all that a check needs: `bash hooks.sh` failed (fatal: unable");
    expect([registry.downloads, registry.calls]).toEqual([[], []]);
    expect(scenario.github.read(scenario.github.pulls[0].head.ref, "README.md")).toBe("edited");
  });
});
