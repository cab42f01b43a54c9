import type { Octokit } from "@octokit/rest";
import type { Remote } from "../git/remote.ts";
import type { Policy, Verdict } from "../policy/types.ts";
import type { Start, Task } from "../run/types.ts";
import type { Condenser } from "../sandbox/output/condenser.ts";
import type { EventPayload } from "../intake/payload.ts";
import type { Marker } from "./marker.ts";

/** What the runner says about this job. */
export interface GitHubContext {
  /** `github` covers Enterprise Server too, and `gitea` covers Forgejo. */
  forge: "github" | "gitea";
  serverUrl: string;
  apiUrl: string;
  /** Absent on a forge without GraphQL. */
  graphqlUrl?: string;
  owner: string;
  repo: string;
  /** The repository's page. With `.git` it is the remote. */
  repoUrl: string;
  event: string;
  payload: EventPayload;
  actor: string;
  ref: string;
  sha: string;
  runId: string;
  runAttempt: number;
  runUrl: string;
}

export interface GitHubClient {
  context: GitHubContext;
  /** Spread it into a request's parameters. */
  repo: { owner: string; repo: string };
  /** Waits out rate limits, and repeats a request that failed on the server unless it is a POST. */
  octokit: Octokit;
  /** Every page of a list, such as `GET /repos/{owner}/{repo}/pulls`. The repository's name is filled in. */
  list<T>(route: string, parameters?: Record<string, unknown>): Promise<T[]>;
  /** Gives undefined on a forge without GraphQL. */
  graphql<T>(query: string, variables: Record<string, unknown>): Promise<T | undefined>;
  /** The login that this token writes as. Asked once, on first use. */
  self(): Promise<string>;
  /** Through the runner's proxy, with no credential. */
  fetch: typeof fetch;
  signal: AbortSignal;
}

/** The action's inputs that decide what the work is. An empty input is undefined. */
export interface TaskInputs {
  prompt?: string;
  issue?: string;
  job?: string;
  policyFile: string;
  baseBranch?: string;
  deliver: "pr" | "workspace" | "none";
}

export interface Intake {
  client: GitHubClient;
  remote: Remote;
  inputs: TaskInputs;
  parsePolicy(text: string | undefined, file: string): Policy;
  judgeWrite(policy: Policy, path: string): Verdict;
  /** Shortens a failed build's log as a command's output is shortened. */
  createCondenser(limit: number): Condenser;
  /** Called once the event is known to be errand's, and before its sender is vetted, so that preparations overlap. */
  onRequest?(policy: Policy): void;
}

/** Where the request came from. It is empty unless somebody who may start a run is waiting for an answer. */
export interface Origin {
  /** The issue or pull request that gets the run's comment. */
  thread?: number;
  /** What gets the reaction. For `issue`, which covers pull requests, `id` is the number. */
  trigger?: { kind: "issue" | "comment" | "review_comment"; id: number };
  /** The label that comes off `thread` at the end. Gitea removes labels by id. */
  label?: { name: string; id: number };
}

export interface PullRequest {
  number: number;
  url: string;
  nodeId: string;
  title: string;
  body: string;
  draft: boolean;
  /** Whether errand opened it. */
  own: boolean;
}

/** Work to do. Plain data, so that a checkpoint can hold it. */
export interface Assignment {
  kind: "assigned";
  origin: Origin;
  task: Task;
  /** As the trusted commit has it, before the job's and the inputs' overrides. */
  policy: Policy;
  trusted: string;
  start: Start;
  /** The branch that the work lands on, and the one that its pull request targets. */
  branch: string;
  target: string;
  /**
   * Where `branch` points on the remote; absent when it does not exist. It differs from `start.commit` only when the
   * branch is left over from finished work, and may then be replaced, with this commit as the lease.
   */
  tip?: string;
  /** The open pull request of `branch`. */
  pullRequest?: PullRequest;
  /** The issue that the pull request closes. */
  closes?: number;
  job?: string;
  /** The identities of this job's changes that a person closed unmerged. */
  declined: string[];
  /** The commit whose failed build this run tries to fix. The marker records it, so that it is tried once. */
  fixing?: string;
  /** Command lines and tool names that a writer allowed with `/errand allow`. */
  allowed: string[];
  /** Which of the thread's requests this run takes, for its marker. */
  taken?: Marker["taken"];
  /** The repository's pull request template. */
  template?: string;
  notices: string[];
}

/** No work, and why. */
export interface Dismissal {
  kind: "skipped" | "error";
  reason: string;
  origin: Origin;
}

export interface Plan {
  include: (({ issue: number } | { job: string }) & { max_cost: number })[];
  /** What is waiting but not listed, one sentence each. */
  notices: string[];
}
