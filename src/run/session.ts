import { unlessAborted } from "../abort.ts";
import { stopFor } from "../agent/halt.ts";
import type { Clock } from "../agent/types.ts";
import { SetupError, messageOf } from "../errors.ts";
import { createWorkspaces } from "../sandbox/workspaces.ts";
import { releaseDiskSpace, reserveDiskSpace } from "./disk-reserve.ts";
import { startClock } from "./clock.ts";
import { type Ending, PROVED, conclude } from "./conclude.ts";
import { Findings } from "./findings.ts";
import { passGate } from "./gate.ts";
import { masked, maskingEvents } from "./mask.ts";
import { earlyResult } from "./result.ts";
import { workOn } from "./pipeline.ts";
import { beginTranscript, transcriptPath, transcriptWriter } from "./transcript.ts";
import type { Result, RunSetup, Session, Task } from "./types.ts";
import { askWhen } from "./when.ts";
import { type Workbench, setUpWorkbench } from "./workbench.ts";
import { workspaceSettings } from "./workspace-settings.ts";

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
  let findings = new Findings(setup.resume?.spent, setup.resume?.conversation.plan);
  let clock: Clock = { signal: closing.signal, deadline: Infinity };
  let bench: Workbench | undefined;
  let reserving: Promise<void> | undefined;
  let isPrepared = false;
  let keepFiles = false;

  const emit = maskingEvents(redactor, (event) => {
    // While the model thinks, so that it delays nothing.
    if (event.type === "step") reserving ??= reserveDiskSpace(repo.stateDir);
    findings.add(event);
    record(event);
    setup.onEvent(event);
  });

  const around = { workspaces, closing: closing.signal, emit, findings: () => findings, clock: () => clock };
  const ready = setUpWorkbench(setup, around).then((made) => (bench = made));
  // Whoever needs the workbench reports its failure.
  const settled = ready.catch(() => {});

  async function attempt(task: Task): Promise<Attempt> {
    if (!task.text.trim()) throw new SetupError('The task is empty. Say what to do in "prompt".');
    emit({ type: "phase", phase: "preparing" });
    const bench = await unlessAborted(ready, clock.signal);
    let { text } = task;
    if (task.when) {
      const output = await askWhen(bench, workspaces, task.when, clock.signal);
      if (output === undefined) return endedEarly("skipped", `The job's "when" found nothing to do.`);
      if (output.trim()) text += `\n\nOutput of \`${task.when}\`:\n${output}`;
    }
    if (!isPrepared) {
      const problem = await bench.prover.prepare(bench.workspace, setup.resume?.tree ?? start.tree, clock.signal);
      if (problem) emit({ type: "notice", text: problem });
      isPrepared = !clock.signal.aborted;
    }
    bench.ledger.renewSteps();
    return resultOf(await workOn(bench, { ...task, text: redactor.redactHeld(text) }, clock), task);
  }

  /** Whatever went wrong, the files are gathered once more. */
  async function salvage(error: unknown, task: Task): Promise<Attempt> {
    const stop = stopFor(error, clock.signal);
    if (stop.kind === "crashed" && !findings.replied) return endedEarly("error", messageOf(error));
    const nothing = { leftOut: [], unresolved: [], diff: "", notices: [] };
    const gated = await bench?.gather().catch((cause: unknown) => {
      keepFiles = true;
      return { ...nothing, objection: `The changed files could not be gathered: ${messageOf(cause)}` };
    });
    return resultOf({ stop, gated: gated ?? nothing }, task);
  }

  function endedEarly(conclusion: "skipped" | "error", reason: string): Attempt {
    const { spend, notices } = findings;
    return { outcome: { ...earlyResult(conclusion, reason), spend, notices: [...notices] }, diff: "" };
  }

  function resultOf(ending: Ending, task: Task): Attempt {
    if (ending.stop.kind === "answered" && bench?.owesResult()) {
      emit({ type: "notice", text: 'The model never called submit_result, so "structured_output" is empty.' });
    }
    return { outcome: conclude(ending, findings, policy, task.title), diff: ending.gated.diff };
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
        checks: bench?.checks ?? [],
        sandboxed,
        transcriptFile,
        ms: Date.now() - startedAt,
        ungathered: keepFiles || undefined,
      };
      emit({ type: "outcome", outcome, diff: result.diff });
      findings = new Findings(findings.spend, findings.plan);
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
      await bench?.toolbox.close();
      await workspaces.close({ keep: keepFiles });
    },
  };
}
