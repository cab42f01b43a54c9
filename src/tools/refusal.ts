import type { Objection } from "../policy/types.ts";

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
