import { join } from "node:path";
import type { Repository } from "../git/types.ts";
import { createWorkspaces } from "../sandbox/workspaces.ts";
import { MASK, type Redactor } from "../secrets/redactor.ts";
import { loadState, saveState } from "../state-file.ts";
import { resultOf } from "./ending.ts";
import { EventSummary } from "./event-summary.ts";
import { gatherFrom, NOTHING_GATED } from "./gate.ts";
import { changesFiles } from "./jobs.ts";
import { dismissCommitted } from "./leaks.ts";
import { masked } from "./mask.ts";
import { releaseDiskSpace } from "./reserves.ts";
import { workspaceSettings } from "./settings.ts";
import { readTranscript, transcriptPath, transcriptWriter, tryAppend } from "./transcript.ts";
import type { Result, RunSetup } from "./types.ts";

const CHECKPOINT = "checkpoint.json";

/** What never changes during a run. With the transcript and the workspace's files, it is enough to deliver. */
type Checkpoint = Pick<RunSetup, "job" | "start" | "policy" | "sandbox" | "workingDirectory"> & { checks: string[] };

export function saveCheckpoint(setup: RunSetup, checks: string[]): void {
  const { repo, job, start, policy, sandbox, workingDirectory } = setup;
  const checkpoint: Checkpoint = { job, start, policy, sandbox, workingDirectory, checks };
  saveState(join(repo.stateDir, CHECKPOINT), checkpoint);
}

/** What a run that was killed had reached: its result, or else its files as they were. Undefined if work never began. */
export async function recover(repo: Repository, redactor: Redactor, signal: AbortSignal): Promise<Result | undefined> {
  releaseDiskSpace(repo.stateDir);
  const checkpoint = loadState<Checkpoint>(join(repo.stateDir, CHECKPOINT));
  if (!checkpoint) return undefined;
  const { start, policy, checks } = checkpoint;
  const transcriptFile = transcriptPath(repo.stateDir);
  const { header, entries } = await readTranscript(transcriptFile);
  const workspaces = createWorkspaces(repo, workspaceSettings(checkpoint));
  // The post step has a new redactor, which must learn what the run's knew.
  await dismissCommitted(repo, repo.head, redactor);
  redactor.hasShownMask ||= entries.some((entry) => entry.type === "tool_result" && entry.text.includes(MASK));

  const finished = entries.findLast((entry) => entry.type === "outcome")?.outcome;
  if (finished && !finished.ungathered) {
    await workspaces.close();
    return finished;
  }

  let keep = true;
  try {
    const work = { commit: start.commit, tree: start.tree, purpose: "work" } as const;
    const gated = changesFiles(checkpoint.job)
      ? await gatherFrom(await workspaces.open(work), { repo, policy, redactor, start }, signal)
      : NOTHING_GATED;
    const events = new EventSummary();
    for (const entry of entries) events.add(entry);
    const stop = finished?.stop ?? { kind: "crashed", message: "the step was killed." };
    const found: Result = {
      ...resultOf({ stop, gated }, events, policy),
      checks,
      sandboxed: workspaces.sandboxed,
      transcriptFile,
      ms: entries.at(-1)?.at ?? 0,
    };
    const result = masked(found, redactor);
    // The kill may have torn the last line.
    tryAppend(transcriptFile, "\n");
    const record = transcriptWriter(transcriptFile, Date.parse(header.startedAt));
    record({ type: "outcome", outcome: result, diff: gated.diff });
    keep = false;
    return result;
  } finally {
    await workspaces.close({ keep });
  }
}
