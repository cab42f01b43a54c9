import type { Marker } from "../forge/marker.ts";
import { type Post, asPost } from "../forge/objects.ts";
import { type EarlierRun, inOrder } from "./discussion.ts";
import { Skip } from "./skip.ts";
import { type Command, type ThreadRequest, isAllow, jobNamedBy, wordsAfter } from "./trigger.ts";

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
  const taken = new Set(runs.flatMap(({ marker }) => marker.taken?.also ?? []));
  if (own && taken.has(keyOf(own)) && !isRerun) throw new Skip("An earlier run took this request along with its own.");

  const isRequest = ({ body }: Post): boolean => {
    const words = wordsAfter(phrase, body);
    return words !== undefined && !isAllow(words) && !jobNamedBy(words);
  };
  const others = trusted.filter((post) => !own || keyOf(post) !== keyOf(own));
  const last = runs.at(-1);
  // Only what was asked while the last run was under way can have had to wait.
  const [from, to] = [last?.marker.taken?.at ?? Infinity, Math.min(last?.at ?? 0, approval)];
  const displaced = others.filter(
    (post) => shownAt(post) > from && shownAt(post) <= to && isRequest(post) && !taken.has(keyOf(post)),
  );
  const reviews = new Set([...displaced, ...(own ? [own] : [])].flatMap((post) => reviewOf(post) ?? []));
  const along = others.filter((post) => displaced.includes(post) || reviews.has(reviewOf(post) ?? NaN));
  const all = inOrder([...along, ...(own ? [own] : [])]);
  return {
    // A review's body introduces its comments, though they were written first.
    request: all.toSorted((a, b) => Number(a.place !== undefined) - Number(b.place !== undefined)),
    taken: {
      at: Number.isFinite(approval) ? approval : Date.now(),
      also: along.filter(isRequest).slice(0, MAX_TAKEN).map(keyOf),
    },
  };
}

export function keyOf({ kind, id }: Post): string {
  return `${kind} ${id}`;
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
