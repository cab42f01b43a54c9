// What the scripted model does, in steps that every agent can take: {shell}, {read} and {edit}.
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { outputKindOf } from "../../src/tools/output-kind.ts";
import { DATA } from "../../test/support/needs.ts";
import { PROJECTS, prepareProject } from "./projects.ts";

const shell = (command) => ({ shell: command });

export const idle = (count) => Array.from({ length: count }, (_, index) => shell(`true ${index}`));
export const flood = [shell(`yes ${"0123456789".repeat(8)} | head -c 500000000`)];

/** Twenty steps with the closing answer. `needs` is what a real model must have seen before it could take the step. */
export function repair(name) {
  const { manifest, test, searches, glance, compile, faults } = PROJECTS[name];
  const { folder, failing } = prepareProject(name);
  const [first, second, third] = faults.map(({ file, bad, good }) => {
    const lines = readFileSync(join(folder, "repo", file), "utf8").split("\n");
    const at = lines.indexOf(bad);
    const around = lines.slice(Math.max(0, at - 3), at + 4).map((line) => line.trim());
    // No agent is expected to show a line this deep unasked.
    const look = at > 390 ? shell(`sed -n ${at - 30},${at + 30}p ${file}`) : undefined;
    return { read: { read: file }, look, edit: { edit: file, bad, good, needs: around.filter(Boolean) } };
  });
  return [
    shell("git ls-files"),
    { read: manifest },
    shell("git log --oneline -5 && git status --short"),
    shell(test),
    { ...shell(searches[0]), needs: failing },
    first.read,
    second.read,
    first.look ?? shell(searches[1]),
    first.edit,
    shell(test),
    third.read,
    second.edit,
    shell(glance),
    first.read,
    third.edit,
    shell(compile),
    shell(test),
    shell("git diff"),
    shell("git status --short"),
  ];
}

const RUNS_TESTS = /^(?!\s*(cat|grep|find|ls|sed)\b)[^]*\b(pytest|runtests\.py|unittest|bin\/test)\b(?![-_/])/;

/** An agent may treat code, searches and logs differently, so each is printed by a command of its own kind. */
const PRINTERS = { code: "cat ", mixed: "grep ^ ", log: "tee <" };
const printerOf = ({ tool, input, output }) =>
  PRINTERS[tool === "bash" && output ? outputKindOf(input.command) : "code"];

/**
 * Every sixth recorded run, as commands that print what its tools printed. Recorded commands are never run. A step that
 * ran a test suite is marked as a `pause`.
 */
export function replays() {
  const folder = join(DATA, "trajectories");
  const names = readdirSync(folder).filter((name) => /^(mini|openhands)--/.test(name));
  return names
    .toSorted()
    .filter((_, index) => index % 6 === 0)
    .map((name) => {
      const records = readFileSync(join(folder, name), "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
      return {
        steps: records.map((record, index) => ({
          ...shell(`${printerOf(record)}.git-recorded/${index}${record.exit_code ? "; false" : ""}`),
          pause: RUNS_TESTS.test(record.input.command ?? ""),
        })),
        furnish(repo) {
          mkdirSync(join(repo, ".git-recorded"));
          writeFileSync(join(repo, ".git-recorded/.gitignore"), "*\n");
          for (const [index, { output }] of records.entries())
            writeFileSync(join(repo, `.git-recorded/${index}`), output ?? "");
        },
      };
    });
}
