import type { CheckRun, SkippedCheck } from "../checks/types.ts";

export type ChangeKind = "fix" | "feature" | "refactor" | "docs" | "test" | "chore";

/** The model's reason for changing or removing old tests. The name may be a file or a glob. */
export interface ChangedTest {
  name: string;
  why: string;
}

/**
 * The trees that checks run on. `newTests` is the code before with the change's tests. `oldTests` is the change with
 * the tests and settings from before, and `oldSettings` the change with only the settings from before.
 */
export type TreeName = "change" | "before" | "newTests" | "oldTests" | "oldSettings";

/** One check's runs. A tree that could tell nothing new has none. */
export type CheckRuns = { change: CheckRun } & Partial<Record<TreeName, CheckRun>>;

/** A changed file that holds tests, or that tests use. A text is absent where the file is, or where it is not code. */
export interface TestEdit {
  path: string;
  /** `support`: a helper, fixture or snapshot. `inline`: product code that holds tests too. */
  role: "test" | "support" | "inline";
  status: "added" | "modified" | "deleted";
  oldText?: string;
  newText?: string;
}

/** What a change does, as far as the verdict needs to know. */
export interface ChangeSummary {
  paths: string[];
  /** Whether it touches anything but documents and tests. */
  touchesCode: boolean;
  tests: TestEdit[];
  /** Changed settings and scripts of the checks. */
  settings: string[];
}

/** What the task and the model say about a change. */
export interface Claim {
  kind?: ChangeKind;
  changedTests?: ChangedTest[];
  /** The model's evidence, where no check runs tests. The policy has allowed it. */
  command?: string;
  /** The issue is labelled or typed as a bug. */
  isBug?: boolean;
  /** The task is a job or a failed build, so an old failure is no excuse. */
  mustPass?: boolean;
  /** A job's `when`. */
  when?: string;
}

/** All that the verdict follows from. */
export interface Evidence {
  claim: Claim;
  change: ChangeSummary;
  checks: CheckRuns[];
  /** The checks of CI that cannot run here. */
  skipped: SkippedCheck[];
  /** There are checks, and CI's path filters start none of them for this change. */
  isExempt?: boolean;
  /** The runs of the model's `command`. */
  command?: CheckRuns;
  /** The job's `when`, run on the change. */
  when?: CheckRun;
  /** What kept the runs from being whole or faithful: one sentence each, with the fix. */
  obstacles: string[];
}

/** `RULES` in verdict.ts says what each one does to the verdict. */
export type Rule =
  | "new_failure"
  | "still_failing"
  | "fails_on_both"
  | "edited_failure"
  | "no_longer_runs"
  | "weakened"
  | "unexplained_change"
  | "unexplained_removal"
  | "flaky_new"
  | "no_evidence"
  | "depends_on_settings"
  | "timeout"
  | "obstacle"
  | "fail_to_pass"
  | "fail_to_load"
  | "no_more_work"
  | "changed_expectation"
  | "removed"
  | "old_failure"
  | "flaky"
  | "changed_settings";

/** One thing that the runs show. */
export interface Finding {
  rule: Rule;
  /** The test, check or file. For an obstacle, the whole sentence. */
  name: string;
  /** Set when `name` is a whole check, or the model's command. */
  of?: "check" | "command";
  /** How it failed. */
  output?: string;
  /** The lines in which a test's old and new forms differ, or else how each fails on the other's code. */
  old?: string;
  new?: string;
  /** The model's reason. */
  why?: string;
}

/** One check on one tree, without the results of its tests. */
export interface CheckResult {
  /** The step's name in CI, or else its command. */
  name: string;
  /** `flaky`: passed only on a retry. `rewrote`: passed, and changed tracked files. */
  status: CheckRun["status"] | "flaky" | "rewrote";
  ms: number;
  /** Condensed, and empty for a pass. */
  output: string;
  /** How many tests its report has, skipped ones aside. */
  tests?: number;
}

export interface Verdict {
  verdict: "verified" | "unverified" | "failed";
  /** Absent in a transcript of format 1. */
  kind?: ChangeKind;
  findings: Finding[];
  /** The checks that ran on the change. */
  checks: CheckResult[];
  leftToCi: { name: string; reason: string }[];
  /** Whether merging the change may close its issue. */
  closesIssue: boolean;
}

export interface Proof extends Verdict {
  /** The change, exactly as it will be pushed. */
  tree: string;
}

export type ProofEvent =
  | { type: "setup_step"; name: string }
  | { type: "check_start"; tree: TreeName; name: string }
  | { type: "check"; tree: TreeName; result: CheckResult };
