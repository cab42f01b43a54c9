import { unlessAborted } from "../abort.ts";
import { standaloneCheck } from "../checks/job.ts";
import { checksOf, isStarted, jobsFor } from "../checks/plan.ts";
import type { CheckRunner, Limit, Target, TreeRun } from "../checks/run.ts";
import type { Check, CheckRun } from "../checks/types.ts";
import { ABSENT, diffEntries, filesOf, startAt, withEntries } from "../git/trees.ts";
import type { Repository } from "../git/types.ts";
import { failsBesideTests, passes, resultsOf, summarize } from "./results.ts";
import { type Selection, selectNewTests, selectOldTests } from "./selection.ts";
import { findCheckScripts } from "./trees/check-scripts.ts";
import { composeTrees, type Composition } from "./trees/compose.ts";
import type { ChangeSummary, CheckRuns, Claim, Evidence, Proof, ProofEvent, Rule, TreeName, Verdict } from "./types.ts";
import { compiles, decide, isLeftToCi, runsTests } from "./verdict.ts";

/** A failure that took longer, or that has more failing tests, is not worth a second try. */
const MAX_RETRY_MS = 120_000;
const MAX_RETRY_TESTS = 10;
const STOPPED = "The run was stopped before the checks finished. If time ran out, raise `limits.timeout`.";

export interface ProverSettings {
  repo: Repository;
  runner: CheckRunner;
  workingDirectory: string;
  /** Whether two runs can go side by side. Without a sandbox they share ports and files, and with `services` a database. */
  isolated: boolean;
  emit(event: ProofEvent): void;
}

/** `base` is the commit of the code before. */
export type ProofRequest = Target & Limit & { claim: Claim };

type Runs = Omit<TreeRun, "dependencies">;
type Select = (runs: CheckRuns) => Selection | false;

interface RunMode {
  only?: string[];
  /** The run starts ahead of time, so its events are emitted later. */
  isEarly?: boolean;
}

/** Decides which checks to run on which trees. No check runs twice on one tree, however often a change is repaired. */
export class Prover {
  readonly #settings: ProverSettings;
  readonly #runs = new Map<string, { run: CheckRun; problems: string[] }>();
  readonly #baselines = new Map<string, Promise<CheckRun[]>>();
  /** Tests that fail on the code before, twice where they had a retry. They are not retried again. */
  readonly #failedBefore = new Set<string>();
  /** Events of early runs. Emitted at once, they would land in the middle of the model's steps, or of another tree's. */
  readonly #deferred: ProofEvent[] = [];

  constructor(settings: ProverSettings) {
    this.#settings = settings;
  }

  /** Runs the tests on the code before, once. It may be called while the model works, and never rejects. */
  baseline(base: string, limit: Limit): Promise<CheckRun[]> {
    const { repo, runner } = this.#settings;
    const start = async (): Promise<CheckRun[]> => {
      const target = await startAt(repo, base);
      const checks = checksOf(runner.plan.jobs).filter(mayRunTests);
      const { runs, stopped } = await this.#run("before", target, checks, limit, { isEarly: true });
      if (stopped) this.#baselines.delete(base);
      for (const { id } of runs.flatMap((run) => resultsOf(run).failing)) this.#failedBefore.add(id);
      return runs;
    };
    const running = this.#baselines.get(base) ?? start().catch(() => []);
    this.#baselines.set(base, running);
    return running;
  }

