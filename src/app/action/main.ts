import { randomBytes } from "node:crypto";
import { saveState } from "@actions/core";
import { discardRepository } from "../../git/repository.ts";
import { intake } from "../../intake/intake.ts";
import type { IntakeOptions } from "../../intake/types.ts";
import { withOverrides } from "../../policy/overrides.ts";
import { parsePolicy } from "../../policy/parse.ts";
import { deliveryReserve } from "../../run/reserves.ts";
import type { Result } from "../../run/types.ts";
import { makeTempFolder } from "../../state-file.ts";
import { stoppedEarly } from "./clock.ts";
import { readInputs } from "./inputs.ts";
import { listWork } from "./plan.ts";
import { createPublisher } from "./publisher.ts";
import { Runner } from "./runner.ts";
import { type Job, openJob, runnerTemp, runStep } from "./step.ts";

/** The three stages: intake, run and publish. Gives false when it leaves something for the post step. */
async function handleEvent(job: Job, options: IntakeOptions): Promise<boolean> {
  const { forge, remote, inputs } = options;
  const runner = new Runner(job, remote);

  const request = await intake(options);
  const { origin, assignment, destination } = request;
  const run = `${forge.context.runId}-${randomBytes(3).toString("hex")}`;
  const publisher = createPublisher(job, { run, mode: inputs.deliver, origin, destination }, remote);

  // Checks must see the whole tree, as they do in CI.
  if (assignment) await remote.fetchMissingFiles(assignment.start.tree, forge.signal);
  let result: Result;
  if (assignment) result = await runner.run(assignment, publisher);
  else result = forge.signal.aborted ? stoppedEarly(job.clock) : request.result;
  // The checkout must not change beneath a live sandbox.
  if (inputs.deliver === "workspace") await runner.close();

  let published = await publisher.publish(result, { canProve: true });
  while (published.moved) {
    const proved = await runner.reprove(published.result, published.moved);
    published = await publisher.publish(proved ?? published.result, { canProve: proved !== undefined });
  }
  const [isClosed, isReported] = await Promise.all([runner.close(), publisher.report(published)]);
  return isClosed && isReported;
}

await runStep(async (step) => {
  const { clock } = step;
  const inputs = readInputs();
  // Until the policy is read, the input or the default holds.
  const { timeout } = withOverrides(parsePolicy(undefined, inputs.policyFile), { ...inputs, job: undefined }).limits;
  clock.limit(timeout, deliveryReserve(timeout));
  const stateDir = makeTempFolder(runnerTemp());
  saveState("folder", stateDir);

  const job = await openJob(step, inputs, stateDir);
  const remote = await job.openRemote();
  const forge = job.connect(AbortSignal.any([clock.cancelled, clock.closing]), clock.closeAt());
  if (inputs.mode === "plan") await listWork(step, { forge, remote, inputs }, inputs);
  else if (!(await handleEvent(job, { forge, remote, inputs }))) return;
  discardRepository(remote.repo);
  saveState("finished", "true");
});
