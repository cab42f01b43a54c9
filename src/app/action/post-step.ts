import { readdirSync, readlinkSync } from "node:fs";
import { messageOf } from "../../errors.ts";
import type { Remote } from "../../git/remote.ts";
import { discardRepository } from "../../git/repository.ts";
import type { Repository } from "../../git/types.ts";
import { type PublishState, loadPublishState } from "../../publish/state.ts";
import { recover } from "../../run/recover.ts";
import { earlyResult, withCause } from "../../run/result.ts";
import type { Result } from "../../run/types.ts";
import { removeFolder } from "../../sandbox/removal.ts";
import { readInputs } from "./inputs.ts";
import { createPublisher } from "./publisher.ts";
import { type Job, openJob, runStep } from "./step.ts";

/** A cancelled job gets five minutes for all of its remaining steps. */
const TIMEOUT_MS = 240_000;

/** Publishes again, to finish what the main step did not. It never fails the job: the main step's result stands. */
export async function runPost(stateDir: string): Promise<void> {
  const state = loadPublishState(stateDir);
  // The main step ended before it had posted anything or begun to work.
  if (!state) return removeFolder(stateDir, true);
  process.on("exit", () => (process.exitCode = 0));
  await runStep(async (step) => {
    step.clock.limit(TIMEOUT_MS, TIMEOUT_MS);
    if (!state.done) step.log.line("The main step did not finish its delivery, so this one does.");
    const job = await openJob(step, readInputs(), stateDir);
    const remote = await job.openRemote().catch(() => undefined);
    const result = remote ? await recoverResult(job, state, remote) : resultWithoutCheckout(state);
    if (!state.done) {
      // The job's later steps have run, so it is too late to change the checkout.
      const mode = state.mode === "workspace" && !state.applied ? "none" : state.mode;
      const publisher = createPublisher(job, { ...state, mode, isLastTry: true }, remote);
      await publisher.report(await publisher.publish(result));
    }
    if (remote && result.transcriptFile) discardRepository(remote.repo);
    else await removeFolder(stateDir, true);
  });
}

async function recoverResult({ redactor, clock }: Job, { result }: PublishState, { repo }: Remote): Promise<Result> {
  endLeftoverGits(repo);
  // Called even when the result is known, because it also removes the workspaces.
  const recovered = await recover(repo, redactor, clock.closing).catch((error: unknown) =>
    earlyResult("error", `The step was killed, and its work could not be recovered: ${messageOf(error)}`),
  );
  if (result && !result.ungathered) return result;
  return recovered ?? earlyResult("partial", "The step was killed before the work began.");
}

/** Nothing can be gathered or pushed any more, but a saved patch can go out, and the comment must not say "working". */
function resultWithoutCheckout({ result, pushed }: PublishState): Result {
  const reason = "The step did not finish its delivery, and a later step of the job removed the checkout.";
  if (!result) return earlyResult("error", reason);
  return pushed ? result : withCause(result, "error", reason);
}

/**
 * Ends the git processes that a killed main step left running, since a stalled push could still land after its failure
 * was reported. They are found by their working directory: nothing else runs in errand's repository.
 */
function endLeftoverGits({ gitDir }: Repository): void {
  if (process.platform !== "linux") return;
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    try {
      // SIGTERM, so that git removes its lock files.
      if (readlinkSync(`/proc/${pid}/cwd`) === gitDir) process.kill(Number(pid), "SIGTERM");
    } catch {
      // It has ended, or is another user's.
    }
  }
}