  /** On an abort it gives what it has. */
  async prove(request: ProofRequest): Promise<Proof> {
    return { ...decide(await this.#gather(request)), tree: request.tree };
  }

  /** The tree after running the formatters and generators that fail only because of the change. */
  async reformat(request: ProofRequest, { findings }: Verdict): Promise<string> {
    const { runner } = this.#settings;
    const names = findings.filter(({ rule, of }) => rule === "new_failure" && of === "check").map(({ name }) => name);
    const failed = checksOf(runner.plan.jobs)
      .flatMap((check) => this.#runs.get(keyOf(request.tree, check))?.run ?? [])
      .filter(({ check, status }) => status === "failed" && names.includes(check.name));
    return failed.length > 0 ? runner.fix(request, failed, request) : request.tree;
  }

  async #gather(request: ProofRequest): Promise<Evidence> {
    const { repo, runner, workingDirectory, isolated } = this.#settings;
    const { plan } = runner;
    const { claim, base, tree } = request;
    const baseline = unlessAborted(this.baseline(base, request), request.signal).catch(() => []);
    const commands = plan.jobs.flatMap(({ steps }) => steps);
    const composition = await composeTrees({ repo, base, tree, commands, workingDirectory });
    const { summary } = composition;
    const wanted = checksOf(jobsFor(plan, summary.paths));

    const cancelEarly = new AbortController();
    const ahead = { ...request, signal: AbortSignal.any([request.signal, cancelEarly.signal]) };
    const earlyRuns = isolated
      ? baseline.then((before) => this.#runMixed(guessRuns(before, wanted, summary), ahead, composition, true))
      : baseline;
    const settled = earlyRuns.catch(() => {});
    if (!isolated) await baseline;
    const onChange = await this.#run("change", request, wanted, request);
    await baseline;
    this.#emitDeferred((event) => event.type === "check" && event.tree === "before");
    const checks: CheckRuns[] = onChange.runs.map((change) => ({ change }));
    const evidence: Evidence = {
      claim,
      change: summary,
      checks,
      skipped: plan.skipped.filter((check) => isStarted(check, summary.paths)),
      isExempt: wanted.length === 0 && checksOf(plan.jobs).length > 0,
      obstacles: [...onChange.problems, ...(onChange.stopped ? [STOPPED] : [])],
    };
    try {
      if (!onChange.stopped) await this.#compare(evidence, request, composition, settled);
      return evidence;
    } finally {
      cancelEarly.abort();
      await settled;
    }
  }

  #emitDeferred(isDue: (event: ProofEvent) => boolean): void {
    for (const event of this.#deferred.splice(0)) {
      if (isDue(event)) this.#settings.emit(event);
      else this.#deferred.push(event);
    }
  }

  /** Adds the runs on other trees to the evidence, each only where it could alter the verdict. */
  async #compare(
    evidence: Evidence,
    request: ProofRequest,
    composition: Composition,
    earlyRuns: Promise<unknown>,
  ): Promise<void> {
    const { checks, claim } = evidence;
    const { trees } = composition;
    const { tree } = request;
    const runOn = async (name: TreeName, select: Select): Promise<void> => {
      if (await this.#runOn(name, checks, select, request, composition)) evidence.obstacles.push(STOPPED);
    };
    const finds = (rule: Rule): boolean => decide(evidence).findings.some((finding) => finding.rule === rule);

    await runOn(
      "before",
      ({ change }) => (mayRunTests(change.check) || runsTests(change) || !passes(resultsOf(change))) && "all",
    );
    if (decide(evidence).verdict === "failed") return;

    await earlyRuns;
    this.#emitDeferred(() => true);
    if (await this.#runMixed(checks, request, composition)) evidence.obstacles.push(STOPPED);
    await runOn("oldSettings", (runs) => trees.oldSettings !== tree && mayDependOnSettings(runs) && "all");

    if (claim.command && !checks.some((runs) => !isLeftToCi(runs) && runsTests(runs.change)))
      evidence.command = await this.#runCommand(claim.command, request, composition);
    if (claim.when) evidence.when = await this.#runStandalone("change", request, claim.when);
    // A check that failed and now passes is evidence too.
    if (finds("no_evidence")) await runOn("before", () => "all");
    if (finds("no_evidence") && decide(evidence).kind === "feature" && hasNewTests(composition))
      await runOn("newTests", ({ change }) => compiles(change.check) && "all");
    if (request.signal.aborted && finds("no_evidence")) evidence.obstacles.push(STOPPED);
  }

  /** Runs the old tests on the change, and the new ones on the code before. It says whether it was stopped. */
  async #runMixed(
    checks: CheckRuns[],
    request: ProofRequest,
    composition: Composition,
    isEarly = false,
  ): Promise<boolean> {
    const { summary, trees, hadTests } = composition;
    const runOn = (name: TreeName, select: Select): Promise<boolean> =>
      this.#runOn(name, checks, (runs) => holdsTests(runs) && select(runs), request, composition, isEarly);
    const oldTests = runOn(
      "oldTests",
      (runs) => trees.oldTests !== trees.change && selectOldTests(runs, summary, hadTests),
    );
    // Which tests use a changed fixture shows only once the old fixture has failed them.
    if (!this.#settings.isolated || summary.tests.some(({ role }) => role === "support")) await oldTests;
    const newTests = runOn("newTests", (runs) => hasNewTests(composition) && selectNewTests(runs, summary));
    return (await Promise.all([oldTests, newTests])).includes(true);
  }

  /** Adds the runs on one tree to those checks that `select` gives files for. It says whether it was stopped. */
  async #runOn(
    name: TreeName,
    checks: CheckRuns[],
    select: Select,
    request: ProofRequest,
    { summary, trees }: Composition,
    isEarly = false,
  ): Promise<boolean> {
    const chosen = checks.flatMap((runs) => {
      const files = runs[name] || isLeftToCi(runs) ? false : select(runs);
      return files && files.length > 0 ? [{ runs, files }] : [];
    });
    // A check with no report cannot be narrowed, and need not keep the others from it.
    const wanted = chosen.filter(({ runs }) => runs.change.report).map(({ files }) => files);
    const only = wanted.length === 0 || wanted.includes("all") ? undefined : [...new Set(wanted.flat())];
    const edited = summary.tests.filter(({ role }) => role === "test").map(({ path }) => path);
    const result = await this.#runFiles(
      name,
      { ...request, tree: trees[name] },
      chosen.map(({ runs }) => runs.change.check),
      { only, isEarly },
      edited,
    );
    for (const [index, { runs }] of chosen.entries()) Object.assign(runs, { [name]: result.runs[index] });
    return result.stopped;
  }

  /** A runner may stop at a file that fails or does not load, so the files that it did not reach are run again. */
  async #runFiles(
    name: TreeName,
    request: ProofRequest,
    checks: Check[],
    { only, isEarly }: RunMode,
    edited: string[],
  ): Promise<Runs> {
    const result = await this.#run(name, request, checks, request, { only, isEarly });
    if (name !== "oldTests" && name !== "newTests") return result;
    for (const [index, run] of result.runs.entries()) {
      const { report } = run;
      if (run.status !== "failed" || !report?.complete || !report.tests.every(({ file }) => file)) continue;
      const reached = new Set(report.tests.map(({ file }) => file));
      const asked = only ?? edited;
      const rest = asked.filter((file) => !reached.has(file));
      if (rest.length === 0 || reached.size === 0 || (only && rest.length === only.length)) continue;
      const more = await this.#runFiles(name, request, [run.check], { only: rest, isEarly }, edited);
      const tests = more.runs[0]?.report?.tests.filter(({ file }) => !reached.has(file)) ?? [];
      result.runs[index] = { ...run, report: { ...report, tests: [...report.tests, ...tests] } };
      result.stopped ||= more.stopped;
    }
    return result;
  }

