import { checksOf, jobsFor } from "../../../checks/plan.ts";
import type { CheckRunner, TreeRun } from "../../../checks/run.ts";
import { startChecks } from "../../../checks/start.ts";
import type { Check, CheckRun } from "../../../checks/types.ts";
import { copyObjects } from "../../../git/repository.ts";
import { filesOf, treeOf } from "../../../git/trees.ts";
import type { Repository } from "../../../git/types.ts";
import type { PastChange } from "../../../proof/history.ts";
import { type Results, type Test, fails, outcomeOn, passes, resultsOf } from "../../../proof/results.ts";
import { composeTrees } from "../../../proof/trees/compose.ts";
import type { EvalTask } from "../../../report/scores.ts";
import { formatCounted, oneLine } from "../../../report/text.ts";
import { workspaceSettings } from "../../../run/settings.ts";
import { createWorkspaces } from "../../../sandbox/workspaces.ts";
import { clipLine } from "../../../text.ts";
import { type PastProject, type Project, openPast } from "./project.ts";

/** Why a commit cannot be a task. `isBroken`: its tests did not run, which may be this machine's fault and may change. */
export interface Rejection {
  reason: string;
  isBroken?: boolean;
}

type Counts = Pick<EvalTask, "tests" | "failToPass" | "needsNewNames">;

/** What passes on the real commit. A check without a whole report stands for its tests. */
interface Expectation {
  check: Check;
  tests: Test[] | undefined;
}

interface Parts {
  past: PastProject;
  change: PastChange;
  runner: CheckRunner;
  signal: AbortSignal;
  /** What set-up has reported. */
  notices: string[];
  close(): Promise<void>;
}

/** Runs one commit's tests: on the commit, on its parent, and on each model's change. Its calls reject on an abort. */
export class Judge {
  readonly #parts: Parts;
  #expected: Expectation[] = [];

  private constructor(parts: Parts) {
    this.#parts = parts;
  }

  close(): Promise<void> {
    return this.#parts.close();
  }

  static async open(project: Project, change: PastChange, interrupt: AbortSignal): Promise<Judge> {
    const past = await openPast(project, change.parent);
    const { repo } = past;
    await copyObjects(project.repo, [change.commit, `^${change.parent}`], repo.gitDir);
    const workspaces = createWorkspaces(repo, workspaceSettings(past));
    const closing = new AbortController();
    const signal = AbortSignal.any([interrupt, closing.signal]);
    const close = async (): Promise<void> => {
      closing.abort();
      await workspaces.close().finally(past.close);
    };
    const notices: string[] = [];
    try {
      const files = await filesOf(repo, change.parent);
      const onNotice = (text: string): void => void notices.push(text);
      const { runner } = await startChecks({ ...past, files, workspaces, signal, onNotice, testsOnly: true });
      return new Judge({ past, change, runner, signal, notices, close });
    } catch (error) {
      await close();
      throw error;
    }
  }

