import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { stopFor } from "../agent/halt.ts";
import { HABITS } from "../agent/prompt.ts";
import type { Clock, Stop } from "../agent/types.ts";
import { inCode } from "../checks/job.ts";
import { describeOtherVersions } from "../checks/setup/tools.ts";
import { diffEntries, patchBetween } from "../git/trees.ts";
import { describeOldFailures, feedbackOn } from "../proof/feedback.ts";
import type { Finding, Proof, Rule } from "../proof/types.ts";
import { RULES } from "../proof/verdict.ts";
import { firstFew } from "../text.ts";
import { finish } from "../tools/finish.ts";
import type { RunContext } from "./context.ts";
import { claimOf, type Ending } from "./ending.ts";
import type { Gated } from "./gate.ts";
import type { JobDefinition } from "./jobs.ts";
import type { Start, Task } from "./types.ts";

const AGAIN = "Then call finish again.";
/** The tests start on the code before only after this, so that they do not hold up the model's first request. */
const FIRST_REQUEST_MS = 50;
/** How often a proof sends the model back to work, which decides whether its cache is worth keeping warm. */
const ODDS_OF_REPAIR = 0.3;

const PROMPT = `You are errand, a coding agent. Nobody can answer while you work, so decide for yourself, and ask only if you cannot go on.
Read the code before you change it, and fix the cause with a small change in the project's style. Cover a fix or a feature with a test that fails without it. Never weaken or skip a test to make it pass. ${HABITS}
errand commits your final files for you: do not commit or push, and delete scratch files.
Only tool calls change files: code in a reply does nothing. End by calling finish. Giving up honestly is always open to you.`;

export const fixJob: JobDefinition = {
  prompt: (checks) =>
    checks.length > 0
      ? `${PROMPT}\nWhen you finish, errand runs these and compares each test with the old code: ${checks.join("; ")}`
      : PROMPT,
  finish,
  run: fix,
};

/** The job that changes code: work, gate and prove, and while that fails, repair or hand over to the next model. */
async function fix(context: RunContext, task: Task, clock: Clock): Promise<Ending> {
  const { conversation, prover, setup, emit } = context;
  const { start, policy } = setup;
  const tell = (text: string): Promise<Stop> =>
    conversation.send(`${setup.redactor.redactHeld(text)}\n${AGAIN}`, clock, { from: "errand" });

  emit({ type: "phase", phase: "working" });
  void sleep(FIRST_REQUEST_MS, undefined, { ref: false }).then(async () => {
    const failures = describeOldFailures(await prover.baseline(beforeOf(start), clock), task.claim?.mustPass);
    if (failures) context.tellLater(failures);
  });
  let stop = await conversation.send(task.text, clock, { images: task.images });
  if (stop.kind === "answered" && context.owesResult()) stop = await tell("Call submit_result with the result.");
  stop = await askAboutThreads(context, task, stop, tell);

  const repairs = new Repairs(policy.limits.repairs);
  const told = new Set<string>();
  const reformatted = new Set<string>();
  let proof: Proof | undefined;
  for (;;) {
    const gated = await context.gather();
    const tree = gated.change?.tree ?? start.tree;
    if (proof?.tree !== tree) proof = undefined;
    const { outcome } = context.events().finish;
    const isUntouched = !gated.change && gated.leftOut.length === 0 && !gated.hasLostEdits;
    if (task.isUnproved && isUntouched && outcome === "done" && stop.kind === "answered")
      gated.change = { start, tree, files: [], leftOut: [], patchFile: "" };
    if (stop.kind !== "answered" || outcome === "question" || outcome === "gave_up") return { stop, gated, proof };

    const undeliverable = whatCannotArrive(gated);
    if (undeliverable && !told.has(undeliverable) && told.size < policy.limits.repairs) {
      told.add(undeliverable);
      stop = await tell(undeliverable);
      continue;
    }
    if (gated.objection) return { stop, gated, proof };

    let feedback = `Conflict markers are left in ${gated.unresolved.join(", ")}. Resolve them.`;
    if (gated.unresolved.length === 0) {
      if (!gated.change) return { stop, gated };
      emit({ type: "phase", phase: "checking" });
      for (const text of context.runner.plan.notices) emit({ type: "notice", text });
      const claim = claimOf(task, context.events());
      const request = { commit: start.commit, base: beforeOf(start), tree, claim, ...clock };
      proof = await conversation.memory.keepCached(
        prover.prove(request),
        clock,
        policy.limits.repairs > 0 ? ODDS_OF_REPAIR : 0,
      );
      if (clock.signal.aborted && proof.verdict !== "verified")
        return { stop: stopFor(undefined, clock.signal), gated, proof };

      if (proof.findings.some(({ rule }) => rule === "old_failure" || rule === "fails_on_both")) {
        const { versionsAtHand } = await import("../checks/workflows/matrix.ts");
        for (const text of describeOtherVersions(context.runner.plan.jobs, await versionsAtHand(), process.env))
          emit({ type: "notice", text });
      }

      if (proof.verdict !== "failed") {
        const questions = repairs.takeQuestions(proof);
        if (questions.length === 0) return { stop, gated, proof };
        emit({ type: "phase", phase: "repairing" });
        const later = await tell(feedbackOn(questions, proof));
        // If the model cannot answer, the proof of its finished work still stands.
        const isUnasked = (later.kind === "outage" || later.kind === "limit") && !clock.signal.aborted;
        const hasPassed = questions.every(({ rule }) => rule !== "fails_on_both");
        if (isUnasked && hasPassed && (await context.gather()).change?.tree === tree) {
          emit({ type: "notice", text: "The model was stopped before it could answer what the proof found." });
          return { stop, gated, proof };
        }
        stop = later;
        continue;
      }

      const fixed = reformatted.has(tree) ? tree : await prover.reformat(request, proof);
      reformatted.add(tree).add(fixed);
      if (fixed !== tree && (await applyToWorkspace(context, tree, fixed, clock))) {
        const paths = (await diffEntries(context.setup.repo, tree, fixed)).map(({ path }) => path);
        const text = `errand ran the project's formatter or generator, which rewrote ${firstFew(paths, 5, inCode).join(", ")}.`;
        emit({ type: "notice", text });
        context.tellLater(text);
        continue;
      }
      const failures = proof.findings.filter(({ rule }) => RULES[rule].rounds === "repairs");
      feedback = feedbackOn(failures, proof);
    }

    if (!repairs.allows(tree)) {
      const { memory } = conversation;
      if (!(await memory.handOver())) return { stop, gated, proof };
      emit({ type: "notice", text: `${memory.model.id} took over, because the change still failed its checks.` });
      repairs.handOver(tree);
    }
    emit({ type: "phase", phase: "repairing" });
    stop = await tell(feedback);
  }
}

