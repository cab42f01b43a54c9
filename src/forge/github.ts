import { messageOf } from "../errors.ts";
import { chunked, fetchUntil, ignoreWithheld, inBatches, statusOf } from "./client.ts";
import { Forge, ISSUES, PULLS } from "./forge.ts";
import {
  type Account,
  type CommitContent,
  type FailedCheck,
  type Issue,
  type IssueHistory,
  type Label,
  type NewPull,
  type NewReview,
  type Post,
  type Pull,
  type ReviewComment,
  type ReviewThread,
  UPLOAD_ID,
} from "./objects.ts";

interface HistoryNode {
  lastEditedAt: string | null;
  labelings: {
    nodes: { createdAt: string; label: { name: string }; actor: { __typename: string; login: string } | null }[];
  };
  renames: { nodes: { createdAt: string }[] };
}

interface IssueEvent {
  event: string;
  created_at: string;
  actor: Account | null;
  label?: { name: string } | null;
}

const HISTORY = `lastEditedAt
  labelings: timelineItems(itemTypes: [LABELED_EVENT], last: 50) { nodes { ... on LabeledEvent { createdAt label { name } actor { __typename login } } } }
  renames: timelineItems(itemTypes: [RENAMED_TITLE_EVENT], last: 1) { nodes { ... on RenamedTitleEvent { createdAt } } }`;
const HISTORIES = `query ($ids: [ID!]!) { nodes(ids: $ids) { ... on Issue { ${HISTORY} } ... on PullRequest { ${HISTORY} } } }`;
const MAX_IDS = 100;

const UPLOAD = new RegExp(
  `^/(?:user-attachments/assets|[^/]+/[^/]+/assets/\\d+|(?:storage/)?user/\\d+/files)/${UPLOAD_ID.source}$`,
);
const FILE_UPLOAD = /^\/(?:user-attachments|[^/]+\/[^/]+)\/files\/\d+\/[^/]+$/;
const IMAGE_HOST = /^https:\/\/(private-)?user-images\.githubusercontent\.com$/;
const POST_PATHS = {
  issue: `${ISSUES}/{id}`,
  comment: `${ISSUES}/comments/{id}`,
  review: `${PULLS}/{thread}/reviews/{id}`,
  review_comment: `${PULLS}/comments/{id}`,
};

/** github.com and Enterprise Server. */
export class GitHub extends Forge {
  readonly actionsBot = "github-actions[bot]";
  readonly holdsOwnRuns = true;
  override readonly issuesImplyCode = true;
  readonly workflowFolder = ".github";
  readonly showsUnsafeTags = true;
  protected readonly pageSize = { per_page: 100 };
  readonly #rendered = new Map<Post, Promise<string>>();

  get runUrl(): string {
    return `${this.context.repoUrl}/actions/runs/${this.context.runId}`;
  }

