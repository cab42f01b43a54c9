import { table } from "../../../checks/documents.ts";
import type { ErrandStep } from "../init/workflows.ts";
import type { Diagnosis } from "./types.ts";

/** The step's inputs that need no runner to be known. */
export function literalInputs(step: ErrandStep | undefined): Partial<Record<string, string>> {
  return Object.fromEntries(Object.entries(step?.inputs ?? {}).filter(([, value]) => value && !value.includes("${{")));
}

export function examineWorkflow(steps: ErrandStep[]): Diagnosis[] {
  if (steps.length > 0) return steps.map((step) => ({ subject: "workflow", ...examineStep(step) }));
  return [
    {
      subject: "workflow",
      status: "warning",
      message: "No valid workflow runs errand.",
      fix: "Run errand init to write one.",
    },
  ];
}

function examineStep({ file, uses, inputs, permissions }: ErrandStep): Omit<Diagnosis, "subject"> {
  if (uses.startsWith("OWNER/"))
    return {
      status: "problem",
      message: `${file} uses ${uses}, which GitHub cannot find.`,
      fix: "Replace OWNER with the owner of errand's repository.",
    };
  if (!inputs.model)
    return {
      status: "problem",
      message: `${file} names no model.`,
      fix: 'Add "model: provider/name" under the step\'s "with".',
    };
  const needsRights = !inputs.github_token && (inputs.deliver ?? "pr") === "pr" && permissions !== "write-all";
  // Only a run for an issue comments, so a scheduled job can do without that right.
  const lacking = ["contents", "pull-requests", "issues"].filter(
    (right) => needsRights && table(permissions)[right] !== "write",
  );
  if (lacking.length > 0) {
    return {
      status: permissions === undefined || lacking[0] === "issues" ? "warning" : "problem",
      message: `${file} does not ask for write access to ${lacking.join(", ")}.`,
      fix: "Give the job permissions: { contents: write, issues: write, pull-requests: write }",
    };
  }
  return { status: "ok", message: `${file} runs errand${needsRights ? " with the rights that it needs" : ""}.` };
}
