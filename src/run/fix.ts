import { stopFor } from "../agent/halt.ts";
import type { Clock, Stop } from "../agent/types.ts";
import { describeFailure } from "../proof/feedback.ts";
import type { Proof } from "../proof/types.ts";
import type { RunContext } from "./context.ts";
import type { Ending } from "./ending.ts";
import type { Gated } from "./gate.ts";
import { Repairs } from "./repairs.ts";
import type { Task } from "./types.ts";

const AGAIN = "Then answer again with the title and summary of the whole change.";

/** The job that changes code: work, gate and prove, and while that fails, repair or hand over to the next model. */
export async function fix(context: RunContext, task: Task, clock: Clock): Promise<Ending> {
  const { conversation, prover, setup, emit } = context;
  const { start, policy } = setup;
  const tell = (text: string): Promise<Stop> => conversation.send(`${text}\n${AGAIN}`, clock, { from: "errand" });

  emit({ type: "phase", phase: "working" });
  let stop = await conversation.send(task.text, clock, { images: task.images });
  if (stop.kind === "answered" && context.owesResult()) stop = await tell("Call submit_result with the result.");

  let repairs = new Repairs(policy.limits.repairs);
  let proof: Proof | undefined;
  const told = new Set<string>();
  for (;;) {
    const gated = await context.gather();
    const tree = gated.change?.tree ?? start.tree;
    if (proof?.change?.tree !== tree) proof = undefined;
    if (stop.kind !== "answered") return { stop, gated, proof };

    const undeliverable = whatCannotArrive(gated);
    if (undeliverable && !told.has(undeliverable) && told.size < policy.limits.repairs) {
      told.add(undeliverable);
      stop = await tell(undeliverable);
      continue;
    }
    if (gated.objection) return { stop, gated, proof };

    let feedback: string;
    if (gated.unresolved.length > 0) {
      feedback = `Conflict markers are left in ${gated.unresolved.join(", ")}. Resolve them.`;
    } else {
      if (!gated.change) return { stop, gated };
      emit({ type: "phase", phase: "checking" });
      proof = await prover.prove({ commit: start.commit, base: start.base, tree, ...clock });
      if (clock.signal.aborted && proof.verdict !== "verified")
        return { stop: stopFor(undefined, clock.signal), gated, proof };
      if (proof.verdict !== "failed") return { stop, gated, proof };
      feedback = describeFailure(proof);
    }

    if (!repairs.allows(tree, proof)) {
      const { memory } = conversation;
      if (!(await memory.handOver())) return { stop, gated, proof };
      emit({ type: "notice", text: `${memory.model.id} took over, because the change still failed its checks.` });
      repairs = new Repairs(policy.limits.repairs, tree);
    }
    emit({ type: "phase", phase: "repairing" });
    stop = await tell(feedback);
  }
}

/** What the model must hear while it can still act: the gate refuses its change, or some of its edits are left out. */
function whatCannotArrive({ objection, hasLostEdits, notices }: Gated): string | undefined {
  if (objection) return `errand cannot deliver your files as they are. ${objection}\nFix that if you can.`;
  if (!hasLostEdits) return undefined;
  return `Some of your edits will not be delivered.\n${notices.join("\n")}\nIf the task needs them, make them another way.`;
}
