export interface CheckResult {
  command: string;
  /** `flaky`: passed only on a retry. `rewrote`: passed, but changed tracked files. `not_run`: an earlier one failed. */
  status: "passed" | "failed" | "flaky" | "timeout" | "not_started" | "rewrote" | "not_run";
  ms: number;
  /** Condensed, and empty for a pass. */
  output: string;
  /** Names of the failing tests, where the output gives them. */
  failures: string[];
}

/** The checks, run on one tree. */
export interface ProofRun {
  tree: string;
  checks: CheckResult[];
}

export interface Proof {
  verdict: "verified" | "unverified" | "failed";
  /** Why it is `unverified`: one sentence each, with the mend. */
  doubts: string[];
  /** The change, exactly as it will be pushed. */
  change?: ProofRun;
  /** The base, when the change fails. */
  base?: ProofRun;
  /** The base with only the change's tests. */
  newTests?: ProofRun;
  /** The change with the base's tests, test settings and check scripts. */
  oldTests?: ProofRun;
  /** Failing tests (or checks, where no test is named) that the base does not have, and those that it has too. */
  newFailures: string[];
  oldFailures: string[];
  /** Tests, test settings and check scripts that the change edits, removes or adds to; new test files aside. */
  altered: string[];
}

export type ProofRow = "change" | "base" | "newTests" | "oldTests";

export type ProofEvent =
  | { type: "check_start"; row: ProofRow; command: string }
  | { type: "check"; row: ProofRow; result: CheckResult };
