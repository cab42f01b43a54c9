import type { Octokit } from "@octokit/rest";
import { type Connection, createOctokit, ignoreWithheld, isWithheld, statusOf } from "./client.ts";
import type { JobContext } from "./context.ts";
import {
  type CommitContent,
  type CommitSummary,
  type FailedCheck,
  type Issue,
  type IssueHistory,
  type Label,
  type NewPull,
  type NewReview,
  type Post,
  type Pull,
  type Review,
  type ReviewComment,
  type ReviewThread,
  type WorkflowJob,
  type WorkflowRun,
  type Writing,
  asPost,
  isFromFork,
} from "./objects.ts";

export const ISSUES = "/repos/{owner}/{repo}/issues";
export const PULLS = "/repos/{owner}/{repo}/pulls";

/** `unknown`: the forge will not tell this token. */
export type Permission = "write" | "other" | "unknown";

/**
 * All that errand asks of a forge. The methods here are the REST API that GitHub and Gitea share, and the abstract ones
 * are where they differ. Nothing outside this folder knows which forge it talks to.
 */
export abstract class Forge {
  readonly context: JobContext;
  readonly signal: AbortSignal;
  protected readonly octokit: Octokit;
  protected readonly repo: { owner: string; repo: string };
  protected readonly token: string;
  #self: Promise<string> | undefined;

  /** The login that a job's own token writes as. */
  abstract readonly actionsBot: string;
  /** Whether tags such as `<script>` and `<title>` are shown as text. If not, they are dropped with their content. */
  abstract readonly showsUnsafeTags: boolean;
  /** Whether a pull request from the job's own token starts runs that wait for approval. If not, it starts none. */
  abstract readonly holdsOwnRuns: boolean;
  /** Whether whoever can open an issue can also read the code. Gitea grants the two separately. */
  readonly issuesImplyCode: boolean = false;
  /** The one folder whose workflows it runs. Undefined where it takes the first of several. */
  abstract readonly workflowFolder: string | undefined;
  /** The page of this workflow run. */
  abstract get runUrl(): string;
  /** The parameters that keep a list of commits cheap. */
  protected readonly briefCommits: Record<string, boolean> = {};
  protected abstract readonly pageSize: Record<string, number>;

  constructor(connection: Connection) {
    ({ context: this.context, signal: this.signal, token: this.token } = connection);
    this.octokit = createOctokit(connection);
    this.repo = { owner: this.context.owner, repo: this.context.repo };
  }

  /** Every page of a list. The repository's name is filled in. */
  protected list<T>(path: string, parameters?: Record<string, unknown>): Promise<T[]> {
    return this.octokit.paginate(`GET ${path}`, { ...this.repo, ...this.pageSize, ...parameters });
  }

  // The repository and its people

  async defaultBranch(): Promise<string> {
    return (await this.octokit.rest.repos.get(this.repo)).data.default_branch;
  }

  /** The newest thirty commits up to this one. */
  async commits(sha: string): Promise<CommitSummary[]> {
    const { data } = await this.octokit.rest.repos.listCommits({ ...this.repo, sha, ...this.briefCommits });
    return data.map(({ commit, parents }) => ({
      message: commit.message,
      author: commit.author?.name ?? "",
      isMerge: parents.length > 1,
    }));
  }

  /** A text file of any repository on this forge, or undefined when the token cannot read it. */
  async readFile(owner: string, repo: string, path: string, ref: string): Promise<string | undefined> {
    const reply = await this.octokit.rest.repos.getContent({ owner, repo, path, ref }).catch(ignoreWithheld);
    return reply && "content" in reply.data
      ? new TextDecoder().decode(Buffer.from(reply.data.content, "base64"))
      : undefined;
  }

