import { unlessAborted } from "../abort.ts";
import { stopFor } from "../agent/halt.ts";
import type { Clock } from "../agent/types.ts";
import { SetupError, messageOf } from "../errors.ts";
import { createWorkspaces } from "../sandbox/workspaces.ts";
import { releaseDiskSpace, reserveDiskSpace } from "./disk-reserve.ts";
import { startClock } from "./clock.ts";
import { type Ending, PROVED, conclude } from "./ending.ts";
import { EventSummary } from "./event-summary.ts";
import { passGate } from "./gate.ts";
import { masked, maskingEvents } from "./mask.ts";
import { earlyResult } from "./result.ts";
import { fix } from "./fix.ts";
import { beginTranscript, transcriptPath, transcriptWriter } from "./transcript.ts";
import type { Result, RunSetup, Session, Task } from "./types.ts";
import { askWhen } from "./when.ts";
import { type RunContext, createRunContext } from "./context.ts";
import { workspaceSettings } from "./settings.ts";

type Attempt = { outcome: Omit<Result, "checks" | "sandboxed" | "ms">; diff: string };

/** Starts to prepare at once, so that the caller's own preparations overlap with the sandbox's. */
export function openSession(setup: RunSetup): Session {
  const { repo, start, policy, redactor } = setup;
  const transcriptFile = transcriptPath(repo.stateDir);
  const openedAt = Date.now();
  beginTranscript(transcriptFile, openedAt, start);
  const record = transcriptWriter(transcriptFile, openedAt);
  const closing = new AbortController();
  const workspaces = setup.workspaces ?? createWorkspaces(repo, workspaceSettings(setup));
  let events = new EventSummary(setup.resume?.spent, setup.resume?.conversation.plan);
  let clock: Clock = { signal: closing.signal, deadline: Infinity };
  let context: RunContext | undefined;
  let reserving: Promise<void> | undefined;
  let isPrepared = false;
  let keepFiles = false;

  const emit = maskingEvents(redactor, (event) => {
    // While the model thinks, so that it delays nothing.
    if (event.type === "step") reserving ??= reserveDiskSpace(repo.stateDir);
    events.add(event);
    record(event);
    setup.onEvent(event);
  });

  const session = { workspaces, closing: closing.signal, emit, events: () => events, clock: () => clock };
  const ready = createRunContext(setup, session).then((made) => (context = made));
  // Whoever needs the workbench reports its failure.
  const settled = ready.catch(() => {});

  async function attempt(task: Task): Promise<Attempt> {
    if (!task.text.trim()) throw new SetupError('The task is empty. Say what to do in "prompt".');
    emit({ type: "phase", phase: "preparing" });
    const context = await unlessAborted(ready, clock.signal);
    let { text } = task;
    if (task.when) {
      const output = await askWhen(context, workspaces, task.when, clock.signal);
      if (output === undefined) return endedEarly("skipped", `The job's "when" found nothing to do.`);
      if (output.trim()) text += `\n\nOutput of \`${task.when}\`:\n${output}`;
    }
    if (!isPrepared) {
      const problem = await context.prover.prepare(context.workspace, setup.resume?.tree ?? start.tree, clock.signal);
      if (problem) emit({ type: "notice", text: problem });
      isPrepared = !clock.signal.aborted;
    }
    context.ledger.renewSteps();
    return resultOf(await fix(context, { ...task, text: redactor.redactHeld(text) }, clock), task);
  }

  /** Whatever went wrong, the files are gathered once more. */
  async function salvage(error: unknown, task: Task): Promise<Attempt> {
    const stop = stopFor(error, clock.signal);
    if (stop.kind === "crashed" && !events.replied) return endedEarly("error", messageOf(error));
    const nothing = { leftOut: [], unresolved: [], diff: "", notices: [] };
    const gated = await context?.gather().catch((cause: unknown) => {
      keepFiles = true;
      return { ...nothing, objection: `The changed files could not be gathered: ${messageOf(cause)}` };
    });
    return resultOf({ stop, gated: gated ?? nothing }, task);
  }

  function endedEarly(conclusion: "skipped" | "error", reason: string): Attempt {
    const { spend, notices } = events;
    return { outcome: { ...earlyResult(conclusion, reason), spend, notices: [...notices] }, diff: "" };
  }

  function resultOf(ending: Ending, task: Task): Attempt {
    if (ending.stop.kind === "answered" && context?.owesResult()) {
      emit({ type: "notice", text: 'The model never called submit_result, so "structured_output" is empty.' });
    }
    return { outcome: conclude(ending, events, policy, task.title), diff: ending.gated.diff };
  }

  return {
    async perform(task, timing = {}) {
      const startedAt = timing.startedAt ?? Date.now();
      const signal = AbortSignal.any(timing.signal ? [timing.signal, closing.signal] : [closing.signal]);
      const started = startClock(policy.limits.timeout, { startedAt, signal });
      clock = started;
      keepFiles = false;
      const result = await attempt(task).catch((error: unknown) => salvage(error, task));
      started.stop();
      const { sandboxed } = workspaces;
      const outcome = {
        ...result.outcome,
        checks: context?.checks ?? [],
        sandboxed,
        transcriptFile,
        ms: Date.now() - startedAt,
        ungathered: keepFiles || undefined,
      };
      emit({ type: "outcome", outcome, diff: result.diff });
      events = new EventSummary(events.spend, events.plan);
      return masked(outcome, redactor);
    },

    async reprove(earlier, moved, signal) {
      const { prover } = await ready;
      const { change, diff, objection } = await passGate({ ...setup, start: moved.start }, moved.tree);
      const outcome: Result = { ...earlier, proof: undefined };
      outcome.change = change && { ...change, leftOut: earlier.change?.leftOut ?? [] };
      if (objection) Object.assign(outcome, { conclusion: "error", reason: objection });
      else if (!change) outcome.conclusion = earlier.conclusion === "partial" ? "partial" : "no_change";
      else if (earlier.conclusion !== "partial") {
        const { commit, base } = moved.start;
        outcome.proof = await prover.prove({ commit, base, tree: change.tree, signal, deadline: clock.deadline });
        outcome.conclusion = PROVED[outcome.proof.verdict];
      }
      emit({ type: "outcome", outcome, diff });
      return masked(outcome, redactor);
    },

    diff: async () => (await (await ready).gather()).diff,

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
