import { stopFor } from "../agent/halt.ts";
import type { Clock, Stop } from "../agent/types.ts";
import { describeFailure } from "../proof/feedback.ts";
import type { Proof } from "../proof/types.ts";
import type { Ending } from "./ending.ts";
import { Repairs } from "./repairs.ts";
import type { Task } from "./types.ts";
import type { RunContext } from "./context.ts";

const AGAIN = "Then answer again with the title and summary of the whole change.";

/** Work, gate, prove; and while the proof fails, repair or hand over to the next model. */
export async function fix(context: RunContext, task: Task, clock: Clock): Promise<Ending> {
  const { conversation, prover, setup, emit } = context;
  const { start, policy } = setup;
  const tell = (text: string): Promise<Stop> => conversation.send(text, clock, { from: "errand" });

  emit({ type: "phase", phase: "working" });
  let stop = await conversation.send(task.text, clock, { images: task.images });
  if (stop.kind === "answered" && context.owesResult())
    stop = await tell(`Call submit_result with the result. ${AGAIN}`);

  let repairs = new Repairs(policy.limits.repairs);
  let proof: Proof | undefined;
  for (;;) {
    const gated = await context.gather();
    const tree = gated.change?.tree ?? start.tree;
    if (proof?.change?.tree !== tree) proof = undefined;
    if (stop.kind !== "answered" || gated.objection) return { stop, gated, proof };

    let fault: string;
    if (gated.unresolved.length > 0) {
      fault = `Conflict markers are left in ${gated.unresolved.join(", ")}. Resolve them.`;
    } else {
      if (!gated.change) return { stop, gated };
      emit({ type: "phase", phase: "checking" });
      proof = await prover.prove({ commit: start.commit, base: start.base, tree, ...clock });
      if (clock.signal.aborted && proof.verdict !== "verified")
        return { stop: stopFor(undefined, clock.signal), gated, proof };
      if (proof.verdict !== "failed") return { stop, gated, proof };
      fault = describeFailure(proof);
    }

    if (!repairs.allows(tree, proof)) {
      const { memory } = conversation;
      if (!(await memory.handOver())) return { stop, gated, proof };
      emit({ type: "notice", text: `${memory.model.id} took over, because the change still failed its checks.` });
      repairs = new Repairs(policy.limits.repairs, tree);
    }
    emit({ type: "phase", phase: "repairing" });
    stop = await tell(`${fault}\n${AGAIN}`);
  }
}
