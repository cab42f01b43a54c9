import pLimit from "p-limit";
import { unlessAborted } from "../abort.ts";
import type { Answer, Approve, Objection } from "../policy/types.ts";
import type { Permissions } from "./types.ts";

const APPROVAL_TIMEOUT_MS = 60_000;

/** `allowed` holds command lines and tool names that a writer has already said yes to. It never lifts a `deny`. */
export function createPermissions({ approve, allowed = [] }: { approve?: Approve; allowed?: string[] }): Permissions {
  const lasting = new Map<string, Answer>();
  const inOrder = pLimit(1);

  return {
    async settle(verdict, signal) {
      if (verdict.decision === "allow") return undefined;
      if (verdict.decision === "deny") return verdict;
      if (allowed.includes(verdict.subject)) return undefined;
      if (!approve) return { ...verdict, reason: `${verdict.reason} Nobody is here to approve it.` };

      // One question at a time, and a lasting answer to one settles those that wait behind it.
      const key = `${verdict.kind} ${verdict.subject}`;
      const answer = await inOrder(async () => {
        const answer = lasting.get(key) ?? (await ask(approve, verdict, signal));
        if (answer === "always" || answer === "never") lasting.set(key, answer);
        return answer;
      });
      if (answer === "allow" || answer === "always") return undefined;
      return { ...verdict, reason: `${verdict.reason} ${answer ? "The answer was no." : "Nobody answered."}` };
    },
  };
}

/** Undefined when nobody answers in time, or when the front end fails to ask. */
async function ask(approve: Approve, question: Objection, signal: AbortSignal): Promise<Answer | undefined> {
  if (signal.aborted) return undefined;
  const lapse = new AbortController();
  const timer = setTimeout(() => lapse.abort(), APPROVAL_TIMEOUT_MS);
  const open = AbortSignal.any([signal, lapse.signal]);
  try {
    return await unlessAborted(approve(question, open), open);
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}

/** The policy stopped a call before any of it ran. */
export class Refusal extends Error {
  override name = "Refusal";
  readonly objection: Objection;

  constructor(objection: Objection) {
    super(describeRefusal(objection));
    this.objection = objection;
  }
}

export function describeRefusal({ reason, mend }: Objection): string {
  return `Refused: ${reason}${mend ? ` A maintainer could allow it in the policy with: ${mend}` : ""}`;
}

export function hostObjection({ host, reason, mend }: { host: string; reason: string; mend: string }): Objection {
  return { decision: "deny", kind: "host", subject: host, reason, mend };
}