  /** Whether the commit is a sound task. This must come before `assess`. */
  async examine(): Promise<Counts | Rejection> {
    const { repo } = this.#parts.past;
    const { commit, parent, files } = this.#parts.change;
    const paths = files.map(({ path }) => path);
    const all = checksOf(jobsFor(this.#parts.runner.plan, paths));
    const kind = all.some((check) => check.kind === "test") ? "test" : "other";
    const checks = all.filter((check) => check.kind === kind);
    if (checks.length === 0) return { reason: "No check runs tests on it. See `errand checks`.", isBroken: true };

    const tree = await treeOf(repo, commit);
    const after = await this.#run(tree, checks, () => false);
    this.#expected = after.runs.flatMap(expectationOf);
    if (after.problems.length > 0 || this.#expected.length === 0)
      return { reason: after.problems[0] ?? this.#whyNothingPasses(after.runs), isBroken: true };

    // A test that fails only once may be flaky.
    const before = await this.#tryOut(await treeOf(repo, parent));
    const outcomesBefore = (): ({ status: string } | undefined)[] =>
      this.#expected.flatMap(({ check, tests }): ({ status: string } | undefined)[] => {
        const results = before.results.get(check);
        return tests?.map((test) => outcomeOn(results, test)) ?? [results];
      });
    if (!outcomesBefore().some(fails)) {
      const unloaded = after.runs
        .flatMap((run) => resultsOf(run).failing)
        .find(({ file = "" }) => paths.includes(file));
      return unloaded
        ? { reason: `Its own tests fail on it here, such as ${unloaded.name}.`, isBroken: true }
        : { reason: "None of its tests fails on its parent." };
    }

    // A test that is flaky, or whose name changes from run to run, would fail a right answer.
    const again = await this.#run(tree, [...before.results.keys()], () => false);
    this.#expected = this.#expected.flatMap((first) => steadyPartOf(first, again.runs));
    const outcomes = outcomesBefore();
    const failing = outcomes.filter(fails);
    if (failing.length === 0) return { reason: "The tests that show it are flaky." };
    const needsNewNames = failing.every((outcome) => outcome?.status === "not_loaded");
    return { tests: outcomes.length, failToPass: failing.length, needsNewNames };
  }

  /** Why a model's change does not solve the task, or undefined if it does. `source` holds its objects. */
  async assess(source: Repository, tree: string): Promise<string | undefined> {
    await copyObjects(source, [tree, `^${this.#parts.change.parent}^{tree}`], this.#parts.past.repo.gitDir);
    const { results, problems } = await this.#tryOut(tree);
    const unmet = this.#expected.flatMap((expectation) => unmetOf(expectation, results.get(expectation.check)));
    const [first] = unmet;
    if (first === undefined) return undefined;
    const others = unmet.length > 1 ? ` and ${formatCounted(unmet.length - 1, "other")}` : "";
    return problems[0] ?? `\`${oneLine(first, 120)}\`${others} did not pass.`;
  }

  /** Runs a tree with the commit's tests, fixtures and test settings in place of its own. */
  async #tryOut(tree: string): Promise<{ results: Map<Check, Results>; problems: string[] }> {
    const { repo, workingDirectory } = this.#parts.past;
    const commands = this.#parts.runner.plan.jobs.flatMap(({ steps }) => steps);
    const { trees } = await composeTrees({ repo, base: this.#parts.change.commit, tree, commands, workingDirectory });
    const shouldRetry = (run: CheckRun): boolean => {
      const results = resultsOf(run);
      const expectation = this.#expected.find(({ check }) => check === run.check);
      const isUnmet = expectation !== undefined && unmetOf(expectation, results).length > 0;
      return run.status === "failed" && isUnmet && results.notLoaded.length === 0;
    };
    const checks = this.#expected.map(({ check }) => check);
    const { runs, problems } = await this.#run(trees.oldTests, checks, shouldRetry);
    return { results: new Map(runs.map((run) => [run.check, resultsOf(run)])), problems };
  }

  async #run(tree: string, checks: Check[], shouldRetry: (run: CheckRun) => boolean): Promise<TreeRun> {
    const { parent } = this.#parts.change;
    const options = { checks, shouldRetry, signal: this.#parts.signal, deadline: Infinity };
    const result = await this.#parts.runner.run({ commit: parent, base: parent, tree }, options);
    this.#parts.signal.throwIfAborted();
    return result;
  }

  #whyNothingPasses([run]: CheckRun[]): string {
    const output = run?.status === "timeout" ? "It timed out." : clipLine(oneLine(run?.output ?? "", 20_000), 300);
    return `No test passes on it here. ${this.#parts.notices[0] ?? `\`${run?.check.name}\`: ${output}`}`;
  }
}

function expectationOf(run: CheckRun): Expectation[] {
  const results = resultsOf(run);
  const tests = [...results.tests.values()].filter(passes);
  if (results.isWhole && tests.length > 0) return [{ check: run.check, tests }];
  return passes(results) ? [{ check: run.check, tests: undefined }] : [];
}

/** What passed in these runs too. */
function steadyPartOf({ check, tests }: Expectation, runs: CheckRun[]): Expectation[] {
  const results = runs.filter((run) => run.check === check).map(resultsOf)[0];
  const steady = tests?.filter((test) => passes(outcomeOn(results, test)));
  return (steady ? steady.length > 0 : passes(results)) ? [{ check, tests: steady }] : [];
}

/** The names of what should have passed and did not. A test that is skipped or missing did not. */
function unmetOf({ check, tests }: Expectation, results: Results | undefined): string[] {
  if (!tests) return passes(results) ? [] : [check.name];
  return tests.filter((test) => !passes(outcomeOn(results, test))).map(({ name }) => name);
}
