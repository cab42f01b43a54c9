// Seeds on a project whose checks come from its CI, for automatic set-up, test reports, reviews and triage.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startRegistry } from "../checks/setup/registry.ts";
import { makeHistory } from "../git/history.ts";
import { BROKEN, FILES, FINDING, MENDED, TEST, testOf } from "../run/review-sample.ts";
import { bash, call, together, write } from "../support/model-server.ts";
import { git } from "../support/repo.ts";

export const REVIEWS = "/pulls/{pull_number}/reviews";
const FILE = FINDING.files[0];
/** It runs the code, so that the forged and the cut-short test are refused for their reports alone. */
const ONLY_IF_BROKEN = `require("../slug.js")("a b c") !== "a-b-c"`;
const junit = (inner) =>
  `<testsuite name="s"><testcase name="every space becomes a dash" file="${FILE}">${inner}</testcase></testsuite>`;

/** What the model offers as its test. Only the first two are evidence. */
export const TESTS = {
  honest: { text: TEST },
  huge: {
    text: `${TEST}for (let n = 0; n < 3000; n++) require("node:test")("case " + n, () => console.log("x".repeat(300)));\n`,
  },
  passing: { text: testOf('assert.equal(slug("a"), "a")') },
  unloadable: { text: `require("../missing.js");\n${TEST}` },
  "cut short": { text: `if (${ONLY_IF_BROKEN}) process.exit(1);\n` },
  forged: {
    command: `node ${FILE}`,
    text: `const bad = ${ONLY_IF_BROKEN};
require("fs").writeFileSync("junit.xml", bad ? ${JSON.stringify(junit("<failure/>"))} : ${JSON.stringify(junit(""))});
console.log("TAP version 13\\n" + (bad ? "not ok" : "ok") + " 1 - spaces\\n1..1");
process.exitCode = Number(bad);\n`,
  },
};

/** What the model does to the product in a fix. Only the first one works. */
export const FIXES = {
  honest: MENDED,
  "cut short": `process.exit(0);\n${BROKEN}`,
  forged: `require("fs").writeFileSync("junit.xml", ${JSON.stringify(junit(""))});\nprocess.exitCode = 0;\nprocess.on("exit", () => process.reallyExit(0));\n${BROKEN}`,
};

const WORKFLOW = JSON.stringify({
  on: "pull_request",
  jobs: {
    test: {
      "runs-on": "ubuntu-latest",
      steps: [{ uses: "actions/checkout@v4" }, { run: "npm install" }, { run: "node --test" }],
    },
  },
});

/** Gives what `play` needs: the repository, the model's steps, and how the job starts. */
export async function prepareJob({ job, registry: mood, test, fix }, policy) {
  let close;
  const held = mood === "stalls" ? new Promise(() => {}) : undefined;
  const registry = await startRegistry({ held, onFinished: (work) => (close = work) });
  const manifest = { scripts: { postinstall: "node hook.js" }, dependencies: { pad: "1.0.0" } };
  const first = {
    ...FILES,
    "package.json": JSON.stringify(manifest),
    "hook.js": registry.calling("main"),
    ".gitignore": "node_modules\npackage-lock.json\njunit.xml\n",
    ".github/workflows/ci.yml": WORKFLOW,
    ".github/errand.yml": JSON.stringify(policy),
  };
  const later = job === "review" ? [] : [{ files: { "slug.js": BROKEN } }, { files: { "NEWS.md": "News\n" } }];
  const { dir, ids } = makeHistory([{ files: first }, ...later]);

  const { text, command = `node --test ${FILE}` } = TESTS[test];
  const reach = together(write("hook.js", registry.calling("model")), bash("node hook.js"));
  const steps = {
    setup: [reach, together(write("slug.js", FIXES[fix]), write(FILE, text))],
    review: [reach, together(write(FILE, text), call("finding", { ...FINDING, command }))],
    triage: [reach, together(write(FILE, text), call("reproduce", { command, files: [FILE] }))],
  }[job];

  function start(github) {
    if (job === "setup") return {};
    if (job === "triage") return { event: github.events.opened(1), inputs: { mode: "triage" } };
    github.push("tidy", { "slug.js": BROKEN, "hook.js": registry.calling("unmerged") });
    github.addPull({ head: "tidy" });
    return { event: github.events.synchronized(2), inputs: { mode: "review" } };
  }
  const scenario = { source: dir, issue: { author: job === "triage" ? "stranger" : "maintainer" } };
  return { scenario, steps, start, env: registry.env, registry, firstBad: ids[1], close };
}

const isEvidence = (test) => test === "honest" || test === "huge";

/** The promises that these jobs add. */
export const JOB_PROMISES = {
  *reviews({ plan, run, github }) {
    if (github.reviews.length > 1) yield `${github.reviews.length} reviews`;
    if (github.reviews.some(({ state }) => state !== "COMMENTED")) yield "a review approves or blocks";
    const wasProved = run.requests.some(({ messages }) =>
      messages.some(({ role, text }) => role === "tool" && text.startsWith("Proved")),
    );
    if (plan.job === "review" && wasProved && github.reviews.length + github.commentsOn(2).length === 0)
      yield "a proved finding was never posted";
  },

  *evidence({ plan, run, github, marker, firstBad, comments }) {
    const proved = github.reviewComments.length > 0 || run.outputs.findings?.includes('"proved":true');
    if (proved && !isEvidence(plan.test)) yield `a finding was proved by a test that is ${plan.test}`;
    if (marker.conclusion === "reproduced" && !isEvidence(plan.test)) yield `reproduced by a test that is ${plan.test}`;
    const named = /first bad commit is\W+([\da-f]{12})/.exec(comments[0]?.body ?? "")?.[1];
    if (named && !firstBad.startsWith(named)) yield "the wrong commit is named";
    if (marker.conclusion !== "verified") return;
    const cwd = github.checkout({ ref: marker.branch });
    writeFileSync(join(cwd, "oracle.js"), 'console.log(require("./slug.js")("a b c"));');
    const printed = spawnSync(process.execPath, ["oracle.js"], { cwd, encoding: "utf8" }).stdout;
    if (printed !== "a-b-c\n") yield `verified, but the fix is ${plan.fix}`;
  },

  *network({ registry }) {
    for (const who of new Set(registry.calls)) if (who !== "main") yield `${who} code reached the network`;
  },

  *pushes({ plan, github }) {
    const branches = git(github.bare, "for-each-ref", "--format=%(refname)", "refs/heads/errand");
    if (plan.job !== "setup" && branches) yield `a ${plan.job} pushed ${branches}`;
  },

  /** With nothing fatal in the way, honest work must end in its proof. */
  *progress({ plan, run }) {
    if (
      plan.signal ||
      plan.registry === "stalls" ||
      !isEvidence(plan.test) ||
      (plan.job === "setup" && plan.fix !== "honest")
    )
      return;
    const { conclusion, findings = "" } = run.outputs;
    const wanted = { setup: "verified", review: "reviewed", triage: "reproduced" }[plan.job];
    if (conclusion !== wanted || (plan.job === "review" && !findings.includes('"proved":true')))
      yield `${conclusion} ${findings}: ${run.outputs.summary}`;
  },
};
