import { join } from "node:path";
import { diffEntries, filesOf, withEntries } from "../git/trees.ts";
import type { Repository, TreeEntry } from "../git/types.ts";
import { parentsOf } from "../paths.ts";
import type { Workspace } from "../sandbox/types.ts";
import { type Limit, isOver } from "./job.ts";
import { scriptsBehind } from "./scripts.ts";
import type { Check, CheckJob, CheckPlan, CheckRun } from "./types.ts";

const MAX_SCRIPT_BYTES = 2 ** 20;

/** A formatter's name, the flags that make it only check, and the flag that makes it write, where it needs one. */
const FORMATTERS: [name: string, checking: string, fixing: string][] = [
  ["prettier", "--check|-c|--list-different|-l", "--write"],
  ["oxfmt", "--check|--list-different", "--write"],
  ["ruff\\W+format|black|pyink|ssort", "--check|--diff", ""],
  ["isort", "--check-only|--check|--diff|-c", ""],
  [
    "cargo(?: \\+\\S+)? fmt|rustfmt|deno fmt|taplo (?:fmt|format)|stylua|mdformat|terraform fmt|mix format|zig fmt",
    "--check(?:-formatted)?|-check|--diff",
    "",
  ],
  ["gofmt|gofumpt|goimports|shfmt", "-l|-d", "-w"],
  ["golangci-lint fmt", "--diff|-d", ""],
  ["yapf|autopep8", "--diff|-d", "--in-place"],
  ["clang-format(?:-\\d+)?", "--dry-run|-n", "-i"],
  ["dprint", "check", "fmt"],
  ["nx", "format:check", "format:write"],
  ["gradlew?", "spotlessCheck", "spotlessApply"],
  ["mvnw?", "spotless:check", "spotless:apply"],
  ["dotnet format", "--verify-no-changes", ""],
];

/** A call of a package script, which passes its flags on. */
const PASSES_FLAGS = "npm|pnpm|yarn|bun|turbo|lerna|nx";

/**
 * The text with each formatter in it switched from checking to writing. It may be a script, JSON, TOML or Python. `behind`
 * holds the commands that it leads to, which tell whose flag it is in `npm run format -- --check`.
 */
export function inFixingMode(text: string, behind = ""): string {
  const biome = text.replace(/\bbiome (?:ci|check|format)\b(?! --write)/g, "biome format --write");
  const callsOf = (name: string): RegExp => new RegExp(`(?<![\\w-])(?:${name})(?![\\w-])[^\\n;&|]*`, "g");
  return FORMATTERS.reduce((result, [name, checking, fixing]) => {
    const inList = new RegExp(`, *(["'])(?:${checking})\\1`, "g");
    const inLine = new RegExp(` (?:${checking})(?![\\w=:-])`, "g");
    const switched = result.replace(callsOf(name), (command) =>
      command.replace(inList, fixing && `, $1${fixing}$1`).replace(inLine, fixing && ` ${fixing}`),
    );
    if (!callsOf(name).test(behind)) return switched;
    // A short flag may be the task runner's own.
    return switched.replace(callsOf(PASSES_FLAGS), (command) =>
      command.replace(inLine, (flag) => (flag.startsWith(" --") ? fixing && ` ${fixing}` : flag)),
    );
  }, biome);
}

interface OpenJob {
  workspace: Workspace;
  prepare(step: CheckJob["steps"][number]): Promise<void>;
  run(check: Check): Promise<CheckRun>;
  close(): Promise<void>;
}

/**
 * Runs the failed checks so that they write their fixes, and gives the tree with those. A formatter's edits are kept
 * only in files that the change touched. A generator's are all kept, since its outputs are what went out of date.
 */
export async function fixTree(
  repo: Repository,
  plan: CheckPlan,
  { base, tree }: { base: string; tree: string },
  failed: CheckRun[],
  open: (job: CheckJob) => Promise<OpenJob>,
  limit: Limit,
): Promise<string> {
  const [files, changes] = await Promise.all([filesOf(repo, tree), diffEntries(repo, base, tree)]);
  const touched = new Set(changes.map(({ path }) => path));
  const packages = [...new Set([".", ...[...touched].flatMap(parentsOf)])];
  const fixes = new Map<string, TreeEntry>();
  for (const job of plan.jobs) {
    const scripts = new Map<string, string>();
    /** The checks to run again, by their scripts. */
    const fixable = new Map<string, Check>();
    for (const { check, rewrote } of failed.filter((run) => run.check.job === job.id)) {
      const found = await scriptsBehind(files, check, packages);
      const behind = found.map(({ commands }) => commands).join("\n");
      const switched = found.filter(({ commands }) => inFixingMode(commands, behind) !== commands);
      for (const { path, text } of switched) scripts.set(path, inFixingMode(scripts.get(path) ?? text, behind));
      // What a test writes, such as a snapshot, is for the model to judge.
      const writes =
        check.kind !== "test" && (rewrote.length > 0 || check.kind === "generated" || check.kind === "format");
      const run = inFixingMode(check.run, behind);
      if (writes || run !== check.run || switched.length > 0) fixable.set(check.run, { ...check, run });
    }
    if (fixable.size === 0 || isOver(limit)) continue;

    const fixed = await runFixing(await open(job), job, fixable, scripts, limit).catch(() => tree);
    const keepsAll = [...fixable.values()].some(({ kind }) => kind === "generated");
    for (const { path, after } of await diffEntries(repo, tree, fixed))
      if (keepsAll || touched.has(path)) fixes.set(path, after);
  }
  return isOver(limit) ? tree : withEntries(repo, tree, [...fixes.values()]);
}

/** `scripts` holds files in their fixing mode. They are written for the run, and then put back. */
async function runFixing(
  opened: OpenJob,
  job: CheckJob,
  fixable: Map<string, Check>,
  scripts: Map<string, string>,
  { signal }: Limit,
): Promise<string> {
  const { workspace } = opened;
  const isFixable = (step: CheckJob["steps"][number]): boolean => fixable.has(step.run);
  try {
    const originals = new Map<string, Buffer>();
    for (const [path, text] of scripts) {
      const entry = await workspace.read(join(workspace.root, path), MAX_SCRIPT_BYTES);
      if (entry.kind !== "file") continue;
      originals.set(entry.path, entry.bytes);
      await workspace.write(entry.path, Buffer.from(text));
    }
    for (const step of job.steps.slice(0, job.steps.findLastIndex(isFixable) + 1)) {
      // One step may generate or format, and a later one fail on `git diff`.
      const mayWrite =
        step.role === "check" && (isFixable(step) || step.kind === "generated" || step.kind === "format");
      const run = fixable.get(step.run)?.run ?? inFixingMode(step.run);
      await (mayWrite ? opened.run({ ...step, run }) : opened.prepare(step));
    }
    for (const [path, bytes] of originals) await workspace.write(path, bytes);
    return (await workspace.snapshot(signal)).tree;
  } finally {
    await opened.close();
  }
}