/** Asks once about the review threads that have no answer. This comes before the proof, since an answer may be an edit. */
async function askAboutThreads(
  context: RunContext,
  { threads = [] }: Task,
  stop: Stop,
  tell: (text: string) => Promise<Stop>,
): Promise<Stop> {
  const { outcome, threads: answers = [] } = context.events().finish;
  const open = threads.filter((thread) => !answers.some(({ id, reply }) => id === thread && reply.trim()));
  const hasEnded = stop.kind !== "answered" || outcome === "question" || outcome === "gave_up";
  if (hasEnded || open.length === 0 || context.setup.policy.limits.repairs === 0) return stop;
  const before = await context.gather();
  const later = await tell(
    `You gave no answer to ${open.map((id) => `thread ${id}`).join(", ")}. Make any change that is missing, and say under \`threads\` what you did or why not.`,
  );
  // If the model cannot answer, its finished work still stands.
  const isUnasked = later.kind === "outage" || (later.kind === "limit" && later.limit !== "timeout");
  return isUnasked && (await context.gather()).change?.tree === before.change?.tree ? stop : later;
}

/** The commit that a change is compared with. */
export function beforeOf({ before, base }: Start): string {
  return before ?? base;
}

/** Puts what a formatter or generator wrote among the model's files, so that it passes the gate like any other edit. */
async function applyToWorkspace(
  { workspace, setup }: RunContext,
  from: string,
  to: string,
  { signal }: Clock,
): Promise<boolean> {
  const patch = `/tmp/errand-${randomUUID()}.patch`;
  await workspace.write(patch, await patchBetween(setup.repo, from, to));
  const command = `trap 'rm -f ${patch}' EXIT; git apply --whitespace=nowarn ${patch}`;
  const { exitCode } = await workspace.run(command, { cwd: ".", signal, timeoutMs: setup.policy.limits.check_timeout });
  return exitCode === 0;
}

/** What the model must hear while it can still act: the gate refuses its change, or some of its edits are left out. */
function whatCannotArrive({ objection, hasLostEdits, notices }: Gated): string | undefined {
  if (objection) return `errand cannot deliver your files as they are. ${objection}\nFix that if you can.`;
  if (!hasLostEdits) return undefined;
  return `Some of your edits will not be delivered.\n${notices.join("\n")}\nIf the task needs them, make them another way.`;
}

/** Decides what is worth sending back to the model that made a change. */
class Repairs {
  readonly #limit: number;
  readonly #trees = new Set<string>();
  readonly #asked = new Set<Rule>();
  #left: number;

  constructor(limit: number) {
    this.#limit = limit;
    this.#left = limit;
  }

  /** Whether a failing tree may go back. None goes back twice. */
  allows(tree: string): boolean {
    if (this.#left <= 0 || this.#trees.has(tree)) return false;
    this.#left--;
    this.#trees.add(tree);
    return true;
  }

  /** The next model starts afresh from this failing tree, which it is told about as it takes over. */
  handOver(tree: string): void {
    this.#left = this.#limit;
    this.#trees.clear();
    this.#trees.add(tree);
  }

  /** The findings that go back only once, and have not yet. */
  takeQuestions({ findings }: Proof): Finding[] {
    const open = findings.filter(({ rule }) => RULES[rule].rounds === "once");
    if (this.#limit === 0 || open.every(({ rule }) => this.#asked.has(rule))) return [];
    for (const { rule } of open) this.#asked.add(rule);
    return open;
  }
}
