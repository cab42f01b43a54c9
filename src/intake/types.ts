import type { Forge } from "../forge/forge.ts";
import type { Marker } from "../forge/marker.ts";
import type { Label, Pull, ReviewThread } from "../forge/objects.ts";
import type { Remote } from "../git/remote.ts";
import type { Policy } from "../policy/types.ts";
import type { CommitStyle } from "../report/types.ts";
import type { Assignment, JobName, Result, Start, Task } from "../run/types.ts";
import type { People } from "./people.ts";
import type { RepositoryState } from "./repository.ts";

/** The action's inputs that decide what the work is. An empty input is undefined. */
export interface TaskInputs {
  prompt?: string;
  issue?: string;
  job?: string;
  policyFile: string;
  baseBranch?: string;
  deliver: "pr" | "workspace" | "none";
  mode?: "run" | "plan" | ReportingJob;
}

/** A job that pushes nothing. */
export type ReportingJob = Exclude<JobName, "fix">;

export interface IntakeOptions {
  forge: Forge;
  remote: Remote;
  inputs: TaskInputs;
}

export interface IntakeContext extends IntakeOptions {
  repository: RepositoryState;
  people: People;
}

/** What intake gives: work and where it goes, or the result of a run that has none. Plain data. */
export type Intake = { origin: Origin } & (
  | { assignment: Assignment; destination?: Destination; result?: undefined }
  | { assignment?: undefined; destination?: undefined; result: Result }
);

/** Where the request came from. It is empty unless somebody who may start a run is waiting for an answer. */
export interface Origin {
  /** The issue or pull request that gets the run's comment. */
  thread?: number;
  /** What gets the reaction. For `issue`, which covers pull requests, `id` is the number. */
  trigger?: { kind: "issue" | "comment" | "review_comment"; id: number };
  /** The label that comes off `thread` at the end. */
  label?: Label;
  /** A triage posts only its result, since the reporter is told of a new comment and not of an edit. */
  isTriage?: boolean;
  /** The pull request that gets a review in place of a comment. */
  review?: { pull: number; isRequested: boolean; phrase: string };
}

/** Where a change goes. */
export interface Destination {
  /** The branch that gets the commit, and the one that its pull request targets. */
  branch: string;
  target: string;
  /**
   * Where `branch` points on the remote; absent when it does not exist. It differs from the start of the work only when
   * the branch is left over from finished work, and may then be replaced, with this commit as the lease.
   */
  tip?: string;
  /** The open pull request of `branch`. `own` says whether errand opened it. */
  pullRequest?: { number: number; url: string; title: string; body: string; draft: boolean; own: boolean };
  /** The issue that the pull request closes. */
  closes?: number;
  job?: string;
  /** The identities of this job's changes that a person closed unmerged. */
  declined?: string[];
  /** The commit whose failed build this run tries to fix. The marker records it, so that it is tried once. */
  fixing?: string;
  /** Which of the thread's requests this run takes, for its marker. */
  taken?: Marker["taken"];
  /** The digest of the issue as a writer approved it for this run, for its marker. */
  approved?: string;
  /** The repository's pull request template. */
  template?: string;
  style?: CommitStyle;
  /** The review threads that the run was asked about, each of which gets an answer. */
  threads?: ReviewThread[];
  settings: Policy["pull_request"];
  /** The policy's `trigger.phrase`. */
  phrase: string;
}

/** The commit that work begins on, and the branches around it. */
export interface StartingPoint extends Pick<Destination, "branch" | "target" | "tip"> {
  start: Start;
  notices: string[];
}

/** The part of an assignment that depends on the job. */
export type JobWork = Omit<Assignment, "job" | "trusted" | "defaultCommit" | "policy">;

/** The work for a fix, whichever kind of request asked for it. */
export interface Work
  extends
    Pick<Destination, "closes" | "job" | "declined" | "fixing" | "taken" | "approved" | "threads">,
    Pick<Assignment, "allowed" | "notices"> {
  task: Task;
  from: StartingPoint;
  open?: Pull;
}

/** A part of what the model is told, with what the maintainer should know about it. */
export interface TaskPart {
  text: string;
  notices: string[];
}
