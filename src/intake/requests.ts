import { digestOfIssue, type Marker } from "../forge/marker.ts";
import { type Post, asPost } from "../forge/objects.ts";
import { isEditedByStranger } from "./approval.ts";
import { type EarlierRun, earlierRuns, inOrder, keyOf, readPosts, trustedPosts } from "./discussion.ts";
import { Skip } from "./skip.ts";
import { type Command, type ThreadRequest, isAllow, jobNamedBy, wordsAfter } from "./trigger.ts";
import type { IntakeContext } from "./types.ts";

interface Thread {
  phrase: string;
  /** What writers said. */
  trusted: Post[];
  runs: EarlierRun[];
  /** When the event happened, in epoch milliseconds. */
  approval: number;
  isRerun: boolean;
}

/** The marker has room for no more. */
const MAX_TAKEN = 30;

/**
 * What this run is asked to do, and the record of that for later runs. GitHub keeps one waiting run in a concurrency
 * group and cancels the one before it, so a run also takes the requests whose own runs may never start.
 */
export function gatherRequests(
  { command, number }: ThreadRequest,
  { phrase, trusted, runs, approval, isRerun }: Thread,
): { request: Post[]; taken: NonNullable<Marker["taken"]> } {
  const own = command && postOf(command, number, trusted);
  if (own && takenBy(runs).has(keyOf(own)) && !isRerun)
    throw new Skip("An earlier run took this request along with its own.");

  const others = trusted.filter((post) => !own || keyOf(post) !== keyOf(own));
  const displaced = waitingAmong(others, runs, phrase, approval);
  const reviews = new Set([...displaced, ...(own ? [own] : [])].flatMap((post) => reviewOf(post) ?? []));
  const along = others.filter((post) => displaced.includes(post) || reviews.has(reviewOf(post) ?? NaN));
  const all = inOrder([...along, ...(own ? [own] : [])]);
  return {
    // A review's body introduces its comments, though they were written first.
    request: all.toSorted((a, b) => Number(a.place !== undefined) - Number(b.place !== undefined)),
    taken: {
      at: Number.isFinite(approval) ? approval : Date.now(),
      also: along
        .filter((post) => isRequest(phrase, post))
        .slice(0, MAX_TAKEN)
        .map(keyOf),
    },
  };
}

/**
 * For a comment that starts nothing, such as a stranger's: the writer's request whose waiting run it displaced. No other
 * run will come for that request, so this one does the work, on the text that the writer saw.
 */
export async function findDisplaced(context: IntakeContext): Promise<ThreadRequest | undefined> {
  const { forge, people, repository } = context;
  const { issue, pull_request, comment, review } = forge.context.payload;
  const subject = pull_request ?? issue;
  if (!subject) return undefined;
  const arrivedAt = Date.parse(comment?.updated_at ?? review?.submitted_at ?? "");
  const posts = await readPosts(forge, subject.number, Boolean(pull_request ?? issue?.pull_request));
  const runs = await earlierRuns(forge, posts);
  const last = runs.at(-1);
  // Otherwise this run did not wait behind that one.
  if (!last || last.marker.conclusion === "working" || !(arrivedAt <= last.at)) return undefined;
  const waiting = waitingAmong(posts, runs, repository.policy.trigger.phrase, arrivedAt);
  const newest = (await trustedPosts(people, waiting, arrivedAt)).at(-1);
  if (!newest) return undefined;
  const approvedAt = new Date(shownAt(newest)).toISOString();
  const isAsApproved = last.marker.approved === digestOfIssue(subject);
  if (!isAsApproved && (await isEditedByStranger(context, subject, approvedAt))) return undefined;
  return { kind: "thread", number: subject.number, approved: subject, approvedAt, isDisplaced: true };
}

/** Only what was asked while the last run was under way can have had to wait. */
function waitingAmong(posts: Post[], runs: EarlierRun[], phrase: string, until: number): Post[] {
  const [last, taken] = [runs.at(-1), takenBy(runs)];
  const [from, to] = [last?.marker.taken?.at ?? Infinity, Math.min(last?.at ?? 0, until)];
  return posts.filter(
    (post) => shownAt(post) > from && shownAt(post) <= to && isRequest(phrase, post) && !taken.has(keyOf(post)),
  );
}

function takenBy(runs: EarlierRun[]): Set<string> {
  return new Set(runs.flatMap(({ marker }) => marker.taken?.also ?? []));
}

function isRequest(phrase: string, { body }: Post): boolean {
  const words = wordsAfter(phrase, body);
  return words !== undefined && !isAllow(words) && !jobNamedBy(words);
}

/** The command as the event has it. */
function postOf({ kind, source }: Command, thread: number, trusted: Post[]): Post {
  const said = asPost(kind, thread, source);
  // Gitea's event does not say which review it is about.
  const isSame = (other: Post): boolean =>
    other.kind === kind && other.user?.login === said.user?.login && other.body === said.body;
  return { ...said, id: source.id ?? trusted.findLast(isSame)?.id };
}

function reviewOf({ kind, id, place }: Post): number | undefined {
  return kind === "review" ? id : place?.review;
}

/** A review's comment is a draft until the review is submitted, which counts as an update. */
function shownAt({ place, createdAt, updatedAt }: Post): number {
  return place ? updatedAt : createdAt;
}
