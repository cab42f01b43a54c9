import { setTimeout as sleep } from "node:timers/promises";
import { SetupError, messageOf } from "../../errors.ts";
import { snapshotWorkingTree } from "../../git/working-tree.ts";
import { type LiveComment, createLiveComment } from "../../publish/live-comment.ts";
import { react } from "../../publish/trigger.ts";
import type { Assignment, GitHubClient } from "../../forge/types.ts";
import { connectModels } from "../../models/connect.ts";
import { withOverrides } from "../../policy/overrides.ts";
import { earlyResult } from "../../run/result.ts";
import { deliveryReserve } from "../../run/clock.ts";
import { parseOutputSchema } from "../../run/settings.ts";
import { openSession } from "../../run/session.ts";
import type { RunEvent, Session } from "../../run/types.ts";
import type { Workspaces } from "../../sandbox/types.ts";
import { stoppedEarly } from "./clock.ts";
import { requestIdToken } from "./id-token.ts";
import type { Inputs } from "./inputs.ts";
import { narrate } from "./narration.ts";
import type { Scene, Worked } from "./types.ts";
import { workingDirectoryOf } from "./warm-up.ts";

/** The work waits this long to learn whether the token may comment. A slow forge does not hold it up for longer. */
const COMMENT_PATIENCE_MS = 5000;

/** Does the assignment, showing its progress in the log and the comment. Never rejects. */
export async function work(
  scene: Scene,
  assignment: Assignment,
  inputs: Inputs,
  workspaces?: Workspaces,
): Promise<Worked> {
  const { clock, log, redactor } = scene;
  const { kind: _kind, origin: _origin, policy: written, task, trusted, start, notices, ...rest } = assignment;
  scene.record({ destination: { ...rest, settings: written.pull_request, phrase: written.trigger.phrase } });
  let session: Session | undefined;
  let live: LiveComment | undefined;
  let originalTree: string | undefined;
  try {
    const policy = withOverrides(written, inputs);
    clock.limit(policy.limits.timeout, deliveryReserve(policy.limits.timeout));
    const { repo } = scene.remote;
    const workingDirectory = workingDirectoryOf(repo, inputs);
    const outputSchema = parseOutputSchema(inputs.outputSchema);
    const onSecret = (secret: string): void => redactor.add(secret);
    const models = await connectModels({
      ...inputs,
      settings: policy.models,
      env: process.env,
      onSecret,
      idToken: requestIdToken,
    });

    const connect = (signal: AbortSignal): GitHubClient => scene.connect(signal, clock.closeAt());
    live = createLiveComment(scene, connect);
    const onEvent = (event: RunEvent): void => {
      narrate(log, event);
      live?.add(event);
    };
    const { sandbox } = inputs;
    const { allowed } = assignment;
    if (sandbox === "off" && inputs.deliver !== "pr") originalTree = (await snapshotWorkingTree(repo)).tree;
    session = openSession({
      repo,
      start,
      trusted,
      policy,
      models,
      workingDirectory,
      sandbox,
      outputSchema,
      redactor,
      allowed,
      onEvent,
      workspaces,
    });
    void react({ ...scene, client: connect(clock.closing) });
    await Promise.race([announce(scene, live), sleep(COMMENT_PATIENCE_MS, undefined, { signal: clock.cancelled })]);
    const outcome = await session.perform(task, { startedAt: clock.startedAt, signal: clock.cancelled });
    return { outcome: { ...outcome, notices: [...notices, ...outcome.notices] }, session, live, originalTree };
  } catch (error) {
    const outcome = clock.cancelled.aborted ? stoppedEarly(clock) : earlyResult("error", messageOf(error));
    return { outcome, session, live, originalTree };
  }
}

/** A token that may not comment stops a run that is to push. A job that only wants the patch may well have one. */
async function announce({ log, journal, record }: Scene, live: LiveComment): Promise<void> {
  try {
    await live.open();
  } catch (error) {
    const isRefused = error instanceof SetupError;
    if (isRefused) record({ origin: { ...journal.origin, thread: undefined } });
    if (isRefused && journal.mode === "pr") throw error;
    if (isRefused) log.warning(error.message);
    else log.line(`The comment could not be posted yet: ${messageOf(error)}`);
  }
}