  async #run(
    name: TreeName,
    target: Target,
    checks: Check[],
    { signal, deadline }: Limit,
    { only, isEarly }: RunMode = {},
  ): Promise<Runs> {
    const { runner, emit } = this.#settings;
    const known = (check: Check): { run: CheckRun; problems: string[] } | undefined =>
      this.#runs.get(keyOf(target.tree, check)) ?? this.#runs.get(keyOf(target.tree, check, only));
    const missing = checks.filter((check) => !known(check));
    const fresh =
      missing.length > 0 &&
      (await runner.run(target, {
        signal,
        deadline,
        only,
        checks: missing,
        purpose: isEarly ? "scratch" : "proof",
        shouldRetry: (run) => name !== "newTests" && Date.now() + 2 * run.ms < deadline && this.#mayBeFlaky(run),
        onStart: (check) => isEarly || emit({ type: "check_start", tree: name, name: check.name }),
        onResult: (run) => {
          const event = { type: "check", tree: name, result: summarize(run) } as const;
          if (isEarly) this.#deferred.push(event);
          else emit(event);
        },
      }));
    const { runs = [], problems = [], stopped = false } = fresh || {};
    const results = new Map(runs.map((run) => [keyOf(target.tree, run.check, only), { run, problems }]));
    if (!stopped) for (const [key, result] of results) this.#runs.set(key, result);
    const all = checks.flatMap((check) => known(check) ?? results.get(keyOf(target.tree, check, only)) ?? []);
    return { runs: all.map(({ run }) => run), problems: all.flatMap((result) => result.problems), stopped };
  }

  #mayBeFlaky(run: CheckRun): boolean {
    if (run.status !== "failed" || run.ms > MAX_RETRY_MS) return false;
    if (!run.report?.complete) return mayRunTests(run.check);
    const suspects = resultsOf(run).failing.filter(
      ({ id, status }) => status === "failed" && !this.#failedBefore.has(id),
    );
    return suspects.length > 0 && suspects.length <= MAX_RETRY_TESTS;
  }

  /** The model's own evidence. A script that it added to run it goes to the code before too, or it would fail there for being absent. */
  async #runCommand(command: string, request: ProofRequest, { trees }: Composition): Promise<CheckRuns> {
    const { repo, workingDirectory: cwd } = this.#settings;
    const { files } = await findCheckScripts(await filesOf(repo, request.tree), [{ run: command, cwd }], cwd, []);
    const added = (await diffEntries(repo, trees.newTests, request.tree))
      .filter(({ path, before }) => before.mode === ABSENT && files.has(path) && request.claim.kind !== "feature")
      .map(({ after }) => after);
    const change = await this.#runStandalone("change", request, command);
    if (change.status !== "passed") return { change };
    const tree = await withEntries(repo, trees.newTests, added);
    return { change, newTests: await this.#runStandalone("newTests", { ...request, tree }, command) };
  }

  /** Runs a command that is not a step of any job. */
  async #runStandalone(name: TreeName, request: ProofRequest, run: string): Promise<CheckRun> {
    const { runner, workingDirectory: cwd, emit } = this.#settings;
    emit({ type: "check_start", tree: name, name: run });
    const opened = await runner.open(request, undefined, request);
    const result = await opened.run(standaloneCheck("other", run, cwd)).finally(opened.close);
    emit({ type: "check", tree: name, result: summarize(result) });
    return result;
  }
}

