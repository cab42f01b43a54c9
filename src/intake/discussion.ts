import { hasMarker } from "../forge/marker.ts";
import type { GitHubClient } from "../forge/types.ts";
import { inBatches } from "./batches.ts";
import type { Issue, Review, ReviewComment, Writing } from "./payload.ts";
import type { People } from "./people.ts";

/** Something that somebody wrote, in one shape. */
export interface Remark {
  kind: "issue" | "comment" | "review" | "review_comment";
  /** The number, for an issue or a pull request. */
  id: number;
  thread: number;
  user: Writing["user"];
  body: string;
  /** Epoch milliseconds. */
  createdAt: number;
  updatedAt: number;
  /** For an inline comment. */
  place?: { path: string; line?: number; hunk: string; review?: number };
}

/** A review's comments are stamped a moment after the review. */
const SLACK_MS = 3000;

/** Everything written under an issue or a pull request, by anyone, oldest first. */
export async function readRemarks(client: GitHubClient, thread: number, isPull: boolean): Promise<Remark[]> {
  const [comments, reviews] = await Promise.all([
    readComments(client, thread),
    isPull ? readReviews(client, thread) : [],
  ]);
  return inOrder([...comments, ...reviews]);
}

export async function readComments(client: GitHubClient, thread: number): Promise<Remark[]> {
  const route = "GET /repos/{owner}/{repo}/issues/{issue_number}/comments";
  const comments = await client.list<Writing>(route, { issue_number: thread });
  return comments.map((comment) => asRemark("comment", thread, comment));
}

export function inOrder(remarks: Remark[]): Remark[] {
  return remarks.toSorted((a, b) => a.createdAt - b.createdAt);
}

/** Keeps what writers said and have not edited since the approval. */
export async function trustedRemarks(people: People, remarks: Remark[], approvedAt: number): Promise<Remark[]> {
  const candidates = remarks.filter(
    ({ body, createdAt, updatedAt }) =>
      body.trim() !== "" && !hasMarker(body) && !(updatedAt > Math.max(approvedAt + SLACK_MS, createdAt)),
  );
  const trusts = await people.trustedAmong(candidates.map(({ user }) => user));
  return candidates.filter(({ user }) => trusts(user));
}

export function openingOf(issue: Issue): Remark {
  return { ...asRemark("issue", issue.number, issue), id: issue.number };
}

export function asRemark(kind: Remark["kind"], thread: number, source: Writing | Review | ReviewComment): Remark {
  const createdAt = Date.parse(("submitted_at" in source ? source.submitted_at : source.created_at) ?? "");
  const updatedAt = source.updated_at ? Date.parse(source.updated_at) : createdAt;
  const remark = { kind, id: source.id, thread, user: source.user, body: source.body ?? "", createdAt, updatedAt };
  if (!("path" in source)) return remark;
  const { path, diff_hunk: hunk = "", pull_request_review_id: review } = source;
  const line = "line" in source ? (source.line ?? source.original_line) : source.position || source.original_position;
  return { ...remark, place: { path, line: line ?? undefined, hunk, review: review ?? undefined } };
}

async function readReviews(client: GitHubClient, pull_number: number): Promise<Remark[]> {
  const pull = "GET /repos/{owner}/{repo}/pulls/{pull_number}";
  const submitted = client
    .list<Review>(`${pull}/reviews`, { pull_number })
    .then((reviews) => reviews.filter(({ state }) => state !== "PENDING" && state !== "DISMISSED"));
  const oneReviewAtATime = async (): Promise<ReviewComment[]> => {
    const commented = (await submitted).filter((review) => review.comments_count);
    const lists = await inBatches(commented, ({ id }) =>
      client.list<ReviewComment>(`${pull}/reviews/{review_id}/comments`, { pull_number, review_id: id }),
    );
    return lists.flat();
  };
  const [reviews, inline] = await Promise.all([
    submitted,
    // Gitea has no list of all inline comments.
    client.context.forge === "gitea"
      ? oneReviewAtATime()
      : client.list<ReviewComment>(`${pull}/comments`, { pull_number }),
  ]);
  return [
    ...reviews.map((review) => asRemark("review", pull_number, review)),
    ...inline.map((comment) => asRemark("review_comment", pull_number, comment)),
  ];
}
