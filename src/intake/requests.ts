import type { Marker } from "../forge/marker.ts";
import { type Remark, asRemark, inOrder } from "./discussion.ts";
import { Skip } from "./dismissal.ts";
import type { EarlierRun } from "./earlier-runs.ts";
import { type Command, type ThreadRequest, isAllow, wordsAfter } from "./trigger.ts";

interface Thread {
  phrase: string;
  /** What writers said. */
  trusted: Remark[];
  runs: EarlierRun[];
  /** When the event happened, in epoch milliseconds. */
  approval: number;
  isRerun: boolean;
}

/** The marker has room for no more. */
const MOST_TAKEN = 30;

/**
 * What this run is asked to do, and the record of that for later runs. GitHub keeps one waiting run in a concurrency
 * group and cancels the one before it, so a run also takes the requests whose own runs may never start.
 */
export function gatherRequests(
  { command, number }: ThreadRequest,
  { phrase, trusted, runs, approval, isRerun }: Thread,
): { request: Remark[]; taken: NonNullable<Marker["taken"]> } {
  const own = command && remarkOf(command, number, trusted);
  const taken = new Set(runs.flatMap(({ marker }) => marker.taken?.also ?? []));
  if (own && taken.has(keyOf(own)) && !isRerun) throw new Skip("An earlier run took this request along with its own.");

  const isRequest = ({ body }: Remark): boolean => {
    const words = wordsAfter(phrase, body);
    return words !== undefined && !isAllow(words);
  };
  const others = trusted.filter((remark) => !own || keyOf(remark) !== keyOf(own));
  const last = runs.at(-1);
  // Only what was asked while the last run was under way can have had to wait.
  const [from, to] = [last?.marker.taken?.at ?? Infinity, Math.min(last?.at ?? 0, approval)];
  const displaced = others.filter(
    (remark) => shownAt(remark) > from && shownAt(remark) <= to && isRequest(remark) && !taken.has(keyOf(remark)),
  );
  const reviews = new Set([...displaced, ...(own ? [own] : [])].flatMap((remark) => reviewOf(remark) ?? []));
  const along = others.filter((remark) => displaced.includes(remark) || reviews.has(reviewOf(remark) ?? NaN));
  const all = inOrder([...along, ...(own ? [own] : [])]);
  return {
    // A review's body introduces its comments, though they were written first.
    request: all.toSorted((a, b) => Number(a.place !== undefined) - Number(b.place !== undefined)),
    taken: {
      at: Number.isFinite(approval) ? approval : Date.now(),
      also: along.filter(isRequest).slice(0, MOST_TAKEN).map(keyOf),
    },
  };
}

export function keyOf({ kind, id }: Remark): string {
  return `${kind} ${id}`;
}

/** The command as the event has it. */
function remarkOf({ kind, source }: Command, thread: number, trusted: Remark[]): Remark {
  const said = asRemark(kind, thread, source);
  // Gitea's event does not say which review it is about.
  const isSame = (other: Remark): boolean =>
    other.kind === kind && other.user?.login === said.user?.login && other.body === said.body;
  return { ...said, id: source.id ?? trusted.findLast(isSame)?.id };
}

function reviewOf({ kind, id, place }: Remark): number | undefined {
  return kind === "review" ? id : place?.review;
}

/** A review's comment is a draft until the review is submitted, which counts as an update. */
function shownAt({ place, createdAt, updatedAt }: Remark): number {
  return place ? updatedAt : createdAt;
}