/**
 * What the checks will probably give on the change: the tests from before, and one in each new file. With that the mixed
 * trees can run beside the change, and a wrong guess only wastes a run. Nothing runs beside a suite too slow for a retry.
 */
function guessRuns(baseline: CheckRun[], wanted: Check[], { tests }: ChangeSummary): CheckRuns[] {
  if (baseline.some(({ ms }) => ms > MAX_RETRY_MS)) return [];
  const added = tests
    .filter(({ role, status }) => role === "test" && status === "added")
    .map(({ path }) => ({ id: path, name: path, file: path, status: "passed" as const }));
  return baseline
    .filter(({ check }) => wanted.includes(check))
    .map((before) => {
      const report = before.report && { ...before.report, tests: [...before.report.tests, ...added] };
      return { before, change: { ...before, report } };
    });
}

function holdsTests({ change }: CheckRuns): boolean {
  return change.report?.complete === true || (mayRunTests(change.check) && passes(resultsOf(change)));
}

function hasNewTests({ trees }: Composition): boolean {
  return trees.newTests !== trees.change && trees.newTests !== trees.before;
}

/** A step of no known kind may be a script that runs tests. */
function mayRunTests({ kind }: Check): boolean {
  return kind === "test" || kind === "other";
}

/** Where there is a report, the old tests have run with the old settings already, and it says what they did. */
function mayDependOnSettings({ change, oldTests }: CheckRuns): boolean {
  if (!passes(resultsOf(change))) return false;
  return !change.report?.complete || !oldTests?.report?.complete || failsBesideTests(resultsOf(oldTests));
}

function keyOf(tree: string, { job, source, cwd, run }: Check, only?: string[]): string {
  return JSON.stringify([tree, job, source, cwd, run, only?.toSorted()]);
}
