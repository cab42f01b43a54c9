import type { AgentEvent, ConversationState, Spend, Stop } from "../agent/types.ts";
import type { Origin, TestResult } from "../checks/types.ts";
import type { Bisection, Mark } from "../git/bisect.ts";
import type { Remote } from "../git/remote.ts";
import type { ChangedFile, Repository } from "../git/types.ts";
import type { Image, Model } from "../models/types.ts";
import type { Approve, Objection, Policy } from "../policy/types.ts";
import type { Claim, Proof, ProofEvent } from "../proof/types.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { Finish } from "../tools/finish.ts";
import type { PlanItem } from "../tools/types.ts";
import type { Review, ReviewInput } from "./review/types.ts";

/** A test that a model wrote as evidence. Paths are relative to the checkout, and a text lacks its last line break. */
export interface ModelTest {
  command: string;
  files: { path: string; text: string }[];
}

export interface Task {
  /** All that the model is told about the work. */
  text: string;
  images?: Image[];
  /** Titles the change when the model gives no title. */
  title?: string;
  /** A job's `when`: the run is skipped unless this command exits with 0, and its output joins the text. */
  when?: string;
  /** What is known of the change before the model says anything. */
  claim?: Claim;
  /** The branch has a pull request, whose title and description the model need not give again. */
  isFollowUp?: boolean;
  /** errand left its pull request a draft, so `done` with no edit has the branch proved as it stands. */
  isUnproved?: boolean;
  /** Failing tests that a review or a triage showed. The model begins with their files. */
  tests?: ModelTest[];
  /** The review threads that the model must answer. */
  threads?: number[];
}

/** Where the work begins. Every object is in the trusted repository. */
export interface Start {
  /** The tip of the branch that the work lands on. */
  commit: string;
  /** What the model begins with: that commit's tree, unless a merge is under way. */
  tree: string;
  /** The commit where the branch left its target. */
  base: string;
  /** On a person's pull request, the commit before errand's first there. The proof compares with it, or else with `base`. */
  before?: string;
  /** The target's tip, when `tree` is a merge with it. These paths hold conflict markers. */
  merging?: { commit: string; conflicts: string[] };
}

export type JobName = "fix" | "review" | "triage";

/** An issue that may be a duplicate. */
export interface Candidate {
  number: number;
  isOpen: boolean;
}

export interface TriageInput {
  /** The branch that `start.commit` is the tip of. */
  branch: string;
  /** All that the model may choose from. */
  labels: string[];
  candidates: Candidate[];
  /** A non-writer started the run, so it has lower ceilings. */
  isCapped: boolean;
}

/** A test that failed twice in the same way. `ms` is how long one run took. */
export interface Reproduction {
  test: ModelTest;
  failing: TestResult[];
  output: string;
  ms: number;
}

/** What a triage found. */
export interface Triage extends Omit<TriageInput, "candidates"> {
  commit: string;
  trigger: { label: string; phrase: string };
  reproduction: Reproduction | null;
  /** The tests that showed nothing, each with the reason. */
  attempts: { command: string; result: string }[];
  /** `subject` and `date` are those of the bad commit. */
  bisection?: Bisection & { isFinished?: boolean; subject?: string; date?: string };
  duplicates: Candidate[];
}

/** What to do, and from where. Plain data that names no forge. */
export interface Assignment {
  /** The default is `fix`. */
  job?: JobName;
  /** The code or the text is a non-writer's, and no writer has vouched for it. */
  fromStranger?: boolean;
  /** Nobody asked for this run, so it is skipped where the model has no key. */
  isOptional?: boolean;
  review?: ReviewInput;
  triage?: TriageInput;
  task: Task;
  start: Start;
  /** The commit that the policy, instruction files and checks are read from. */
  trusted: string;
  /** A commit of the default branch. Automatic set-up runs on it, and without it there is none. */
  defaultCommit?: string;
  defaultBranch?: string;
  /** As the trusted commit has it, before the job's and the caller's overrides. */
  policy: Policy;
  /** Command lines and tool names that a writer has already allowed. */
  allowed?: string[];
  /** What intake found that the maintainer should know. */
  notices?: string[];
}

/** A change on another commit than the one where it was made, because its branch moved. */
export interface MovedChange {
  start: Start;
  tree: string;
}

