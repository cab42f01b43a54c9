import { randomBytes } from "node:crypto";
import { mkdtempSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { saveState } from "@actions/core";
import { discardRepository } from "../../git/repository.ts";
import { assign } from "../../intake/assignment.ts";
import type { Intake } from "../../forge/types.ts";
import { withOverrides } from "../../policy/overrides.ts";
import { parsePolicy } from "../../policy/parse.ts";
import { judgeWrite } from "../../policy/paths.ts";
import { earlyResult } from "../../run/result.ts";
import { deliveryReserve } from "../../run/clock.ts";
import { createCondenser } from "../../sandbox/output/condenser.ts";
import type { Workspaces } from "../../sandbox/types.ts";
import { stoppedEarly } from "./clock.ts";
import { type Forge, reachForge, runnerTemp } from "./forge.ts";
import { type Inputs, readInputs } from "./inputs.ts";
import { keepJournal } from "./journal.ts";

import type { Step } from "./step.ts";
import type { Worked } from "./types.ts";
import { warmUp } from "./warm-up.ts";

/** From the event to the last word in its comment. */
export async function runMain(step: Step): Promise<void> {
  const { clock } = step;
  const inputs = readInputs();
  // Until the policy is read, the input or the default holds.
  const { timeout } = withOverrides(parsePolicy(undefined, inputs.policyFile), { ...inputs, job: undefined }).limits;
  clock.limit(timeout, deliveryReserve(timeout));

  const stateDir = realpathSync(mkdtempSync(join(runnerTemp(), "errand-")));
  saveState("folder", stateDir);
  const { connect, openRemote } = reachForge(step, inputs.githubToken);
  const forge = { connect, remote: await openRemote(stateDir) };
  const client = forge.connect(AbortSignal.any([clock.cancelled, clock.closing]), clock.closeAt());
  const intake: Intake = { client, remote: forge.remote, inputs, parsePolicy, createCondenser, judgeWrite };

  if (inputs.mode === "plan") await (await import("./plan.ts")).listWork(step, intake, inputs);
  else if (!(await runTask(step, forge, intake, inputs))) return;
  discardRepository(forge.remote.repo);
  saveState("finished", "true");
}

/** Gives false when it leaves something for the post step. */
async function runTask(step: Step, forge: Forge, intake: Intake, inputs: Inputs): Promise<boolean> {
  const { repo } = forge.remote;
  const { client } = intake;
  let workspaces: Workspaces | undefined;
  const assignment = await assign({
    ...intake,
    onRequest(policy) {
      workspaces = warmUp(repo, policy, inputs);
      // Loaded while the forge answers, and not at all for an event that is not errand's.
      void Promise.resolve(workspaces?.launched).then(() => import("./work.ts"));
    },
  });
  const run = `${client.context.runId}-${randomBytes(3).toString("hex")}`;
  const journal = keepJournal(repo.stateDir, { run, mode: inputs.deliver, origin: assignment.origin });
  const scene = { ...step, ...forge, ...journal };
  const worked: Worked =
    assignment.kind === "assigned"
      ? await (await import("./work.ts")).work(scene, assignment, inputs, workspaces)
      : {
          outcome: client.signal.aborted ? stoppedEarly(step.clock) : earlyResult(assignment.kind, assignment.reason),
        };
  const [{ finish }] = await Promise.all([import("./finish.ts"), !worked.session && workspaces?.close()]);
  return finish(scene, worked);
}
