import type { Policy, Verdict } from "./types.ts";
import { matchesGlob } from "./glob.ts";

/** Of the entries in `tools` that match, the strictest wins. A tool that none matches is allowed. */
export function judgeTool(policy: Policy, name: string): Verdict {
  const matching = Object.entries(policy.tools).filter(([pattern]) => matchesGlob(pattern, name, "text"));
  const strict = matching.filter(([, decision]) => decision !== "allow");
  if (strict.length === 0) return { decision: "allow" };
  const isDenied = strict.some(([, decision]) => decision === "deny");
  return {
    decision: isDenied ? "deny" : "ask",
    kind: "tool",
    subject: name,
    reason: `The policy ${isDenied ? "denies" : "asks for approval of"} the tool ${name}.`,
    mend: `tools: { ${strict.map(([pattern]) => `${JSON.stringify(pattern)}: allow`).join(", ")} }`,
  };
}
