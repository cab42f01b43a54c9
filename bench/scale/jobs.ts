// Finding checks, proving, reviewing and bisecting, at a usual size and at ten times that.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { BROKEN, FILES, finish, provesBug } from "../../test/run/review-sample.ts";
import * as triage from "../../test/run/triage-sample.ts";
import { call, together, write } from "../../test/support/model-server.ts";
import { commitFiles, git, makeRepo } from "../../test/support/repo.ts";
import { WORK, figure, now, sh, table } from "../machine.ts";
import { action, commandLine, lines, medians } from "./trial.ts";

const done = (kind) => call("finish", { outcome: "done", kind, title: "Change some files" });
const isVerified = ({ conclusion }) => conclusion === "verified";
const BOTH = { action, "command line": commandLine };

/** Each fills a repository for one size, and gives the model's script, how to start, and a test of the outcome. */
const CASES = [
  ["Fix with 5 and 50 workflows", 5, workflows, BOTH],
  ["Fix with 2,000 and 20,000 tests", 2000, tests, { ...BOTH, "one plain run of the tests": plainRun }],
  ["Review of 20 and 200 changed files", 20, review, BOTH],
  ["Triage that bisects 1,000 and 10,000 commits", 1000, bisect, { action }],
];

export async function jobsTable({ runs, measures }) {
  const rows = [];
  for (const [title, usual, make, interfaces] of CASES) {
    if (measures && !measures.some((word) => title.includes(word))) continue;
    const folders = [usual, 10 * usual].map(() => mkdtempSync(join(WORK, "jobs-")));
    const sizes = [make(usual, folders[0]), make(10 * usual, folders[1])];
    for (const [name, through] of Object.entries(interfaces)) {
      console.error(`${title}: ${name}`);
      const times = [];
      for (const [at, { script, isRight, ...start }] of sizes.entries()) {
        const [time] = await medians(runs, async () => {
          const { outcome, startedAt, endedAt } = await through(folders[at], script, start);
          if (outcome && !isRight(outcome))
            throw new Error(`A wrong outcome: ${JSON.stringify(outcome).slice(0, 2000)}`);
          return [(endedAt - startedAt) / 1000];
        });
        times.push(time);
      }
      rows.push([`${title}, ${name}`, ...[...times, times[1] / times[0]].map((number) => figure(number, 1))]);
    }
    for (const folder of folders) rmSync(folder, { recursive: true });
  }
  return table([["Seconds in all", "Usual", "Ten times", "Ratio"], ...rows]);
}

/** Each workflow has a job of its own, with a matrix and two quick checks. */
function workflows(size, folder) {
  const workflow = (n) => `on: pull_request
jobs:
  check-${n}:
    strategy: { matrix: { os: [ubuntu-latest, windows-latest, macos-latest] } }
    runs-on: \${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: sh lint.sh ${n}
      - run: sh build.sh ${n}
`;
  const files = lines(size, (n) => [`.github/workflows/check-${n}.yml`, workflow(n)]);
  makeRepo({ ...Object.fromEntries(files), "lint.sh": "true\n", "build.sh": "true\n" }, folder);
  return {
    script: [write("added.txt", "added\n"), done("chore")],
    isRight: (outcome) => isVerified(outcome) && outcome.proof.checks.length === 2 * size,
  };
}

/** The fix adds one test to a suite of 1,000 tests a file. */
function tests(size, folder) {
  const suite = (cases) =>
    `const assert = require("assert"), test = require("node:test"), add = require("../add.js");\n${cases.map(([a, b]) => `test("adds ${a} and ${b}", () => assert.equal(add(${a}, ${b}), ${a + b}));\n`).join("")}`;
  const old = lines(1000, (n) => [n, 0]);
  const files = Object.fromEntries(lines(size / 1000, (n) => [`test/${n}.test.js`, suite(old)]));
  makeRepo(
    { ...files, "add.js": "module.exports = (a, b) => a - b;\n", ".github/errand.yml": "checks: [node --test]\n" },
    folder,
  );
  const fix = together(
    write("add.js", "module.exports = (a, b) => a + b;\n"),
    write("test/new.test.js", suite([[1, 1]])),
  );
  return { script: [fix, done("fix")], isRight: isVerified };
}

function plainRun(folder) {
  const startedAt = now();
  sh("node --test", folder);
  return { startedAt, endedAt: now() };
}

/** Every file has 40 new lines, and one has a bug that the model proves. */
function review(size, folder) {
  const module = (n) => lines(40, (line) => `exports.value${line} = (input) => input * ${n} + ${line};\n`).join("");
  makeRepo({ ...FILES, ".github/errand.yml": "checks: [node --test]\n" }, folder);
  git(folder, "checkout", "-q", "-b", "tidy");
  commitFiles(folder, { ...Object.fromEntries(lines(size - 1, (n) => [`lib/${n}.js`, module(n)])), "slug.js": BROKEN });
  git(folder, "checkout", "-q", "main");
  return {
    script: (_, index) => provesBug[index] ?? finish,
    args: ["review", "main"],
    branch: "tidy",
    prepare(github) {
      github.addPull({ head: "tidy" });
      return { event: github.events.synchronized(2), inputs: { mode: "review" } };
    },
    isRight: (outcome) => outcome.review.files === size && outcome.review.findings.length === 1,
  };
}

/** The bug came with a commit in the oldest tenth, and the checkout has depth 1. */
function bisect(size, folder) {
  const { dir, firstBad } = triage.regression({ length: size, first: size / 10 });
  cpSync(dir, folder, { recursive: true });
  return {
    script: [triage.reproduce(), triage.finish("done")],
    prepare: (github) => ({ event: github.events.opened(1), inputs: { mode: "triage" } }),
    isRight: (outcome) => outcome.triage.bisection.bad === firstBad,
  };
}