export interface RunSetup extends Omit<Assignment, "task"> {
  repo: Repository;
  /** The commit whose dependencies are installed. The default is the checkout's HEAD. */
  installed?: string;
  /** With the job's and the caller's overrides applied. */
  policy: Policy;
  models: Model[];
  workingDirectory: string;
  sandbox: "required" | "off";
  outputSchema?: Record<string, unknown>;
  redactor: Redactor;
  origin?: Origin;
  /** Brings in what a shallow or partial clone lacks: the files of commits, and the history behind them. */
  history?: Pick<Remote, "fetch" | "deepen">;
  /** Absent when nobody is attached. */
  approve?: Approve;
  onEvent(event: RunEvent): void;
  /** Goes on with a saved conversation, in a workspace that holds `tree`. */
  resume?: {
    conversation: ConversationState;
    tree: string;
    /** What it has cost so far, which counts against the ceilings. */
    spent?: Spend;
    /** Only when the tools are the same as before: reasoning is bound to those that it was made with. */
    keepReasoning?: boolean;
  };
  /** Called after every step, and awaited. `tree` takes a snapshot, which costs some milliseconds. */
  onStep?(conversation: ConversationState, tree: () => Promise<string>): void | Promise<void>;
}

export interface Timing {
  /** When `limits.timeout` began to count, in epoch milliseconds. The default is now. */
  startedAt?: number;
  /** Cancels the work. What is done so far is still gathered into the result. */
  signal?: AbortSignal;
}

export type Conclusion =
  | "skipped"
  | "error"
  | "partial"
  | "checks_failed"
  | "unverified"
  | "verified"
  | "reviewed"
  | "reproduced"
  | "not_reproduced"
  | "blocked"
  | "no_change";

/** What the model changed, after the gate. */
export interface Change {
  start: Start;
  /** The tree to commit on `start.commit`. */
  tree: string;
  files: ChangedFile[];
  /** Protected paths that were changed and are left out. */
  leftOut: string[];
  /** Against `start.commit`, for `git apply`. It holds no secret. */
  patchFile: string;
}

/** Conclusions that override the proof's verdict, each with the sentence that explains it. */
export type Causes = Partial<Record<"skipped" | "error" | "partial" | "no_change" | "blocked", string>>;

/** Plain data. `title`, `summary`, `description`, `outcome` and `claim` hold the model's words; the rest is errand's own finding. */
export interface Result {
  /** Set by `conclude`, as is `reason`. */
  conclusion: Conclusion;
  causes?: Causes;
  title: string;
  summary: string;
  /** On a follow-up, those two tell of this run, and this is what the model gave for the whole branch. */
  description?: { title?: string; body?: string };
  /** How the model says that it ended, when it called `finish`. */
  outcome?: Finish["outcome"];
  /** Its answers to review threads. */
  threads?: Finish["threads"];
  /** What the proof was told about the change. */
  claim?: Claim;
  /** Why it is `skipped`, `error`, `partial` or `blocked`, with the fix. */
  reason?: string;
  stop?: Stop;
  /** Present when anything was changed. It may be delivered when `isDeliverable` says so. */
  change?: Change;
  /** The model's files could not be read out. They are kept, so that `recover` can try again. */
  ungathered?: boolean;
  /** The commands that prove a change. */
  checks: string[];
  proof?: Proof;
  review?: Review;
  triage?: Triage;
  spend: Spend;
  refusals: Objection[];
  plan: PlanItem[];
  /** More that the maintainer should know. */
  notices: string[];
  sandboxed: boolean;
  /** The value given to `submit_result`. */
  structured?: unknown;
  transcriptFile?: string;
  ms: number;
}

export type Phase = "preparing" | "working" | "checking" | "repairing" | "bisecting" | "delivering";

export type RunEvent =
  | AgentEvent
  | ProofEvent
  | { type: "phase"; phase: Phase }
  | { type: "triage"; triage: Partial<Triage> }
  | { type: "bisected"; commit: string; mark: Mark }
  | { type: "review"; review: Partial<Review> }
  /** `diff` is the text of the patch, cut when it is very long. */
  | { type: "outcome"; outcome: Result; diff: string };

/** A transcript is JSON lines: this header, then one entry for each event but `text`. Secrets are masked. */
export interface TranscriptHeader {
  type: "transcript";
  version: 2;
  /** ISO 8601. */
  startedAt: string;
  start: Start;
}

/** `at` is milliseconds since `startedAt`. */
export type TranscriptEntry = RunEvent & { at: number };

/** One conversation with its workspace, ledger and transcript. */
export interface Session {
  /** Works, proves and repairs. Never rejects. Call it again to go on with the same conversation and files. */
  perform(task: Task, timing?: Timing): Promise<Result>;
  /** Proves the same work again, after it was moved onto a branch that has moved. */
  reprove(result: Result, moved: MovedChange, signal: AbortSignal): Promise<Result>;
  /** Ends every process and removes the workspaces. The transcript and the patch stay. */
  close(): Promise<void>;
}
