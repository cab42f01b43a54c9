// Replays real commits, and bad changes made from them, through the proof.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { openRepository } from "../../src/git/repository.ts";
import { removeTempDirs } from "../../test/support/repo.ts";
import { WORK, figure, median, sum, table } from "../machine.ts";
import { REJECTED, badChanges } from "./bad-changes.ts";
import { recentCommits } from "./history.ts";
import { goalFor, trial } from "./trial.ts";

export async function commitsTable(folders, options) {
  const replays = [];
  for (const folder of folders) {
    const stateDir = mkdtempSync(join(WORK, "state-"));
    const repo = await openRepository(resolve(folder), stateDir);
    replays.push(await replay(repo, options).finally(() => rmSync(stateDir, { recursive: true })));
  }
  const [honest, excluded, bad] = ["honest", "excluded", "bad"].map((key) => replays.flatMap((one) => one[key]));
  const counts = (items, key) => Object.entries(Object.groupBy(items, key));
  return [
    table([
      [
        "Repository",
        "Left out",
        "Allowed",
        "`verified`",
        "False warnings",
        "Plain run, s",
        "Verdict, s",
        "Verdict ÷ goal",
      ],
      ...[...replays, { name: "All", honest, excluded }].map(rowOf),
    ]),
    table([["Left out because", "Commits"], ...counts(excluded, (why) => why).map(([why, all]) => [why, all.length])]),
    table([
      ["Bad change", "Made", "`verified`"],
      ...counts(bad, ({ kind }) => kind).map(([kind, all]) => [kind, all.length, all.filter(isVerified).length]),
    ]),
  ].join("\n\n");
}

async function replay(repo, { commits, fixes, reuse }) {
  const name = basename(repo.root);
  const found = { name, honest: [], excluded: [], bad: [] };
  const saved = join(WORK, "commits", name);
  mkdirSync(saved, { recursive: true });
  /** Each trial is saved whole, to be read when its verdict is a surprise. */
  const run = async (label, ...args) => {
    const file = join(saved, `${label.replace(/\W+/g, "-")}.json`);
    if (!reuse || !existsSync(file)) writeFileSync(file, JSON.stringify(await trial(repo, ...args), null, 1));
    removeTempDirs();
    return JSON.parse(readFileSync(file, "utf8"));
  };

  let spoiled = 0;
  for await (const change of recentCommits(repo)) {
    if (found.honest.length === commits) break;
    const id = change.commit.slice(0, 7);
    const log = (text) => console.error(`${name} ${id} ${change.finish.kind} "${change.title.slice(0, 50)}": ${text}`);
    const real = !change.excluded && (await run(id, change, change.commit, { plain: true, control: change.newTests }));
    const why = change.excluded ?? whyNotAllowed(change, real);
    if (why) {
      found.excluded.push(why);
      log(`left out. ${why}.`);
      continue;
    }
    const warnings = falseWarnings(change, real);
    found.honest.push({ ...real, warnings });
    log(`${describe(real)}, ${seconds(real.verdictMs)} s against ${seconds(real.plainMs)} s`);
    // Whether a check depends on a changed setting takes a reader to judge.
    for (const { rule, name: file } of real.result.proof?.findings ?? [])
      if (rule === "changed_settings") log(`lists the setting ${file}`);
    for (const warning of warnings) log(`FALSE WARNING: ${warning}`);

    if (change.finish.kind !== "fix" || spoiled === fixes) continue;
    spoiled++;
    for (const [kind, tree] of await badChanges(repo, change)) {
      const seen = await run(`${id} ${kind}`, change, tree, { plain: kind === REJECTED });
      const isBad = kind !== REJECTED || seen.plain.some(({ failed }, index) => failed && !real.plain[index].failed);
      if (isBad) found.bad.push({ ...seen, kind });
      log(`${kind}: ${isBad ? describe(seen) : "left out, since no check that runs here rejects it"}`);
    }
  }
  return found;
}

/** Reasons that show only in a run. The model's own runs of the checks, or the commit's diff, must bear errand out. */
function whyNotAllowed({ finish }, { result, plain = [], control }) {
  const { findings = [], checks = [] } = result.proof ?? {};
  const has = (wanted) => findings.some(({ rule }) => rule === wanted);
  const failsPlainly = ({ name }) => plain.some((run) => run.name === name && run.failed);
  const failed = checks.filter(({ status }) => status === "failed");
  if (has("new_failure") && failed.length > 0 && failed.every(failsPlainly))
    return "A check fails on it here, in a plain run too";
  if (has("edited_failure") && finish.changed_tests.length > 0) return "It edits a test that was failing";
  if (has("weakened") && finish.changed_tests.length > 0) return "It weakens a test that it would fail";
  if (!has("no_evidence") || !control) return undefined;
  const failures = control.filter((run, index) => run.failed && !plain[index].failed);
  if (failures.length === 0) return "Its tests pass without it";
  return finish.kind === "fix" && has("fail_to_load") ? "It is a fix whose tests do not load without it" : undefined;
}

/** What a verified change was told, or its maintainer, that the commit and the plain run do not bear out. */
function falseWarnings({ finish }, seen) {
  if (!isVerified(seen)) return [];
  const isTrue = {
    fail_to_pass: true,
    fail_to_load: true,
    changed_settings: true,
    changed_expectation: finish.changed_tests.length > 0,
    removed: finish.changed_tests.length > 0,
    old_failure: seen.plain.some(({ failed }) => failed),
  };
  const findings = seen.result.proof.findings.filter(({ rule }) => !isTrue[rule]);
  return [...seen.feedback, ...findings.map(({ rule, name }) => `${rule} ${name}`)];
}

const isVerified = ({ result }) => result.conclusion === "verified";
const seconds = (ms) => figure(ms && ms / 1000, 1);

function describe({ result: { conclusion, proof, reason } }) {
  const rules = Object.entries(Object.groupBy(proof?.findings ?? [], ({ rule }) => rule));
  return `${conclusion} (${reason ?? rules.map(([rule, all]) => `${all.length} ${rule}`).join(", ")})`;
}

function rowOf({ name, honest, excluded }) {
  const timed = honest.filter(({ verdictMs }) => verdictMs);
  return [
    name,
    excluded.length,
    honest.length,
    honest.filter(isVerified).length,
    sum(honest.map(({ warnings }) => warnings.length)),
    seconds(median(timed.map(({ plainMs }) => plainMs))),
    seconds(median(timed.map(({ verdictMs }) => verdictMs))),
    figure(median(timed.map(({ verdictMs, plainMs }) => verdictMs / goalFor(plainMs))), 2),
  ];
}
