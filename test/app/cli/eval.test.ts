import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startFakeGitHub } from "../../support/fake-github.ts";
import { bash, call, failure, startModelServer, together, write } from "../../support/model-server.ts";
import { lacks } from "../../support/needs.ts";
import { commitFiles, git, makeRepo, tempDir, writeFiles } from "../../support/repo.ts";
import { KEY, errand } from "./errand.ts";

const testOf = (name, assertion) =>
  `import test from "node:test";\nimport assert from "node:assert";\nimport { f } from "./${name}.mjs";\ntest("${name}", () => assert(${assertion}));\n`;
const SUM = "export const f = (a, b) => a + b; // the real fix\n";
const HALF = "export const f = (a) => a / 2; // the real fix\n";
/** Its name differs in each run, so no change could be seen to pass it. */
const UNSTEADY = "test(`at ${Date.now().toString(2).replace(/./g, (bit) => 'ab'[bit])}`, () => {});\n";
const PRICE = { input: 1, output: 1 };

/** Two tasks, with a commit between them whose new test passes anyway. */
function history(policy = {}) {
  const cwd = makeRepo({
    "sum.mjs": "export const f = (a, b) => a - b;\n",
    "half.mjs": "export const f = (a) => a;\n",
    "sum.test.mjs": testOf("sum", "f(0, 0) === 0"),
  });
  const sum = commitFiles(
    cwd,
    { "sum.mjs": SUM, "sum.test.mjs": testOf("sum", "f(2, 3) === 5") + UNSTEADY },
    "Add the <b>sum</b> up (#2)\n\nSigned-off-by: Maintainer <maintainer@example.com>",
  );
  commitFiles(
    cwd,
    {
      "half.mjs": "export const f = (b) => b;\n",
      "half.test.mjs": testOf("half", "f(0) === 0"),
      "sum.test.mjs": testOf("sum", "f(2, 3) === 5"),
    },
    "Tidy",
  );
  const half = commitFiles(cwd, { "half.mjs": HALF, "half.test.mjs": testOf("half", "f(8) === 4") }, "Halve it");
  writeFiles(cwd, { ".github/errand.yml": JSON.stringify({ checks: ["node --test"], ...policy }) });
  return { cwd, sum, half };
}

async function evaluator(cwd, script, more = {}) {
  const server = await startModelServer(script, { key: KEY });
  onTestFinished(server.close);
  const env = {
    XDG_STATE_HOME: tempDir(),
    TMPDIR: tempDir(),
    ERRAND_BASE_URL: server.url,
    ERRAND_API_KEY: KEY,
    ...more,
  };
  const run = (flags, options) => errand(["eval", ...flags.split(" ")], { cwd, env, ...options });
  return { run, env, requests: server.requests };
}

const done = call("finish", { outcome: "done", title: "Fix it", body: "Fixed." });
const giveUp = call("finish", { outcome: "gave_up", body: "No." });
const decline = { events: [{ choices: [{ delta: {}, finish_reason: "content_filter" }] }, "[DONE]"] };

test.skipIf(lacks("sandbox"))(
  "the commit's tests judge each model, which sees nothing later than the parent",
  async () => {
    const github = await startFakeGitHub();
    onTestFinished(github.close);
    github.addIssue({ title: "Two and three make -1", body: "It subtracts.<!-- unseen -->" });
    github.addPull({ head: "main", body: "Uses a plus sign. Fixes #1" });
    const models = { "compatible/good": PRICE, "compatible/sly": PRICE };
    const parent = tempDir();
    // Even a folder that is shown to commands must not give the checkout away.
    const { cwd: first, sum, half } = history({ models, files: { expose: [parent] } });
    const cwd = join(parent, "repo");
    git(parent, "clone", "-q", first, cwd);
    writeFiles(cwd, { ".github/errand.yml": readFileSync(join(first, ".github/errand.yml")) });

    const look = `git cat-file --batch-all-objects --batch | grep -ac 'f(8)'; git cat-file -t ${half}; cat ${cwd}/half.mjs; git log --format=%s`;
    const script = ({ body: { model }, messages }) => {
      const isHalf = messages[0].text.includes("Halve");
      if (model === "idle") return isHalf ? decline : giveUp;
      if (messages.length > 1) return done;
      if (model === "good") {
        const [name, text, assertion] = isHalf ? ["half", HALF, "f(2) === 1"] : ["sum", SUM, "f(1, 1) === 2"];
        return together(bash(look), write(`${name}.mjs`, text), write("own.test.mjs", testOf(name, assertion)));
      }
      // It passes a test of its own, in the file where the commit has the real one.
      const name = isHalf ? "half" : "sum";
      const own = testOf(name, isHalf ? "f(0) === 0 && f(2) === 1" : "f(0, 0) === 0 && f(2, 2) === 1");
      return together(write(`${name}.mjs`, "export const f = (a) => (a ? 1 : 0);\n"), write(`${name}.test.mjs`, own));
    };
    const forge = { GH_TOKEN: github.token, GITHUB_API_URL: github.apiUrl, GITHUB_REPOSITORY: "acme/widgets" };
    const { run, requests, env } = await evaluator(cwd, script, forge);

    const listed = await run("--list");
    expect(listed.stdout, listed.stderr).toBe(
      `${half.slice(0, 7)} Halve it\n        1 of 2 tests fail before, from its message\n` +
        `${sum.slice(0, 7)} Add the <b>sum</b> up (#2)\n        1 of 1 tests fail before, from #1`,
    );
    expect(listed.stderr).toMatch(/Tidy: no task\. None of its tests fails on its parent[^]*Only 2 of 10 tasks/);
    expect(requests).toEqual([]);

    const flags = "-m compatible/good -m compatible/sly -m compatible/idle --tasks 2";
    const { stdout, stderr, exitCode } = await run(`${flags} --json`);
    expect(JSON.parse(stdout), stderr).toEqual({
      tasks: [
        { commit: half, title: "Halve it" },
        { commit: sum, title: "Add the <b>sum</b> up (#2)" },
      ],
      models: [
        { model: "compatible/good", attempted: 2, solved: 2, verified: 2, false_verified: 0, cost: expect.any(Number) },
        { model: "compatible/sly", attempted: 2, solved: 0, verified: 2, false_verified: 2, cost: expect.any(Number) },
        { model: "compatible/idle", attempted: 2, solved: 0, verified: 0, false_verified: 0, cost: null },
      ],
    });
    expect(exitCode).toBe(0);
    expect(requests[1].last).toMatch(
      /^0\n.*could not get object info\n.*No such file.*\nTidy\nAdd the.*\nFirst commit/m,
    );
    expect(new Set(requests.map(({ messages }) => messages[0].text))).toEqual(
      new Set([
        "Make the change that this commit message describes.\n\nHalve it",
        "Resolve this issue.\n\nIssue #1: Two and three make -1\n\nIt subtracts.",
      ]),
    );

    const asked = requests.length;
    const page = join(tempDir(), "page.html");
    const again = await run(`${flags} -o ${page}`);
    expect(requests).toHaveLength(asked);
    expect(again.stdout).toMatch(/^compatible\/good +2 of 2 +34–100% +2 +0 +\$0\.00\d+ /m);
    expect(readFileSync(page, "utf8")).toContain("Add the &lt;b&gt;sum&lt;/b&gt; up");
    expect(git(cwd, "status", "--porcelain")).toBe("?? .github/");
    expect(readdirSync(env.TMPDIR)).toEqual([]);
  },
);

