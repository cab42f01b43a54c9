import type { Repository } from "../git/types.ts";
import type { Workspace, Workspaces } from "../sandbox/types.ts";

export interface CheckResult {
  command: string;
  /** `flaky`: passed only on a retry. `rewrote`: passed, but changed tracked files. `not_run`: an earlier one did not pass, or the run was stopped. */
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
  /** Why it is `unverified`, or what may lie behind a failure: one sentence each, with the fix. */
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

export interface ProverSettings {
  repo: Repository;
  workspaces: Workspaces;
  checks: string[];
  setup: string[];
  checkTimeoutMs: number;
  workingDirectory: string;
  /** The commit whose dependencies are installed in the checkout. The default is the checkout's HEAD. */
  installed?: string;
  /** Runs `setup` before the checks even when the dependencies are the installed ones. */
  alwaysSetUp?: boolean;
  emit(event: ProofEvent): void;
}

export interface ProofRequest {
  /** The commit that the change will be made on. */
  commit: string;
  /** The commit that every row is judged against. */
  base: string;
  tree: string;
  signal: AbortSignal;
  /** Epoch milliseconds. */
  deadline: number;
}

export interface Prover {
  /** On an abort it gives what it has. No tree is run twice. */
  prove(request: ProofRequest): Promise<Proof>;
  /** Runs `setup` when that tree's dependencies differ from those installed. Gives a notice on failure. */
  prepare(workspace: Workspace, tree: string, signal: AbortSignal): Promise<string | undefined>;
}
