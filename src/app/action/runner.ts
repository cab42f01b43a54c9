import { setTimeout as sleep } from "node:timers/promises";
import { getIDToken } from "@actions/core";
import { timeLimit } from "../../abort.ts";
import { messageOf, MissingKey } from "../../errors.ts";
import type { Remote } from "../../git/remote.ts";
import { openRepository } from "../../git/repository.ts";
import type { Repository } from "../../git/types.ts";
import { applyToWorkingTree, snapshotWorkingTree } from "../../git/working-tree.ts";
import { connectModels } from "../../models/model.ts";
import { withOverrides } from "../../policy/overrides.ts";
import type { Policy } from "../../policy/types.ts";
import { attempt } from "../../publish/failures.ts";
import { dismissCommitted } from "../../run/leaks.ts";
import { deliveryReserve } from "../../run/reserves.ts";
import { earlyResult } from "../../run/result.ts";
import { openSession } from "../../run/session.ts";
import { folderInside, parseOutputSchema } from "../../run/settings.ts";
import type { Assignment, MovedChange, Result, RunEvent, RunSetup, Session } from "../../run/types.ts";
import { resolveWorkingDirectory } from "./checkout.ts";
import { stoppedEarly } from "./clock.ts";
import { logEvent } from "./log.ts";
import type { Publisher } from "./publisher.ts";
import type { Job } from "./step.ts";

/** The work waits this long to learn whether the token may comment. A slow forge does not hold it up for longer. */
const COMMENT_WAIT_MS = 5000;
/** Proving again leaves this long for the push, or half of the time that is left when that is less. */
const PUSH_RESERVE_MS = 60_000;

/** Runs an assignment with the action's inputs, and shows its progress in the log and the comment. */
export class Runner {
  readonly #job: Job;
  readonly #remote: Remote;
  readonly #repo: Repository;

  #session: Session | undefined;
  /** The checkout's files as the job left them, when the model works in it and they are to be put back. */
  #originalTree: string | undefined;
  #closed: Promise<boolean> | undefined;

  constructor(job: Job, remote: Remote) {
    this.#job = job;
    this.#remote = remote;
    this.#repo = remote.repo;
  }

  /** Never rejects. */
  async run({ task, ...assignment }: Assignment, publisher: Publisher): Promise<Result> {
    const { clock, log, redactor, inputs } = this.#job;
    const repo = this.#repo;
    try {
      const settings = this.#settings(assignment.policy);
      const { limits, models: modelSettings } = settings.policy;
      clock.limit(limits.timeout, deliveryReserve(limits.timeout));
      const outputSchema = parseOutputSchema(inputs.outputSchema);
      const models = await connectModels({
        ...inputs,
        settings: modelSettings,
        scheduled: process.env.GITHUB_EVENT_NAME === "schedule",
        env: process.env,
        onSecret: (secret) => redactor.add(secret),
        idToken: getIDToken,
      });
      await dismissCommitted(repo, assignment.trusted, redactor);
      if (inputs.sandbox === "off" && inputs.deliver !== "pr")
        this.#originalTree = (await snapshotWorkingTree(repo)).tree;

      const progress = publisher.progress();
      const onEvent = (event: RunEvent): void => {
        logEvent(log, event);
        progress.add(event);
      };

      this.#session = openSession({
        ...assignment,
        ...settings,
        origin: this.#origin(assignment.defaultBranch),
        repo,
        models,
        outputSchema,
        redactor,
        onEvent,
        history: this.#remote,
      });
      await Promise.race([progress.open(), sleep(COMMENT_WAIT_MS, undefined, { signal: clock.cancelled })]);
      const result = await this.#session.perform(task, { startedAt: clock.startedAt, signal: clock.cancelled });
      if (result.ungathered) this.#originalTree = undefined;
      return result;
    } catch (error) {
      if (clock.cancelled.aborted) return stoppedEarly(clock);
      return earlyResult(assignment.isOptional && error instanceof MissingKey ? "skipped" : "error", messageOf(error));
    }
  }

  /** Proves the change on its branch's new tip. Gives undefined when there is no time for that. */
  async reprove(result: Result, moved: MovedChange): Promise<Result | undefined> {
    const { clock, log } = this.#job;
    const left = clock.closeAt() - Date.now();
    const signal = AbortSignal.any([clock.cancelled, timeLimit(Math.max(left - PUSH_RESERVE_MS, left / 2, 0))]);
    log.line("The branch has moved, so the change is applied to its new tip.");
    const proved = await this.#session?.reprove(result, moved, signal).catch(() => undefined);
    // If this proof was cut short, the first one is kept. Unfinished work had no first proof, so it takes this result.
    return signal.aborted && result.conclusion !== "partial" ? undefined : proved;
  }

  /** Ends every process, and undoes what a model with no sandbox did to the checkout. False when that failed. */
  close(): Promise<boolean> {
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<boolean> {
    const { log } = this.#job;
    const isRemoved = await attempt(log, "The workspace could not be removed", this.#session?.close());
    if (this.#originalTree) await attempt(log, "The checkout could not be put back", this.#restore(this.#originalTree));
    return isRemoved;
  }

  async #restore(tree: string): Promise<void> {
    // Opened afresh, because the model may have moved HEAD.
    const repo = await openRepository(this.#repo.root, this.#repo.stateDir);
    await applyToWorkingTree(repo, (await snapshotWorkingTree(repo)).tree, tree);
  }

  #origin(branch: string | undefined): RunSetup["origin"] {
    const { clock } = this.#job;
    const forge = this.#job.connect(clock.cancelled, Date.now());
    return {
      branch,
      repository: `${forge.context.owner}/${forge.context.repo}`,
      readRemote: forge.readFile.bind(forge),
      workflowFolder: forge.workflowFolder,
    };
  }

  #settings(policy: Policy): Pick<RunSetup, "policy" | "sandbox" | "workingDirectory"> {
    const { inputs } = this.#job;
    const folder = resolveWorkingDirectory(this.#repo.root, inputs.workingDirectory);
    return {
      policy: withOverrides(policy, inputs),
      sandbox: inputs.sandbox,
      workingDirectory: folderInside(this.#repo.root, folder, 'The input "working_directory"'),
    };
  }
}
