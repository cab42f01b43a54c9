// The action and the command line, phase by phase, at a usual size and at ten times that.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { openRepository } from "../src/git/repository.ts";
import { startScenario } from "../test/support/action.ts";
import { bash, call, edit, read, startModelServer, write } from "../test/support/model-server.ts";
import { DIST } from "../test/support/needs.ts";
import { commitFiles, git, makeRepo, removeTempDirs, tempDir } from "../test/support/repo.ts";
import { goalFor, trial } from "./commits/trial.ts";
import { WORK, figure, median, now, sh, table } from "./machine.ts";

const POLICY = "checks: ['true']\nlimits: { steps: 2000, files: 1000, tokens: 1000000000 }\n";
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index));
const touch = [write("added.txt", "added\n")];

/** Each gives the files, the model's steps and the number of comments for one size. */
const CASES = [
  [
    "files in the checkout",
    [10_000, 100_000],
    (size) => ({
      files: () =>
        Object.fromEntries(lines(size, (n) => [`src/${n % 97}/${n % 13}/file-${n}.js`, `export const n = ${n};\n`])),
    }),
  ],
  ["steps", [100, 1000], (size) => ({ steps: [...lines(size - 2, (n) => bash(`echo ${n}`)), ...touch] })],
  [
    "changed files",
    [20, 200],
    (size) => ({ steps: [bash(`for n in $(seq ${size}); do seq $n $((n + 99)) > new-$n.txt; done`)] }),
  ],
  [
    "MB in the edited file",
    [1, 10],
    (size) => ({
      files: () => ({
        "big.txt": lines(size * 25_000, (n) => `line ${String(n).padStart(9, "0")} of a rather large file.\n`).join(""),
      }),
      steps: [read("big.txt"), edit("big.txt", "line 000020000 ", "the middle "), read("big.txt")],
    }),
  ],
  ["comments", [30, 300], (size) => ({ comments: size })],
];

export async function scaleTable({ runs, measures }) {
  const rows = [];
  const cases = CASES.filter(([unit]) => !measures || measures.some((word) => unit.includes(word)));
  const sizes = cases.flatMap(([unit, pair, make]) => pair.map((size) => [`${figure(size)} ${unit}`, make(size)]));
  for (const [title, { files, steps = touch, comments }] of [["One file, two steps", {}], ...sizes]) {
    const source = repositoryFor(files ? title : "small", files);
    const script = [...steps, call("finish", { outcome: "done", kind: "chore", title: "Change some files" })];
    for (const [name, through] of Object.entries(comments ? { action } : { action, "command line": commandLine })) {
      console.error(`${title}: ${name}`);
      const tries = [];
      for (let run = 0; run < Math.min(runs, 3); run++) {
        tries.push(phasesOf(await through(source, script, comments)));
        removeTempDirs();
      }
      rows.push([
        `${title}, ${name}`,
        ...tries[0].map((_, phase) => figure(median(tries.map((times) => times[phase])))),
      ]);
    }
  }
  const head = ["Milliseconds", "To first request", "Steps", "Gather and prove", "Deliver and clean up", "In all"];
  const wantsTests = !measures || measures.includes("tests");
  return [table([head, ...rows]), ...(wantsTests ? [await verdictTable(runs)] : [])].join("\n\n");
}

/** A fix with one new test, in a suite of 1,000 tests a file. */
async function verdictTable(runs) {
  const suite = (count) =>
    `const assert = require("assert"), test = require("node:test"), add = require("../add.js");\n${lines(count, (n) => `test("adds ${n}", () => assert.equal(add(${n}, ${n < 1000 ? 0 : 1}), ${n < 1000 ? n : n + 1}));\n`).join("")}`;
  const rows = [];
  for (const size of [2000, 20_000]) {
    console.error(`${figure(size)} tests`);
    const source = makeRepo(
      {
        ...Object.fromEntries(lines(size / 1000, (n) => [`test/${n}.test.js`, suite(1000)])),
        "add.js": "module.exports = (a, b) => a - b;\n",
        ".github/errand.yml": "checks: [node --test]\nsetup: []\n",
      },
      join(mkdtempSync(join(WORK, "suite-")), "repo"),
    );
    const parent = git(source, "rev-parse", "HEAD");
    const fix = commitFiles(source, { "add.js": "module.exports = (a, b) => a + b;\n", "test/0.test.js": suite(1001) });
    const repo = await openRepository(source, dirname(source));
    const finish = { outcome: "done", kind: "fix", title: "Fix add" };
    const tries = [];
    for (let run = 0; run < Math.min(runs, 3); run++) {
      const { result, plainMs, verdictMs } = await trial(repo, { parent, finish }, fix, { plain: true });
      if (result.conclusion !== "verified") throw new Error(`The run concluded ${result.conclusion}.`);
      tries.push([plainMs, verdictMs, goalFor(plainMs)]);
    }
    rmSync(dirname(source), { recursive: true });
    rows.push([`${figure(size)} tests`, ...tries[0].map((_, at) => figure(median(tries.map((times) => times[at]))))]);
  }
  return table([["Milliseconds", "Plain run", "Last reply to verdict", "Goal"], ...rows]);
}

function repositoryFor(name, files = () => ({ "README.md": "# Small\n" })) {
  const folder = join(WORK, "scale", name.replace(/\W+/g, "-"));
  if (!existsSync(folder)) git(makeRepo({ ...files(), ".github/errand.yml": POLICY }, folder), "repack", "-adq");
  return folder;
}

/** Git reads in full every file that is as new as its index; a real job has spent that second on other steps. */
const settle = (checkout) => sh("sleep 1; git update-index -q --refresh; sync -f .", checkout);

async function action(source, script, comments = 0) {
  const scenario = await startScenario({ source, validate: false });
  for (let n = 0; n < comments; n++)
    scenario.github.addComment(1, `Remark ${n}. ${"It still fails for me. ".repeat(40)}`);
  const { outputs, requests, startedAt, endedAt } = await scenario.run(script, { prepare: settle, post: false });
  await scenario.close();
  return { outputs, requests, startedAt, endedAt };
}

async function commandLine(source, script) {
  const [cwd, tmp] = [join(tempDir(), "repo"), tempDir()];
  git(WORK, "clone", "-q", source, cwd);
  settle(cwd);
  const server = await startModelServer(script);
  const args = [
    join(DIST, "cli.js"),
    "run",
    "Change it.",
    "--json",
    "--model",
    "compatible/scripted",
    "--base-url",
    server.url,
  ];
  const startedAt = now();
  const child = spawn(process.execPath, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: tempDir(), TMPDIR: tmp },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [printed] = await Promise.all([text(child.stdout), once(child, "exit")]);
  const endedAt = now();
  await server.close();
  return { outputs: JSON.parse(printed), requests: server.requests, startedAt, endedAt };
}

function phasesOf({ outputs, requests, startedAt, endedAt }) {
  if (outputs.conclusion !== "verified") throw new Error(`The run concluded ${outputs.conclusion}: ${outputs.summary}`);
  const [header, ...entries] = readFileSync(outputs.transcript_file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const moments = [
    startedAt,
    requests[0].at,
    requests.at(-1).at,
    Date.parse(header.startedAt) + entries.at(-1).at,
    endedAt,
  ];
  return [...moments.slice(1).map((moment, index) => moment - moments[index]), endedAt - startedAt];
}