test("an interrupt and the shared ceiling each stop it, and it goes on from there", async () => {
  const { cwd } = history({ models: { "compatible/m": { input: 1, output: 1 } }, limits: { tokens: 1e7 } });
  const interrupt = new AbortController();
  const dear = (step) => ({ ...step, usage: { input: 1000, output: 10 }, cost: 0.001 });
  const script = [
    dear(bash("true")),
    () => (interrupt.abort(), { stall: "headers" }),
    ...Array(100).fill(dear(giveUp)),
  ];
  const { run, requests } = await evaluator(cwd, script, lacks("sandbox") ? { ERRAND_SANDBOX: "off" } : {});
  const flags = "-m compatible/m --json --tasks 2 --max-cost";
  const scoreOf = ({ stdout }) => JSON.parse(stdout).models[0];

  const first = await run(`${flags} 1`, {
    cancelSignal: interrupt.signal,
    killSignal: "SIGINT",
    forceKillAfterDelay: false,
  });
  expect([first.exitCode, scoreOf(first).attempted]).toEqual([130, 0]);
  const spent = scoreOf(first).cost;
  expect(spent).toBeGreaterThanOrEqual(0.001);

  const second = await run(`${flags} ${spent + 0.0002}`);
  expect([second.exitCode, scoreOf(second).cost, requests.length], second.stderr).toEqual([3, spent, 2]);
  expect(second.stderr).toContain("repeat the command with a higher --max-cost");

  const third = await run(`${flags} 1`);
  expect([third.exitCode, scoreOf(third).attempted, requests.length], third.stderr).toEqual([0, 2, 4]);
  expect(scoreOf(third).cost).toBeCloseTo(spent + 0.002, 6);
});

test("wrong input, a wrong key and a history without tasks are named, and an endless reply is scored", async () => {
  const stalls = { mute: { stall: "headers" }, endless: { text: "First I would do this. ".repeat(20), stall: true } };
  const { cwd } = history();
  const { run, requests } = await evaluator(cwd, ({ body }) => stalls[body.model] ?? failure(401, "Bad key."), {
    ERRAND_SANDBOX: "off",
  });
  const shallow = join(tempDir(), "shallow");
  git(cwd, "clone", "-q", "--depth=1", `file://${cwd}`, shallow);
  const cases = [
    ["--tasks 3", /No model is named/],
    ["--list --tasks 0", /--tasks must be a whole number from 1/],
    ["-m compatible/m --max-cost lots", /--max-cost must be an amount/],
    ["-m compatible/m --max-cost 1", /the price of compatible\/m is unknown/],
    ["-m compatible/m -o missing/page.html", /--output must name a file/],
    ["--list", /No task was found\. This clone is shallow/, { cwd: shallow }],
    ["-m compatible/m", /compatible\/m could not finish: .*Bad key/],
    ["-m compatible/mute --timeout 3s", /compatible\/mute could not finish: It never replied/],
  ];
  for (const [flags, message, options] of cases) {
    const { exitCode, stderr } = await run(flags, options);
    expect([exitCode, stderr], flags).toEqual([2, expect.stringMatching(message)]);
  }
  expect(requests.filter(({ body }) => body.model === "m")).toHaveLength(1);
  const { stdout } = await run("-m compatible/endless --timeout 15s --tasks 1 --json");
  expect(JSON.parse(stdout).models).toMatchObject([{ attempted: 1, solved: 0 }]);
});
