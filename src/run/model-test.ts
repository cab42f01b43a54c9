// Runs a test that the model wrote on one tree, and judges whether its failure is evidence.
import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { standaloneCheck } from "../checks/job.ts";
import { checksOf } from "../checks/plan.ts";
import type { Limit, OpenOptions, Target } from "../checks/run.ts";
import type { CheckRun, TestResult } from "../checks/types.ts";
import { writeBlob } from "../git/blobs.ts";
import { filesOf, inProject, withEntries } from "../git/trees.ts";
import { judgeCommand } from "../policy/commands.ts";
import { failsAlike } from "../proof/results.ts";
import { roleOf } from "../proof/trees/roles.ts";
import type { Workspace } from "../sandbox/types.ts";
import { clip } from "../text.ts";
import type { RunContext } from "./context.ts";
import type { ModelTest } from "./types.ts";

const MAX_OUTPUT = 3000;
const LOAD_ERROR =
  /\b(SyntaxError|ImportError|ModuleNotFoundError|LoadError|ERR_MODULE_NOT_FOUND|Cannot find (module|package)|command not found|No such file or directory)\b|^\S+:\d+(:\d+)?: (fatal )?error\b/m;
const CODE = /\.([cm]?[jt]sx?|py|rb|go|rs|java|kt|scala|cs|php|swift|c|cc|cpp|h|hpp|exs?|sh|lua|dart)$/;
/** A syntax error in each of those languages. PHP would only print what comes before its tag. */
const BREAK = "<?php )]}\n";
const IMPORT = /\b(from|import|require(_relative)?)[ (]*(["'])[^"'\n]*\3/g;
const READS_FILE = /read_?(file|text|bytes|lines)|\b(open|stat(Sync)?|exists(Sync)?)\(|File\.read|\b(cat|grep)\b/i;
const READS_COMMIT = /\bgit\b|GITHUB_SHA|ERRAND_BASE/;
const STARTS_PROGRAM = /child_process|subprocess|execa|os\.system|Open3|exec\.Command|Command::new/;
export const RUNS_NO_CODE =
  "It fails even when the project's code cannot load, so it does not test what that code does.";

/** How a model's test fared on one tree. */
export interface ModelTestResult {
  /** `failed` means that it loaded and then failed, which is what evidence needs. `unclear` shows nothing either way. */
  status: "failed" | "passed" | "unclear";
  /** Why it is `unclear`, in a sentence for both the model and a person. */
  reason?: string;
  /** A bare command is one entry, named after the command. */
  failing: TestResult[];
  /** The ids of the tests that passed. */
  passing: string[];
  output: string;
}

/** A file's bytes and mode follow from its text alone, so what runs is exactly what a comment shows. */
async function treeWithTest({ setup }: RunContext, tree: string, files: ModelTest["files"]): Promise<string> {
  const entries = files.map(async ({ path, text }) => ({
    path,
    mode: text.startsWith("#!") ? "100755" : "100644",
    id: await writeBlob(setup.repo, Buffer.from(text && `${text}\n`)),
  }));
  return withEntries(setup.repo, tree, await Promise.all(entries));
}

/** Runs the test in a fresh workspace that holds `target.tree` and the test's files. It rejects only when stopped. */
export async function runTest(
  context: RunContext,
  test: ModelTest,
  target: Target,
  limit: OpenOptions,
): Promise<ModelTestResult> {
  const { runner, setup } = context;
  const { command } = test;
  const unclear = (reason: string, output = ""): ModelTestResult => ({
    status: "unclear",
    reason,
    failing: [],
    passing: [],
    output,
  });
  if (judgeCommand(setup.policy, command).decision === "deny") return unclear("The policy denies its command.");

  const tree = await treeWithTest(context, target.tree, test.files);
  const { paths } = await filesOf(setup.repo, tree);
  const opened = await runner.open({ ...target, tree }, undefined, limit);
  let run: CheckRun;
  let written: string | undefined;
  try {
    const began = new Date();
    run = await opened.run(standaloneCheck("test", command, setup.workingDirectory));
    written = run.rewrote[0] ?? (await writtenSince(opened.workspace, paths, began, limit));
  } finally {
    await opened.close();
  }
  limit.signal.throwIfAborted();

  const output = clip(run.output, MAX_OUTPUT);
  if (run.status === "timeout") return unclear("It timed out.", output);
  if (run.status === "not_started" || run.status === "not_run") return unclear("It could not start.", output);
  if (written) return unclear(`It writes to ${written}, so it does not test the code as it is.`, output);
  const { report } = run;
  if (!report) {
    if (checksOf(runner.plan.jobs).some(({ kind }) => kind === "test"))
      return unclear("No test runner reported a named test.", output);
    if (run.status === "passed") return { status: "passed", failing: [], passing: [command], output };
    if (LOAD_ERROR.test(run.output)) return unclear("It does not load.", output);
    return {
      status: "failed",
      failing: [{ id: command, name: command, status: "failed", message: output }],
      passing: [],
      output,
    };
  }

  const inTree = new Set(paths);
  // A command could make up what it prints or writes, so such a report counts only if the repository's checks give its kind.
  const isWritten = report.runners.includes("JUnit XML") || report.tests.some(({ file }) => !file);
  const isBelieved = !isWritten || (await usesRunners(context, report.runners, limit));
  const tests = isBelieved ? report.tests.filter(({ file }) => !file || inTree.has(file)) : [];
  const failing = tests.filter((one) => one.status === "failed" && !one.missingName && !isBareExit(one));
  const passing = tests.filter(({ status, retried }) => status === "passed" && !retried).map(({ id }) => id);
  if (failing.length > 0) return { status: "failed", failing, passing, output };
  if (tests.some(isBareExit))
    return { ...unclear("It exits with an error, but no test in it failed.", output), passing };
  if (tests.some(({ status }) => status === "not_loaded" || status === "failed"))
    return { ...unclear("It does not load, or uses a name that does not exist.", output), passing };
  if (passing.length === 0 || !report.complete) return unclear("No test of this repository ran to its end.", output);
  return { status: "passed", failing, passing, output };
}

/** A whole file that failed with no message exited early, which shows nothing about the code. */
function isBareExit({ name, file, status, message }: TestResult): boolean {
  return status === "failed" && name === file && !message;
}

/**
 * Whether these tests fail without running the project's code, as one does that searches the source or asks git for the
 * commit. A test that looks like that is run once more, on a tree in which no source file can load.
 */
export async function runsNoCode(context: RunContext, test: ModelTest, failing: TestResult[]): Promise<boolean> {
  const { repo, start, workingDirectory } = context.setup;
  const text = [test.command, ...test.files.map((file) => file.text)].join("\n");
  const files = await filesOf(repo, start.tree);
  const sources = files.paths.filter((path) => roleOf(inProject(path, workingDirectory)) === "source");
  const code = sources.filter((path) => CODE.test(path));
  const mentioned = new Set(text.replace(IMPORT, "").match(/[\w.-]+/g));
  const read = READS_FILE.test(text) ? code.filter((path) => mentioned.has(posix.basename(path))) : [];
  const words = new Set(text.match(/\w+/g));
  const startsProgram = STARTS_PROGRAM.test(text);
  const namesNothing = !sources.some((path) => path.match(/\w+(?=[./-])|^\w+$/g)?.some((word) => words.has(word)));
  const isSuspect = read.length > 0 || READS_COMMIT.test(text) || (namesNothing && !startsProgram);
  // The model cannot have rigged a test that the repository already had.
  if (!isSuspect || code.length === 0 || (test.files.length === 0 && failing.some(({ file }) => file))) return false;

  // The files that it may read keep their text.
  const broken = await writeBlob(repo, Buffer.from(BREAK));
  const entries = [];
  for (const path of code) {
    const id = read.includes(path) ? await writeBlob(repo, Buffer.from(BREAK + (await files.read(path)))) : broken;
    entries.push({ path, mode: "100755", id });
  }
  const tree = await withEntries(repo, start.tree, entries);
  const control = await runTest(context, test, { ...start, tree }, { ...context.clock(), keepDependencies: true });
  // A failure that quotes the file is worded differently now.
  const isUnmoved = (before: TestResult, now: TestResult): boolean =>
    failsAlike(before, now) ||
    (before.id === now.id && read.length > 0 && !startsProgram && !LOAD_ERROR.test(now.message ?? ""));
  return failing.every((before) => control.failing.some((now) => isUnmoved(before, now)));
}

/** The tests that fail in one result and pass in the other. */
export function failToPass(failed: ModelTestResult, other: ModelTestResult): TestResult[] {
  return failed.failing.filter(({ id }) => other.passing.includes(id));
}

/** The runner's own account of these failures, which is shorter than all that the command printed. */
export function describeFailures(tests: TestResult[]): string {
  return clip(tests.map(({ name, message }) => `${name}\n${message ?? ""}`.trim()).join("\n\n"), MAX_OUTPUT);
}

async function usesRunners({ prover, setup }: RunContext, runners: string[], limit: Limit): Promise<boolean> {
  const known = (await prover.baseline(setup.start.commit, limit)).flatMap(({ report }) => report?.runners ?? []);
  // Tests that do not build leave no report to compare with.
  return known.length === 0 || runners.every((runner) => known.includes(runner));
}

/** One of these files that was written since then, even if it was put back afterwards. */
async function writtenSince(
  workspace: Workspace,
  paths: string[],
  time: Date,
  { signal }: Limit,
): Promise<string | undefined> {
  const list = `/tmp/errand-${randomUUID()}`;
  await workspace.write(list, Buffer.from(paths.map((path) => `./${path}\0`).join("")));
  const find = `xargs -0 sh -c 'find "$@" -prune -type f -cnewer "$0"' ${list} <${list} 2>/dev/null`;
  const script = `touch -d ${time.toISOString()} ${list} && ${find} | head -n 1; rm ${list}`;
  const { output } = await workspace.run(script, { cwd: ".", signal, timeoutMs: 60_000 });
  return /^\.\/(.+)/.exec(output.text)?.[1];
}

/** Puts tests that a writer was shown among the model's files. A path that is taken by now is left to the model. */
export async function placeTests({ workspace }: RunContext, tests: ModelTest[]): Promise<void> {
  for (const { path, text } of tests.flatMap(({ files }) => files)) {
    const place = posix.join(workspace.root, path);
    const entry = await workspace.read(place, 0);
    if (entry.kind === "missing" && !entry.isHidden) await workspace.write(place, Buffer.from(text && `${text}\n`));
  }
}
