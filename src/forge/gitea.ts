import { ignoreWithheld, inBatches } from "./client.ts";
import { Forge, ISSUES, PULLS } from "./forge.ts";
import { hasMarker } from "./marker.ts";
import {
  type Account,
  type Issue,
  type IssueHistory,
  type Label,
  type NewReview,
  type Post,
  type Pull,
  type Review,
  type ReviewComment,
  type ReviewThread,
  UPLOAD_ID,
} from "./objects.ts";

interface TimelineEvent {
  /** `label` whichever way it went. `body` is "1" when the label went on. */
  type: string;
  body?: string;
  created_at: string;
  user: Account | null;
  label?: { name: string } | null;
}

const UPLOAD = new RegExp(`^/(?:[^/]+/[^/]+/)?attachments/${UPLOAD_ID.source}$`);

/** Gitea and Forgejo. */
export class Gitea extends Forge {
  readonly actionsBot = "gitea-actions";
  readonly holdsOwnRuns = false;
  readonly workflowFolder = undefined;
  protected override readonly briefCommits = { stat: false, verification: false, files: false };
  readonly showsUnsafeTags = false;
  protected readonly pageSize = { limit: 50 };

  /** Gitea's pages count runs within the repository. */
  get runUrl(): string {
    return `${this.context.repoUrl}/actions/runs/${this.context.runNumber}`;
  }

  /** Gitea's runs say only when they started, but their jobs are created with them. */
  override async runCreatedAt(): Promise<string | undefined> {
    const request = { ...this.repo, run_id: Number(this.context.runId) };
    const reply = await this.octokit.rest.actions.listJobsForWorkflowRun(request).catch(ignoreWithheld);
    const times = reply?.data.jobs.map(({ created_at }) => created_at);
    return times?.toSorted((a, b) => Date.parse(a) - Date.parse(b))[0];
  }

  /** Gitea's list of collaborators leaves out owners and teams, and gives no permissions. */
  async writers(): Promise<undefined> {}

  async allowsPullRequests(): Promise<undefined> {}

  async hasSecret(): Promise<undefined> {}

  /** Gitea's search has no OR. */
  async searchIssues(words: string[]): Promise<Issue[]> {
    const parameters = { ...this.repo, ...this.pageSize, state: "all", type: "issues" } as const;
    const replies = await inBatches(words, (q) => this.octokit.request(`GET ${ISSUES}`, { ...parameters, q }));
    return replies.flatMap(({ data }) => data as Issue[]);
  }

  histories(issues: Issue[]): Promise<IssueHistory[]> {
    return inBatches(issues, async ({ number, updated_at }) => {
      const events = await this.list<TimelineEvent | null>(`${ISSUES}/{issue_number}/timeline`, {
        issue_number: number,
      });
      const labelings = events.flatMap((event) =>
        event?.label && event.type === "label" && event.body === "1"
          ? [{ name: event.label.name, at: event.created_at, by: event.user }]
          : [],
      );
      return { labelings, editedAt: updated_at, isGuess: true };
    });
  }

  removeLabel(issue_number: number, { id }: Label): Promise<unknown> {
    return this.octokit.rest.issues.removeLabel({ ...this.repo, issue_number, name: String(id) });
  }

  isUpload({ origin, pathname }: URL): boolean {
    return origin === new URL(this.context.serverUrl).origin && UPLOAD.test(pathname);
  }

  /** Gitea takes the token itself, but only at this form of the address. */
  async download(address: URL, _post: Post, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    const url = `${this.context.serverUrl}/attachments/${UPLOAD_ID.exec(address.pathname)?.[0]}`;
    const request = { parseSuccessResponseBody: false, retries: 0, signal };
    return (await this.octokit.request({ method: "GET", url, request })).data;
  }

  /** Once the branch is deleted, Gitea keeps its name only in `label`. */
  override branchOf({ head }: Pull): string {
    return head.ref.startsWith("refs/pull/") ? (head.label ?? head.ref) : head.ref;
  }

  /** Gitea makes one thread of all the comments on a line. */
  async replyInThread({ pull, path, line }: ReviewThread, body: string): Promise<unknown> {
    await this.#discardPendingReview(pull);
    const review = { event: "COMMENT", comments: [{ path, new_position: line, body }] };
    return this.octokit.request(`POST ${PULLS}/${pull}/reviews`, { ...this.repo, ...review });
  }

  /** Gitea looks a comment's line up in the pull request's last commit. */
  readonly commentsOnOldCommits = false;

  async createReview(pull_number: number, { commit, body, comments }: NewReview): Promise<void> {
    await this.#discardPendingReview(pull_number);
    await this.octokit.request(`POST ${PULLS}/{pull_number}/reviews`, {
      ...this.repo,
      pull_number,
      commit_id: commit,
      event: "COMMENT",
      body,
      comments: comments.map(({ path, endLine, body }) => ({ path, new_position: endLine, body })),
    });
  }

  /**
   * A new review also submits what its account has pending. That may be left from a review that failed halfway, or be
   * the private draft of the person whose token this is.
   */
  async #discardPendingReview(pull_number: number): Promise<void> {
    const reviews = await this.list<Review>(`${PULLS}/{pull_number}/reviews`, { pull_number });
    for (const review of reviews.filter(({ state }) => state === "PENDING")) {
      if (review.user?.login !== (await this.self())) continue;
      const comments = await this.inlineComments(pull_number, Promise.resolve([review]));
      if (!comments.every(({ body }) => hasMarker(body))) {
        const message = `${review.user.login} has a pending review here, which this one would publish. Submit or delete it`;
        throw Object.assign(new Error(message), { status: 409 });
      }
      await this.octokit.rest.pulls.deletePendingReview({ ...this.repo, pull_number, review_id: review.id });
    }
  }

  /** Gitea lists them for one review at a time. */
  protected async inlineComments(pull_number: number, reviews: Promise<Review[]>): Promise<ReviewComment[]> {
    const commented = (await reviews).filter((review) => review.comments_count);
    const lists = await inBatches(commented, ({ id }) =>
      this.list<ReviewComment>(`${PULLS}/{pull_number}/reviews/{review_id}/comments`, { pull_number, review_id: id }),
    );
    return lists.flat();
  }
}