  /** The login that this token writes as. */
  self(): Promise<string> {
    return (this.#self ??= this.readSelf().catch((error: unknown) => {
      if (this.signal.aborted || (statusOf(error) ?? 0) >= 500) throw error;
      return this.actionsBot;
    }));
  }

  protected async readSelf(): Promise<string> {
    return (await this.octokit.rest.users.getAuthenticated()).data.login;
  }

  async permissionOf(username: string): Promise<Permission> {
    try {
      const { data } = await this.octokit.rest.repos.getCollaboratorPermissionLevel({ ...this.repo, username });
      return ["write", "admin", "owner"].includes(data.permission) ? "write" : "other";
    } catch (error) {
      if (!isWithheld(error)) throw error;
      if (statusOf(error) === 404) return "other";
      return username.toLowerCase() === this.context.owner.toLowerCase() ? "write" : "unknown";
    }
  }

  /** The lower-case logins of those who may push, or undefined when the forge gives no such list. */
  abstract writers(): Promise<Set<string> | undefined>;

  /** Whether workflows may open pull requests. Undefined where there is no such setting; rejects when it is withheld. */
  abstract allowsPullRequests(): Promise<boolean | undefined>;
  /** Undefined where the forge cannot be asked; rejects when the answer is withheld. */
  abstract hasSecret(name: string): Promise<boolean | undefined>;

  // Issues and comments

  async issue(issue_number: number): Promise<Issue | undefined> {
    try {
      const issue = (await this.octokit.rest.issues.get({ ...this.repo, issue_number })).data;
      // A transferred issue redirects to another repository, under another number.
      return issue.number === issue_number ? (issue as Issue) : undefined;
    } catch (error) {
      if (statusOf(error) === 404 || statusOf(error) === 410) return undefined;
      throw error;
    }
  }

  /** The open issues and pull requests with this label, and perhaps others. */
  openIssues(label: string): Promise<Issue[]> {
    // A comma would be read as two labels.
    return this.list(ISSUES, { state: "open", ...(!label.includes(",") && { labels: label }) });
  }

  /** The issues that were opened since then, open or closed, newest first. Pull requests may be among them. */
  async *issuesSince(time: number): AsyncGenerator<Issue> {
    // Both forges list the newest first, and `since` counts any update.
    const parameters = { ...this.repo, ...this.pageSize, state: "all", since: new Date(time).toISOString() };
    for await (const { data } of this.octokit.paginate.iterator<Issue>(`GET ${ISSUES}`, parameters)) {
      const recent = data.filter(({ created_at = "" }) => Date.parse(created_at) >= time);
      yield* recent;
      if (recent.length === 0) return;
    }
  }

  /** Some of this repository's issues, open or closed, that hold any of up to six plain words. */
  abstract searchIssues(words: string[]): Promise<Issue[]>;

  /** Who labelled each issue, and when its text last changed. */
  abstract histories(issues: Issue[]): Promise<IssueHistory[]>;

  async addLabels(issue_number: number, labels: string[]): Promise<void> {
    await this.octokit.rest.issues.addLabels({ ...this.repo, issue_number, labels, request: { retries: 2 } });
  }

  abstract removeLabel(thread: number, label: Label): Promise<unknown>;

  async comments(thread: number): Promise<Post[]> {
    const comments = await this.list<Writing>(`${ISSUES}/{issue_number}/comments`, { issue_number: thread });
    return comments.map((comment) => asPost("comment", thread, comment));
  }

  /** Gives the comment's id. */
  async createComment(issue_number: number, body: string): Promise<number> {
    return (await this.octokit.rest.issues.createComment({ ...this.repo, issue_number, body })).data.id;
  }

  async updateComment(comment_id: number, body: string, request: { retries?: number } = {}): Promise<void> {
    await this.octokit.rest.issues.updateComment({ ...this.repo, comment_id, body, request });
  }

  async react(kind: Exclude<Post["kind"], "review">, id: number): Promise<void> {
    const { reactions } = this.octokit.rest;
    const eyes = { ...this.repo, content: "eyes" } as const;
    if (kind === "issue") await reactions.createForIssue({ ...eyes, issue_number: id });
    else if (kind === "comment") await reactions.createForIssueComment({ ...eyes, comment_id: id });
    else await reactions.createForPullRequestReviewComment({ ...eyes, comment_id: id });
  }

  /** Whether the address is of a file that was uploaded to this forge. */
  abstract isUpload(address: URL): boolean;
  /** The content of such a file, which `post` links to. */
  abstract download(address: URL, post: Post, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;

  // Pull requests

  async pull(pull_number: number): Promise<Pull> {
    return (await this.octokit.rest.pulls.get({ ...this.repo, pull_number })).data as Pull;
  }

  /** The pull requests from this repository's own branches, or from one of them, newest first. */
  async pulls(state: "open" | "all", branch?: string): Promise<Pull[]> {
    const pulls = await this.list<Pull>(PULLS, { state, ...(branch && { head: `${this.repo.owner}:${branch}` }) });
    return pulls
      .filter((pull) => !isFromFork(pull) && (branch === undefined || this.branchOf(pull) === branch))
      .toSorted((a, b) => b.number - a.number);
  }

  /** Forks' pull requests too. */
  openPulls(): Promise<Pull[]> {
    return this.list(PULLS, { state: "open" });
  }

  branchOf(pull: Pull): string {
    return pull.head.ref;
  }

  /** Submitted reviews and their inline comments. */
  async reviews(pull_number: number): Promise<Post[]> {
    const submitted = this.list<Review>(`${PULLS}/{pull_number}/reviews`, { pull_number }).then((reviews) =>
      reviews.filter(({ state }) => state !== "PENDING" && state !== "DISMISSED"),
    );
    const [reviews, inline] = await Promise.all([submitted, this.inlineComments(pull_number, submitted)]);
    return [
      ...reviews.map((review) => asPost("review", pull_number, review)),
      ...inline.map((comment) => asPost("review_comment", pull_number, comment)),
    ];
  }

  /** Whether a review's comments keep their lines when it is of another commit than the pull request's last. */
  abstract readonly commentsOnOldCommits: boolean;

  /** Submits a review that neither approves nor asks for changes. When it rejects, nothing of it is shown. */
  abstract createReview(pull: number, review: NewReview): Promise<void>;

  protected abstract inlineComments(pull: number, reviews: Promise<Review[]>): Promise<ReviewComment[]>;

  abstract replyInThread(thread: ReviewThread, body: string): Promise<unknown>;

  /** Here a draft is marked by its title, which works on every forge. */
  async createPull({ draft, title, ...pull }: NewPull): Promise<Pull> {
    const request = { ...this.repo, ...pull, title: titleFor(title, draft), draft: false };
    return (await this.octokit.rest.pulls.create(request)).data as Pull;
  }

  async updatePull(pull_number: number, fields: { title?: string; body?: string }): Promise<void> {
    await this.octokit.rest.pulls.update({ ...this.repo, pull_number, ...fields });
  }

  setDraft(pull: Pull, draft: boolean): Promise<void> {
    return this.updatePull(pull.number, { title: titleFor(pull.title, draft) });
  }

  async requestReviews(pull_number: number, reviewers: string[], team_reviewers: string[]): Promise<void> {
    const request = { ...this.repo, pull_number, reviewers, team_reviewers, request: { retries: 2 } };
    await this.octokit.rest.pulls.requestReviewers(request);
  }

  /** The page from which a person opens a pull request. */
  compareUrl(base: string, head: string): string {
    const escaped = (branch: string): string => branch.split("/").map(encodeURIComponent).join("/");
    return `${this.context.repoUrl}/compare/${escaped(base)}...${escaped(head)}?expand=1`;
  }

  /** Creates a signed commit from objects that the forge has already, and gives its id. Absent where it cannot. */
  createSignedCommit?(content: CommitContent): Promise<string>;

  // Workflow runs

  /** When this workflow run was asked for, unless that is withheld. */
  async runCreatedAt(): Promise<string | undefined> {
    const request = { ...this.repo, run_id: Number(this.context.runId) };
    return (await this.octokit.rest.actions.getWorkflowRun(request).catch(ignoreWithheld))?.data.created_at;
  }

  /** The workflow runs of a commit, newest first. */
  async runs(head_sha: string): Promise<WorkflowRun[]> {
    const { data } = await this.octokit.rest.actions.listWorkflowRunsForRepo({
      ...this.repo,
      ...this.pageSize,
      head_sha,
    });
    return data.workflow_runs as WorkflowRun[];
  }

  /** What other services reported as failed on a commit. What the token may not read is left out. */
  async failedChecks(ref: string): Promise<FailedCheck[]> {
    const request = { ...this.repo, ...this.pageSize, ref };
    const reply = await this.octokit.rest.repos.getCombinedStatusForRef(request).catch(ignoreWithheld);
    // Gitea calls the state `status`.
    const statuses: { context: string; description: string | null; state?: string; status?: string }[] =
      reply?.data.statuses ?? [];
    return statuses
      .filter(({ state, status }) => ["failure", "error"].includes(state ?? status ?? ""))
      .map(({ context, description }) => ({ name: context, output: description ?? "" }));
  }

  jobs(run_id: number): Promise<WorkflowJob[]> {
    return this.list("/repos/{owner}/{repo}/actions/runs/{run_id}/jobs", { run_id });
  }

  async jobLog(job_id: number): Promise<AsyncIterable<Uint8Array>> {
    // The request is redirected to another host, and fetch does not send the token there.
    const request = { parseSuccessResponseBody: false };
    const { data } = await this.octokit.rest.actions.downloadJobLogsForWorkflowRun({ ...this.repo, job_id, request });
    return data as AsyncIterable<Uint8Array>;
  }
}

const WORK_IN_PROGRESS = /^(WIP:|\[WIP\])\s*/i;

export function isDraft(pull: Pull): boolean {
  return pull.draft === true || WORK_IN_PROGRESS.test(pull.title);
}

/** What a new title must begin with, to leave the pull request as much a draft as it is. */
export function draftPrefixOf(pull: Pull): string {
  return WORK_IN_PROGRESS.exec(pull.title)?.[0] ?? "";
}

function titleFor(title: string, draft: boolean): string {
  return `${draft ? "WIP: " : ""}${title.replace(WORK_IN_PROGRESS, "")}`;
}