  #graphql<T>(query: string, variables: Record<string, unknown> = {}): Promise<T> {
    return this.octokit.graphql<T>({ ...variables, query, url: this.context.graphqlUrl });
  }

  protected override async readSelf(): Promise<string> {
    // An installation's token, such as the job's own, may not ask REST who it is.
    if (!this.token.startsWith("ghs_")) return super.readSelf();
    const { viewer } = await this.#graphql<{ viewer: { login: string } }>("query { viewer { login } }");
    return viewer.login.replace(/(\[bot\])?$/, "[bot]");
  }

  async writers(): Promise<Set<string> | undefined> {
    type Collaborator = Account & { permissions?: { push: boolean } };
    const path = "/repos/{owner}/{repo}/collaborators";
    const people = await this.list<Collaborator>(path, { permission: "push" }).catch(ignoreWithheld);
    return (
      people && new Set(people.flatMap(({ login, permissions }) => (permissions?.push ? login.toLowerCase() : [])))
    );
  }

  async allowsPullRequests(): Promise<boolean> {
    const { data } = await this.octokit.rest.actions.getGithubActionsDefaultWorkflowPermissionsRepository(this.repo);
    return data.can_approve_pull_request_reviews;
  }

  async hasSecret(secret_name: string): Promise<boolean> {
    try {
      await this.octokit.rest.actions.getRepoSecret({ ...this.repo, secret_name });
      return true;
    } catch (error) {
      if (statusOf(error) === 404) return false;
      throw error;
    }
  }

  async searchIssues(words: string[]): Promise<Issue[]> {
    const name = `${this.repo.owner}/${this.repo.repo}`;
    const q = `repo:${name} is:issue (${words.map((word) => `"${word}"`).join(" OR ")})`;
    // Only the advanced syntax has parentheses.
    const { data } = await this.octokit.request("GET /search/issues", { q, advanced_search: "true", ...this.pageSize });
    return data.items.filter((item) => item.repository_url.toLowerCase().endsWith(`/${name.toLowerCase()}`)) as Issue[];
  }

  async histories(issues: Issue[]): Promise<IssueHistory[]> {
    const lists = await inBatches(chunked(issues, MAX_IDS), async (some) => {
      // Only GraphQL tells an edit from any other update.
      const ids = some.map((issue) => issue.node_id);
      const reply = await this.#graphql<{ nodes: (HistoryNode | null)[] }>(HISTORIES, { ids }).catch(
        (error: unknown) => {
          if (this.signal.aborted || statusOf(error) === 401) throw error;
        },
      );
      return inBatches([...some.entries()], async ([index, issue]) => {
        const node = reply?.nodes[index];
        return node ? historyFrom(node) : this.#historyFromEvents(issue);
      });
    });
    return lists.flat();
  }

  async #historyFromEvents({ number, updated_at }: Issue): Promise<IssueHistory> {
    const events = await this.list<IssueEvent>(`${ISSUES}/{issue_number}/events`, { issue_number: number });
    const labelings = events.flatMap(({ event, label, created_at, actor }) =>
      label && event === "labeled" ? [{ name: label.name, at: created_at, by: actor }] : [],
    );
    return { labelings, editedAt: updated_at, isGuess: true };
  }

  removeLabel(issue_number: number, { name }: Label): Promise<unknown> {
    return this.octokit.rest.issues.removeLabel({ ...this.repo, issue_number, name });
  }

  isUpload(address: URL): boolean {
    return (
      IMAGE_HOST.test(address.origin) ||
      (this.#isOwn(address) && [UPLOAD, FILE_UPLOAD].some((form) => form.test(address.pathname)))
    );
  }

  #isOwn({ origin }: URL): boolean {
    const server = new URL(this.context.serverUrl);
    // Enterprise Server keeps uploads on a subdomain.
    return [server.origin, `${server.protocol}//media.${server.host}`].includes(origin) || IMAGE_HOST.test(origin);
  }

  async download(address: URL, post: Post, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    const response = await fetchUntil(this.signal)((await this.#signedLink(address, post)) ?? address, { signal });
    if (!response.ok || !response.body) throw new Error(`its server answered ${response.status}`);
    return response.body;
  }

  /** A private repository's uploads open only through the signed links in a post's rendered text. */
  async #signedLink(address: URL, post: Post): Promise<URL | undefined> {
    // Links are paired by the upload's id, so that a later edit cannot put another file in its place.
    const id = UPLOAD_ID.exec(address.pathname)?.[0];
    if (id === undefined) return undefined;
    const rendered = this.#rendered.get(post) ?? this.#render(post);
    this.#rendered.set(post, rendered);
    return [...(await rendered).matchAll(/<img\s[^>]*?(?<![\w-])src="([^"]+)"/g)]
      .map(([, link = ""]) => link.replaceAll("&amp;", "&"))
      .flatMap((link) => (URL.canParse(link) ? [new URL(link)] : []))
      .find((link) => link.pathname.includes(id) && this.#isOwn(link));
  }

  async #render({ kind, id, thread }: Post): Promise<string> {
    const parameters = { ...this.repo, id, ...(kind === "review" && { thread }), mediaType: { format: "full" } };
    const { data } = await this.octokit.request(`GET ${POST_PATHS[kind]}`, parameters);
    return (data as { body_html?: string }).body_html ?? "";
  }

  readonly commentsOnOldCommits = true;

  async createReview(pull_number: number, { commit, body, comments }: NewReview): Promise<void> {
    await this.octokit.rest.pulls.createReview({
      ...this.repo,
      pull_number,
      commit_id: commit,
      event: "COMMENT",
      body,
      comments: comments.map(({ line, endLine, ...comment }) => ({
        ...comment,
        line: endLine,
        side: "RIGHT",
        ...(line < endLine && { start_line: line, start_side: "RIGHT" }),
      })),
    });
  }

  protected inlineComments(pull_number: number): Promise<ReviewComment[]> {
    return this.list(`${PULLS}/{pull_number}/comments`, { pull_number });
  }

  replyInThread({ pull, id }: ReviewThread, body: string): Promise<unknown> {
    return this.octokit.rest.pulls.createReplyForReviewComment({
      ...this.repo,
      pull_number: pull,
      comment_id: id,
      body,
    });
  }

  override async createPull(pull: NewPull): Promise<Pull> {
    try {
      return (await this.octokit.rest.pulls.create({ ...this.repo, ...pull })).data as Pull;
    } catch (error) {
      if (/draft pull requests are not supported/i.test(messageOf(error))) return super.createPull(pull);
      throw error;
    }
  }

  override async setDraft(pull: Pull, draft: boolean): Promise<void> {
    // This one is a draft only by its title.
    if (!draft && !pull.draft) return super.setDraft(pull, draft);
    const mutation = draft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview";
    const query = `mutation ($id: ID!) { ${mutation}(input: { pullRequestId: $id }) { pullRequest { isDraft } } }`;
    await this.#graphql(query, { id: pull.node_id });
  }

  override async failedChecks(ref: string): Promise<FailedCheck[]> {
    const [statuses, reply] = await Promise.all([
      super.failedChecks(ref),
      this.octokit.rest.checks.listForRef({ ...this.repo, ...this.pageSize, ref }).catch(ignoreWithheld),
    ]);
    const failed = (reply?.data.check_runs ?? []).filter(
      ({ app, conclusion }) => app?.slug !== "github-actions" && ["failure", "timed_out"].includes(conclusion ?? ""),
    );
    const texts = failed.map(({ name, output: { title, summary, text } }) => ({
      name,
      output: [title, summary, text].filter(Boolean).join("\n"),
    }));
    return [...texts, ...statuses];
  }

  /** GitHub signs a commit that a bot creates with no author given. */
  override async createSignedCommit(content: CommitContent): Promise<string> {
    // A spare commit object is harmless, so this create may be repeated.
    const { data } = await this.octokit.rest.git.createCommit({ ...this.repo, ...content, request: { retries: 2 } });
    if (data.verification.verified) return data.sha;
    throw new Error("GitHub signs only for the job's own token or an App's, so set `github_token` to one of those.");
  }
}

function historyFrom({ lastEditedAt, labelings, renames }: HistoryNode): IssueHistory {
  const edits = [lastEditedAt, renames.nodes[0]?.createdAt].filter((time) => typeof time === "string");
  return {
    labelings: labelings.nodes.map(({ createdAt, label, actor }) => ({
      name: label.name,
      at: createdAt,
      by: actor && { login: actor.login, type: actor.__typename },
    })),
    editedAt: edits.toSorted().at(-1),
    isGuess: false,
  };
}
