import { ACTIONS_BOT } from "../forge/client.ts";
import { type Marker, readMarker } from "../forge/marker.ts";
import type { GitHubClient } from "../forge/types.ts";
import type { Remark } from "./discussion.ts";

export interface EarlierRun {
  marker: Marker;
  /** When it last wrote, in epoch milliseconds. */
  at: number;
}

/** What errand's own comments and pull requests record, oldest first. A marker that anyone else wrote is ignored. */
export async function earlierRuns(client: GitHubClient, remarks: Remark[]): Promise<EarlierRun[]> {
  const marked = remarks.flatMap((remark) => {
    const marker = readMarker(remark.body);
    return marker ? [{ remark, marker }] : [];
  });
  // The job's own token needs no look-up, and its notes stay good when the workflow moves to another token.
  const own = new Set<string | undefined>([ACTIONS_BOT[client.context.forge]]);
  if (marked.some(({ remark }) => !own.has(remark.user?.login))) own.add(await client.self());
  const runs = new Map<string, EarlierRun>();
  for (const { remark, marker } of marked) {
    if (!own.has(remark.user?.login)) continue;
    // A pull request counts as updated whenever anyone comments, so a run's comment tells its time better.
    if (remark.kind !== "issue") runs.set(marker.run, { marker, at: remark.updatedAt });
    else if (!runs.has(marker.run)) runs.set(marker.run, { marker, at: remark.createdAt });
  }
  return [...runs.values()].toSorted((a, b) => a.at - b.at);
}

/**
 * What `/errand allow`, said at these times, grants. Each covers what the last run to end before it had asked for,
 * which is what its writer saw. Grants add up, or two commands could be asked for in turn for ever.
 */
export function grantedBy(runs: EarlierRun[], times: number[]): string[] {
  const ended = runs.filter(({ marker }) => !["working", "skipped", "error"].includes(marker.conclusion));
  return [...new Set(times.flatMap((time) => ended.findLast(({ at }) => at <= time)?.marker.asked ?? []))];
}
