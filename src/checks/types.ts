export type CheckKind = "test" | "lint" | "format" | "types" | "build" | "generated" | "docs" | "other";

interface Command {
  job: string;
  name: string;
  /** A bash script, whatever shell the step named. It holds no text from the event. */
  run: string;
  /** Relative to the checkout. */
  cwd: string;
  env?: Record<string, string>;
  /** Later steps of the job may hold `${{ steps.ID.outputs.NAME }}` in `run` or `env`. No other expression is left. */
  id?: string;
  /** Where it is written down, such as `.github/workflows/ci.yml:21`. */
  source: string;
}

/** A step that prepares for checks, and whose failure says nothing about a change. */
export interface SetupStep extends Command {
  role: "setup";
  /** It builds or installs the project itself, so it runs again on each tree. */
  perTree: boolean;
}

/** A step that can fail a pull request. */
export interface Check extends Command {
  role: "check";
  kind: CheckKind;
}

/** Steps that run in order, in a workspace of their own. */
export interface CheckJob {
  /** Unique within a plan. Each step's `job` is this. */
  id: string;
  steps: (SetupStep | Check)[];
  /** The workflow's `paths` or `paths-ignore`, in order. Absent when every change starts the job. */
  filter?: { paths?: string[]; ignore?: string[] };
  /** The versions that its set-up actions ask for, such as `{ node: "22", uv: "" }`. Empty means any version. */
  toolchains: Record<string, string>;
}

/** A check that is left to CI. */
export interface SkippedCheck {
  job: string;
  name: string;
  kind?: CheckKind;
  reason: string;
  source: string;
  filter?: CheckJob["filter"];
}

/** What proves a change in this repository. Plain data. */
export interface CheckPlan {
  jobs: CheckJob[];
  skipped: SkippedCheck[];
  /** Workflows that were passed over, each with its line. */
  notices: string[];
}

export interface TestResult {
  /** Stays the same when a line number, a temporary path or the order changes. Unique within a report. */
  id: string;
  /** For people. */
  name: string;
  /** Relative to the checkout, where the runner tells it. */
  file?: string;
  /** `not_loaded`: its file or package did not compile or import. The entry then stands for all the tests in it. */
  status: "passed" | "failed" | "skipped" | "not_loaded";
  /** The runner's account of a failure, cut short. */
  message?: string;
  /** It `failed` only because a name or module that it uses does not exist, which shows no more than `not_loaded` does. */
  missingName?: boolean;
  /** It `passed` only when its runner tried it again. */
  retried?: boolean;
}

/** What the test runners under one command reported. */
export interface TestReport {
  runners: string[];
  tests: TestResult[];
  /** False when a runner started and did not report to its end. */
  complete: boolean;
}

/** One check, run once on one tree. */
export interface CheckRun {
  check: Check;
  /** `not_run`: the run was stopped, or its job's set-up failed. */
  status: "passed" | "failed" | "timeout" | "not_started" | "not_run";
  ms: number;
  /** Condensed, and empty for a pass. */
  output: string;
  /** Absent when no runner that errand knows ran. */
  report?: TestReport;
  /** Tracked files that it changed. */
  rewrote: string[];
  /** A second run in the same workspace, after a failure. */
  retry?: CheckRun;
}

export type Tool =
  | "npm"
  | "pnpm"
  | "yarn"
  | "bun"
  | "pip"
  | "uv"
  | "poetry"
  | "hatch"
  | "tox"
  | "nox"
  | "go"
  | "cargo"
  | "maven"
  | "gradle"
  | "make";

/** A toolchain that a folder uses, and the checks that it offers. */
export interface Project {
  tool: Tool;
  checks: string[];
  /** The usual commands that install its dependencies. */
  install: string[];
}

/** A file of another repository, or undefined when it cannot be read. */
export type ReadRemote = (owner: string, repo: string, path: string, ref: string) => Promise<string | undefined>;

export interface PlanOptions {
  /** The policy's. */
  checks: "auto" | string[];
  /** The policy's, with its default filled in. Only `auto` puts set-up steps into the plan's jobs. */
  setup: "auto" | string[];
  /** Where explicit checks are written down. */
  policyFile: string;
  /** Relative to the checkout. */
  workingDirectory: string;
  sandbox: boolean;
  /** The branch that errand's pull request would target. Without it, no branch filter applies. */
  branch?: string;
  /** `owner/name`. Without it, a condition on the repository's name counts as true. */
  repository?: string;
  /** The versions at hand, such as `{ python: "3.12.3" }`, to choose a matrix's cell by. The default is those on `PATH`. */
  versions?: Record<string, string>;
  readRemote?: ReadRemote;
  /** The only folder whose workflows the forge runs, such as `.github`. */
  workflowFolder?: string;
}

/** What is known of the repository beyond its files. */
export type Origin = Pick<PlanOptions, "branch" | "repository" | "readRemote" | "workflowFolder">;
