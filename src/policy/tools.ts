import type { Policy, Verdict } from "./types.ts";
import { matchesWildcards } from "./wildcards.ts";

/** Of the entries in `tools` that match, the strictest wins. A tool that none matches is allowed. */
export function judgeTool(policy: Policy, name: string): Verdict {
  const matching = Object.entries(policy.tools).filter(([pattern]) => matchesWildcards(pattern, name));
  for (const decision of ["deny", "ask"] as const) {
    const pattern = matching.find((entry) => entry[1] === decision)?.[0];
    if (pattern === undefined) continue;
    return {
      decision,
      kind: "tool",
      subject: name,
      reason: `The policy ${decision === "deny" ? "denies" : "asks for approval of"} the tool ${name}.`,
      mend: `tools: { ${JSON.stringify(pattern)}: allow }`,
    };
  }
  return { decision: "allow" };
}
