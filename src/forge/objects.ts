// The parts of GitHub's and Gitea's objects that errand reads. Webhooks and the REST API give the same shapes.

export interface Account {
  login: string;
  /** Gitea gives no type; its built-in accounts have negative ids. */
  type?: string;
  id?: number;
}

export interface Label {
  id: number;
  name: string;
}

/** Anything that a person wrote: an issue, a pull request, a comment or a review. */
export interface Writing {
  id: number;
  user: Account | null;
  body?: string | null;
  body_html?: string;
  created_at?: string;
  updated_at?: string;
}

export interface Issue extends Writing {
  number: number;
  node_id?: string;
  title: string;
  state: string;
  labels?: Label[] | null;
  /** An organisation's issue type, such as Bug. */
  type?: { name: string } | null;
  pull_request?: { merged_at?: string | null } | null;
}

export interface Pull extends Issue {
  html_url: string;
  draft?: boolean;
  merged_at?: string | null;
  head: PullEnd;
  base: PullEnd;
}

interface PullEnd {
  ref: string;
  sha: string;
  /** Gitea keeps the branch's name here once the branch is deleted. */
  label?: string;
  /** Null when the fork was deleted. */
  repo: { id: number } | null;
}

export interface Review extends Writing {
  state?: string;
  submitted_at?: string;
  /** Gitea's webhook has this in place of `body`. */
  content?: string;
  /** Gitea only. */
  comments_count?: number;
}

export interface ReviewComment extends Writing {
  path: string;
  diff_hunk?: string;
  line?: number | null;
  original_line?: number | null;
  start_line?: number | null;
  original_start_line?: number | null;
  /** On Gitea these two are line numbers. */
  position?: number | null;
  original_position?: number | null;
  pull_request_review_id?: number | null;
  in_reply_to_id?: number;
}

export interface WorkflowRun {
  id: number;
  name?: string | null;
  event: string;
  conclusion?: string | null;
  run_attempt?: number;
  head_branch: string | null;
  head_sha: string;
  /** Its workflow's file. */
  path?: string;
  actor?: Account;
  repository?: { id: number };
  head_repository?: { id: number } | null;
}

export interface EventPayload {
  action?: string;
  sender?: Account;
  repository?: { default_branch?: string; private?: boolean; owner?: Account };
  label?: Label | null;
  /** Gitea reports labels here. */
  changes?: { added_labels?: Label[] | null } | null;
  issue?: Issue;
  pull_request?: Pull;
  comment?: Writing | ReviewComment;
  review?: Review | null;
  workflow_run?: WorkflowRun;
}

export interface WorkflowJob {
  id: number;
  name: string;
  conclusion: string | null;
  steps?: { name: string; conclusion: string | null }[] | null;
}

/** A failed check that another service than the forge's own CI reported. */
export interface FailedCheck {
  name: string;
  output: string;
}

export interface CommitSummary {
  message: string;
  author: string;
  isMerge: boolean;
}

/** A thread of inline comments on a pull request. `id` is that of its first comment. */
export interface ReviewThread {
  id: number;
  pull: number;
  path: string;
  line?: number;
}

export interface NewPull {
  title: string;
  body: string;
  draft: boolean;
  head: string;
  base: string;
}

export interface NewReview {
  commit: string;
  body: string;
  /** Each is on these lines of the new file. */
  comments: { path: string; line: number; endLine: number; body: string }[];
}

export interface CommitContent {
  tree: string;
  parents: string[];
  message: string;
}

export interface IssueHistory {
  labelings: { name: string; at: string; by: Account | null }[];
  /** When the title or the body last changed. */
  editedAt?: string;
  /** The forge keeps no record of edits, so `editedAt` is the last update of any kind. */
  isGuess: boolean;
}

/** An issue's text, a comment, a review or an inline comment, in one shape. */
export interface Post {
  kind: "issue" | "comment" | "review" | "review_comment";
  /** The number, for an issue or a pull request. */
  id: number;
  thread: number;
  user: Account | null;
  body: string;
  /** Epoch milliseconds. */
  createdAt: number;
  updatedAt: number;
  /** For an inline comment. `first` is the id of the comment that began its thread. */
  place?: { path: string; startLine?: number; line?: number; hunk: string; review?: number; first: number };
}

export const UPLOAD_ID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;

export function asPost(kind: Post["kind"], thread: number, source: Writing | Review | ReviewComment): Post {
  const createdAt = Date.parse(("submitted_at" in source ? source.submitted_at : source.created_at) ?? "");
  const updatedAt = source.updated_at ? Date.parse(source.updated_at) : createdAt;
  const post = { kind, id: source.id, thread, user: source.user, body: source.body ?? "", createdAt, updatedAt };
  if (!("path" in source)) return post;
  const { path, diff_hunk: hunk = "", pull_request_review_id: review } = source;
  const line = "line" in source ? (source.line ?? source.original_line) : source.position || source.original_position;
  const startLine = (source.line ? source.start_line : source.original_start_line) ?? undefined;
  const first = source.in_reply_to_id ?? source.id;
  return { ...post, place: { path, startLine, line: line ?? undefined, hunk, review: review ?? undefined, first } };
}

export function openingOf(issue: Issue): Post {
  return { ...asPost("issue", issue.number, issue), id: issue.number };
}

export function isFromFork({ head, base }: Pull): boolean {
  return !head.repo || head.repo.id !== base.repo?.id;
}
