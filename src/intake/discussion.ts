import type { Forge } from "../forge/forge.ts";
import { type Marker, hasMarker, readMarker } from "../forge/marker.ts";
import type { Post } from "../forge/objects.ts";
import { type People, isBot } from "./people.ts";

/** A review's comments are stamped a moment after the review. */
const SLACK_MS = 3000;
/** A shorter quotation could be of any post. */
const MIN_QUOTATION = 12;

/** Everything written under an issue or a pull request, by anyone, oldest first. */
export async function readPosts(forge: Forge, thread: number, isPull: boolean): Promise<Post[]> {
  const [comments, reviews] = await Promise.all([forge.comments(thread), isPull ? forge.reviews(thread) : []]);
  return inOrder([...comments, ...reviews]);
}

export function inOrder(posts: Post[]): Post[] {
  return posts.toSorted((a, b) => a.createdAt - b.createdAt);
}

/** Keeps what writers said and have not edited since the approval. */
export async function trustedPosts(people: People, posts: Post[], approvedAt: number): Promise<Post[]> {
  const candidates = posts.filter(
    ({ body, createdAt, updatedAt }) =>
      body.trim() !== "" && !hasMarker(body) && !(updatedAt > Math.max(approvedAt + SLACK_MS, createdAt)),
  );
  const trusts = await people.trustedAmong(candidates.map(({ user }) => user));
  return candidates.filter(({ user }) => trusts(user));
}

/**
 * Sorts the replies of people who are not writers. A writer's post admits one by linking or quoting it, as long as it
 * has not been edited since.
 */
export async function sortOutsiders(
  people: People,
  posts: Post[],
  writers: Post[],
): Promise<{ admitted: Post[]; withheld: Post[] }> {
  const trusts = await people.trustedAmong(posts.filter(({ body }) => !hasMarker(body)).map(({ user }) => user));
  const replies = posts.filter(
    (post) =>
      post.user &&
      !isBot(post.user) &&
      !trusts(post.user) &&
      post.kind !== "issue" &&
      post.body.trim() &&
      !hasMarker(post.body),
  );
  const admitted = new Set<Post>();
  const oldestFirst = replies.length > 0 ? posts.toSorted((a, b) => a.updatedAt - b.updatedAt) : [];
  const texts = oldestFirst.map(({ body }) => oneSpaced(body));
  for (const { body, updatedAt } of replies.length > 0 ? writers : []) {
    const linked = new Set(
      [...body.matchAll(/#(?:issuecomment-|discussion_r|pullrequestreview-)(\d+)/g)].map(([, id]) => Number(id)),
    );
    // A quotation is of the first post that said it, or a stranger could slip in by repeating somebody's words.
    const quotations = (body.match(/(?:^>.*\n?)+/gm) ?? [])
      .map(oneSpaced)
      .filter(({ length }) => length >= MIN_QUOTATION);
    const quoted = quotations.map((quotation) => oldestFirst[texts.findIndex((text) => text.includes(quotation))]);
    for (const reply of replies) {
      if (reply.updatedAt < updatedAt && (linked.has(reply.id) || quoted.includes(reply))) admitted.add(reply);
    }
  }
  return { admitted: [...admitted], withheld: replies.filter((reply) => !admitted.has(reply)) };
}

function oneSpaced(text: string): string {
  return text
    .replace(/^[> ]+/gm, "")
    .replace(/\s+/g, " ")
    .trim();
}

export interface EarlierRun {
  marker: Marker;
  /** When it last wrote, in epoch milliseconds. */
  at: number;
}

export interface OwnPost {
  post: Post;
  marker: Marker;
}

/** The posts that errand wrote, with their markers. A marker that anyone else wrote is ignored. */
export async function ownPosts(forge: Forge, posts: Post[]): Promise<OwnPost[]> {
  const marked = posts.flatMap((post) => {
    const marker = readMarker(post.body);
    return marker ? [{ post, marker }] : [];
  });
  // The job's own token needs no look-up, and its notes stay good when the workflow moves to another token.
  const own = new Set<string | undefined>([forge.actionsBot]);
  if (marked.some(({ post }) => !own.has(post.user?.login))) own.add(await forge.self());
  return marked.filter(({ post }) => own.has(post.user?.login));
}

/** What errand's own comments and pull requests record, oldest first. Its reviews are left out. */
export async function earlierRuns(forge: Forge, posts: Post[]): Promise<EarlierRun[]> {
  const runs = new Map<string, EarlierRun>();
  for (const { post, marker } of await ownPosts(forge, posts)) {
    if (post.kind === "review" || post.kind === "review_comment") continue;
    // A pull request counts as updated whenever anyone comments, so a run's comment tells its time better.
    if (post.kind !== "issue") runs.set(marker.run, { marker, at: post.updatedAt });
    else if (!runs.has(marker.run)) runs.set(marker.run, { marker, at: post.createdAt });
  }
  return [...runs.values()].toSorted((a, b) => a.at - b.at);
}

/**
 * What `/errand allow`, said at these times, grants. Each covers what the last run to end before it had asked for,
 * which is what its writer saw. Grants add up, or else a task that needs two commands could never get both.
 */
export function grantedBy(runs: EarlierRun[], times: number[]): string[] {
  const ended = runs.filter(({ marker }) => !["working", "skipped", "error"].includes(marker.conclusion));
  return [...new Set(times.flatMap((time) => ended.findLast(({ at }) => at <= time)?.marker.asked ?? []))];
}

export function keyOf({ kind, id }: Post): string {
  return `${kind} ${id}`;
}
