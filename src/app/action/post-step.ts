import { messageOf } from "../../errors.ts";
import type { Remote } from "../../git/remote.ts";
import { discardRepository } from "../../git/repository.ts";
import { earlyResult } from "../../run/result.ts";
import { recover } from "../../run/recover.ts";
import type { Result } from "../../run/types.ts";
import { removeFolder } from "../../sandbox/removal.ts";
import { finish } from "./finish.ts";
import { reachForge } from "./forge.ts";
import { readInputs } from "./inputs.ts";
import { keepJournal, loadJournal } from "./journal.ts";
import { endLeftoverGits } from "./leftovers.ts";
import { runStep } from "./step.ts";
import { tell } from "./tell.ts";
import type { Desk } from "./types.ts";

/** A cancelled job gets five minutes for all of its remaining steps. */
const TIMEOUT_MS = 240_000;

/** Finishes what the main step did not. It never fails the job: the main step's result stands. */
export async function runPost(stateDir: string): Promise<void> {
  const journal = loadJournal(stateDir);
  // The main step ended before it had said anything or begun to work.
  if (!journal) return removeFolder(stateDir, true);
  process.on("exit", () => (process.exitCode = 0));
  await runStep(async (step) => {
    step.clock.limit(TIMEOUT_MS, TIMEOUT_MS);
    if (!journal.done) step.log.line("The main step did not finish its delivery, so this one does.");
    const { connect, openRemote } = reachForge(step, readInputs().githubToken);
    // The job's later steps have run, so it is too late to change the checkout.
    const mode = journal.mode === "workspace" && !journal.applied ? "none" : journal.mode;
    const desk = { ...step, connect, ...keepJournal(stateDir, { ...journal, mode }) };
    const remote = await openRemote(stateDir).catch(() => undefined);
    if (remote) await resume(desk, remote);
    else if (!journal.done) await doWithoutCheckout(desk);
    if (remote && desk.journal.outcome?.transcriptFile) discardRepository(remote.repo);
    else await removeFolder(stateDir, true);
  });
}

async function resume(desk: Desk, remote: Remote): Promise<void> {
  const { redactor, clock, journal } = desk;
  endLeftoverGits(remote.repo);
  // Called even when the outcome is known, because it also removes the workspaces.
  const recovered = await recover(remote.repo, redactor, clock.closing).catch((error: unknown) =>
    earlyResult("error", `The step was killed, and its work could not be recovered: ${messageOf(error)}`),
  );
  if (journal.done) return;
  const unstarted = earlyResult("error", "The step was killed before the work began.");
  const outcome: Result =
    journal.outcome && !journal.outcome.ungathered
      ? journal.outcome
      : (recovered ?? { ...unstarted, conclusion: "partial" });
  await finish({ ...desk, remote }, { outcome });
}

/** Nothing can be gathered or pushed any more, but a saved patch can go out, and the comment must not say "working". */
async function doWithoutCheckout(desk: Desk): Promise<void> {
  const { mode, landing, pullRequest, outcome: reached } = desk.journal;
  const reason = "The step did not finish its delivery, and a later step of the job removed the checkout.";
  const outcome: Result =
    landing && reached ? reached : { ...(reached ?? earlyResult("error", reason)), conclusion: "error", reason };
  await tell(desk, { outcome, delivery: { mode, problems: [], ...landing, pullRequest } });
}
