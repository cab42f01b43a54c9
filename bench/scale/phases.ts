// The action and the command line, phase by phase, at a usual size and at ten times that.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { bash, call, edit, read, write } from "../../test/support/model-server.ts";
import { git, makeRepo } from "../../test/support/repo.ts";
import { WORK, figure, table } from "../machine.ts";
import { action, commandLine, lines, medians } from "./trial.ts";

const POLICY = "checks: ['true']\nlimits: { steps: 2000, files: 1000, tokens: 1000000000 }\n";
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

export async function phasesTable({ runs, measures }) {
  const rows = [];
  const cases = CASES.filter(([unit]) => !measures || measures.some((word) => unit.includes(word)));
  const sizes = cases.flatMap(([unit, pair, make]) => pair.map((size) => [`${figure(size)} ${unit}`, make(size)]));
  for (const [title, { files, steps = touch, comments }] of [["One file, two steps", {}], ...sizes]) {
    const source = repositoryFor(files ? title : "small", files);
    const script = [...steps, call("finish", { outcome: "done", kind: "chore", title: "Change some files" })];
    for (const [name, through] of Object.entries(comments ? { action } : { action, "command line": commandLine })) {
      console.error(`${title}: ${name}`);
      const prepare = (github) => {
        for (let n = 0; n < (comments ?? 0); n++)
          github.addComment(1, `Remark ${n}. ${"It still fails for me. ".repeat(40)}`);
      };
      const times = await medians(runs, async () => phasesOf(await through(source, script, { prepare })));
      rows.push([`${title}, ${name}`, ...times.map((time) => figure(time))]);
    }
  }
  const head = ["Milliseconds", "To first request", "Steps", "Gather and prove", "Deliver and clean up", "In all"];
  return table([head, ...rows]);
}

function repositoryFor(name, files = () => ({ "README.md": "# Small\n" })) {
  const folder = join(WORK, "scale", name.replace(/\W+/g, "-"));
  if (!existsSync(folder)) git(makeRepo({ ...files(), ".github/errand.yml": POLICY }, folder), "repack", "-adq");
  return folder;
}

function phasesOf({ outputs, requests, startedAt, outcomeAt, endedAt }) {
  if (outputs.conclusion !== "verified") throw new Error(`The run concluded ${outputs.conclusion}: ${outputs.summary}`);
  const moments = [startedAt, requests[0].at, requests.at(-1).at, outcomeAt, endedAt];
  return [...moments.slice(1).map((moment, index) => moment - moments[index]), endedAt - startedAt];
}
