import { unlessAborted } from "../abort.ts";
import { stopFor } from "../agent/halt.ts";
import type { Clock } from "../agent/types.ts";
import { messageOf, SetupError } from "../errors.ts";
import { createWorkspaces } from "../sandbox/workspaces.ts";
import { createRunContext, type RunContext } from "./context.ts";
import { type Ending, resultOf } from "./ending.ts";
import { EventSummary } from "./event-summary.ts";
import { beforeOf } from "./fix.ts";
import { NOTHING_GATED, passGate } from "./gate.ts";
import { masked, maskingEvents } from "./mask.ts";
import { placeTests } from "./model-test.ts";
import { releaseDiskSpace, reserveDiskSpace, startClock } from "./reserves.ts";
import { conclude, earlyResult } from "./result.ts";
import { limitedForStranger, workspaceSettings } from "./settings.ts";
import { beginTranscript, transcriptPath, transcriptWriter } from "./transcript.ts";
import type { Result, RunSetup, Session, Task } from "./types.ts";

/** A result, with the text of its patch for the transcript. */
type Finished = { result: Result; diff: string };

/** Starts to prepare at once, so that the caller's own preparations overlap with the sandbox's. */
export function openSession(given: RunSetup): Session {
  const setup = given.fromStranger ? limitedForStranger(given) : given;
  const { repo, start, policy, redactor } = setup;
  const transcriptFile = transcriptPath(repo.stateDir);
  const openedAt = Date.now();
  beginTranscript(transcriptFile, openedAt, start);
  const record = transcriptWriter(transcriptFile, openedAt);
  const closing = new AbortController();
  const workspaces = createWorkspaces(repo, workspaceSettings(setup));
  let events = new EventSummary(setup.resume?.spent, setup.resume?.conversation.plan);
  let clock: Clock = { signal: closing.signal, deadline: Infinity };
  let context: RunContext | undefined;
  let reserving: Promise<void> | undefined;
  let keepFiles = false;

  const emit = maskingEvents(redactor, (event) => {
    // Done while the model thinks, so that it delays nothing.
    if (event.type === "step") reserving ??= reserveDiskSpace(repo.stateDir);
    events.add(event);
    record(event);
    setup.onEvent(event);
  });
  const state = { workspaces, closing: closing.signal, emit, events: () => events, clock: () => clock };
  const ready = createRunContext(setup, state).then((created) => (context = created));
  // Whoever awaits `ready` reports its failure.
  const settled = ready.catch(() => {});

  async function run(task: Task): Promise<Finished> {
    if (!task.text.trim()) throw new SetupError('The task is empty. Say what to do in "prompt".');
    emit({ type: "phase", phase: "preparing" });
    const context = await unlessAborted(ready, clock.signal);
    let { text } = task;
    if (task.when) {
      const output = await askWhen(context, task.when, clock.signal);
      if (output === undefined) return endEarly("skipped", `The job's "when" found nothing to do.`);
      if (output.trim()) text += `\n\nOutput of \`${task.when}\`:\n${output}`;
    }
    await placeTests(context, task.tests ?? []);
    context.ledger.renewSteps();
    return end(await context.job.run(context, { ...task, text: redactor.redactHeld(text) }, clock), task);
  }

  /** Whatever went wrong, the files are gathered once more. */
  async function endAfter(error: unknown, task: Task): Promise<Finished> {
    const stop = stopFor(error, clock.signal);
    if (stop.kind === "crashed" && !events.replied) return endEarly("error", messageOf(error));
    const gated = await context?.gather().catch((cause: unknown) => {
      keepFiles = true;
      return { ...NOTHING_GATED, objection: `The changed files could not be gathered: ${messageOf(cause)}` };
    });
    return end({ stop, gated: gated ?? NOTHING_GATED }, task);
  }

  function endEarly(cause: "skipped" | "error", reason: string): Finished {
    return { result: { ...earlyResult(cause, reason), spend: events.spend, notices: [...events.notices] }, diff: "" };
  }

  function end(ending: Ending, task: Task): Finished {
    if (ending.stop.kind === "answered" && context?.owesResult()) {
      emit({ type: "notice", text: 'The model never called submit_result, so "structured_output" is empty.' });
    }
    return { result: resultOf(ending, events, policy, task), diff: ending.gated.diff };
  }

  function announce({ result, diff }: Finished): Result {
    emit({ type: "outcome", outcome: result, diff });
    return masked(result, redactor);
  }

  return {
    async perform(task, timing = {}) {
      const startedAt = timing.startedAt ?? Date.now();
      const signal = AbortSignal.any(timing.signal ? [timing.signal, closing.signal] : [closing.signal]);
      const started = startClock(policy.limits.timeout, { startedAt, signal });
      clock = started;
      keepFiles = false;
      const { result, diff } = await run(task).catch((error: unknown) => endAfter(error, task));
      started.stop();
      events = new EventSummary(events.spend, events.plan);
      const whole = {
        ...result,
        checks: context?.checks ?? [],
        notices: [...(setup.notices ?? []), ...result.notices],
        sandboxed: workspaces.sandboxed,
        transcriptFile,
        ms: Date.now() - startedAt,
        ungathered: keepFiles || undefined,
      };
      return announce({ result: whole, diff });
    },

    async reprove(earlier, moved, signal) {
      const { prover } = await ready;
      const gated = await passGate({ ...setup, start: moved.start }, moved.tree);
      const change = gated.change && { ...gated.change, leftOut: earlier.change?.leftOut ?? [] };
      const causes = { ...earlier.causes, error: gated.objection };
      const [{ commit }, base] = [moved.start, beforeOf(moved.start)];
      const { claim = {} } = earlier;
      const proof =
        change && !causes.error && !causes.partial
          ? await prover.prove({ commit, base, tree: change.tree, claim, signal, deadline: clock.deadline })
          : undefined;
      return announce({ result: conclude({ ...earlier, causes, change, proof }), diff: gated.diff });
    },

    async close() {
      closing.abort();
      await reserving;
      releaseDiskSpace(repo.stateDir);
      await settled;
      await context?.toolbox.close();
      await workspaces.close({ keep: keepFiles });
    },
  };
}

/** Runs a job's `when`, apart from the model's files. Gives its output when there is work, else undefined. */
async function askWhen(
  { setup, workspaces }: RunContext,
  command: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { start, policy } = setup;
  const workspace = await unlessAborted(
    workspaces.open({ commit: start.commit, tree: start.tree, purpose: "scratch" }),
    signal,
  );
  try {
    const { ending, exitCode, output } = await workspace.run(command, {
      timeoutMs: policy.limits.check_timeout,
      signal,
    });
    signal.throwIfAborted();
    // A command that could not run says nothing about whether there is work, so it is an error and not a skip.
    if (ending !== "exited" || exitCode === 126 || exitCode === 127) {
      const what = ending === "timeout" ? 'ran past "limits.check_timeout"' : "could not run";
      throw new SetupError(`The job's "when" (${command}) ${what}. Fix it in ${policy.file}.\n${output.text}`.trim());
    }
    return exitCode === 0 ? output.text : undefined;
  } finally {
    await workspace.close();
  }
}
