import { messageOf } from "../errors.ts";
import { discardRepository } from "../git/repository.ts";
import { earlyOutcome } from "../run/outcome.ts";
import { recover } from "../run/recover.ts";
import type { Outcome } from "../run/types.ts";
import { removeFolder } from "../workspace/removal.ts";
import { finish } from "./finish.ts";
import { openForge } from "./forge.ts";
import { readInputs } from "./inputs.ts";
import { keepJournal, loadJournal } from "./journal.ts";
import { endLeftoverGits } from "./leftovers.ts";
import { runStep } from "./step.ts";
import type { Scene } from "./types.ts";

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
    step.log.line("The main step did not finish its delivery, so this one does.");
    const forge = await openForge(step, readInputs().githubToken, stateDir);
    endLeftoverGits(forge.remote.repo);
    // The job's later steps have run, so it is too late to change the checkout.
    const mode = journal.mode === "workspace" && !journal.applied ? "none" : journal.mode;
    const scene = { ...step, ...forge, ...keepJournal(stateDir, { ...journal, mode }) };
    const outcome = await outcomeLeft(scene);
    await finish(scene, { outcome });
    if (outcome.transcriptFile) discardRepository(forge.remote.repo);
    else await removeFolder(stateDir, true);
  });
}

async function outcomeLeft({ remote, redactor, clock, journal }: Scene): Promise<Outcome> {
  // Called even when the outcome is known, because it also removes the workspaces.
  const recovered = await recover(remote.repo, redactor, clock.closing).catch((error: unknown) =>
    earlyOutcome("error", `The step was killed, and its work could not be recovered: ${messageOf(error)}`),
  );
  if (journal.outcome && !journal.outcome.ungathered) return journal.outcome;
  return recovered ?? { ...earlyOutcome("error", "The step was killed before the work began."), conclusion: "partial" };
}
