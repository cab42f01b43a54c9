import { randomBytes } from "node:crypto";
import { mkdtempSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { saveState } from "@actions/core";
import { discardRepository } from "../git/repository.ts";
import { assign } from "../github/assignment.ts";
import type { Intake } from "../github/types.ts";
import { withOverrides } from "../policy/overrides.ts";
import { parsePolicy } from "../policy/parse.ts";
import { earlyOutcome } from "../run/outcome.ts";
import { deliveryReserve } from "../run/reserve.ts";
import { createCondenser } from "../workspace/output/condenser.ts";
import { openForge, runnerTemp } from "./forge.ts";
import { readInputs } from "./inputs.ts";
import { keepJournal } from "./journal.ts";
import { listWork } from "./plan.ts";
import type { Step } from "./step.ts";
import { stoppedEarly, work } from "./work.ts";

/** From the event to the last word in its comment. */
export async function runMain(step: Step): Promise<void> {
  const { clock } = step;
  const inputs = readInputs();
  // Until the policy is read, the input or the default holds.
  const { timeout } = withOverrides(parsePolicy(undefined, inputs.policyFile), { ...inputs, job: undefined }).limits;
  clock.limit(timeout, deliveryReserve(timeout));

  const stateDir = realpathSync(mkdtempSync(join(runnerTemp(), "errand-")));
  saveState("folder", stateDir);
  const forge = await openForge(step, inputs.githubToken, stateDir);
  const client = forge.connect(AbortSignal.any([clock.cancelled, clock.closing]), clock.closeAt());
  const intake: Intake = { client, remote: forge.remote, inputs, parsePolicy, createCondenser };

  if (inputs.mode === "plan") await listWork(step, intake, inputs);
  else {
    const assignment = await assign(intake);
    const run = `${client.context.runId}-${randomBytes(3).toString("hex")}`;
    const kept = keepJournal(stateDir, { run, mode: inputs.deliver, origin: assignment.origin });
    const scene = { ...step, ...forge, ...kept };
    const worked =
      assignment.kind === "assigned"
        ? await work(scene, assignment, inputs)
        : { outcome: client.signal.aborted ? stoppedEarly(clock) : earlyOutcome(assignment.kind, assignment.reason) };
    const { finish } = await import("./finish.ts");
    if (!(await finish(scene, worked))) return;
  }
  discardRepository(forge.remote.repo);
  saveState("finished", "true");
}
