import { type Table, table } from "../../../checks/documents.ts";
import { isErrand } from "../../../checks/workflows/actions.ts";
import type { TreeFiles } from "../../../git/types.ts";
import { parseYaml } from "../../../json.ts";
import { isWorkflowFile } from "../../../paths.ts";

/** The action's name until `--action` gives the one that it is published under. */
export const PLACEHOLDER_ACTION = "OWNER/errand@v1";

/** A step of a workflow that runs errand. */
export interface ErrandStep {
  file: string;
  uses: string;
  inputs: Record<string, string>;
  /** The job's `permissions`, or else the workflow's. */
  permissions: unknown;
}

export async function findErrandSteps(files: TreeFiles): Promise<ErrandStep[]> {
  const paths = files.paths.filter(isWorkflowFile);
  const workflows = await Promise.all(
    paths.map(async (file) => stepsOf(file, table(parseYaml((await files.read(file)) ?? "")))),
  );
  return workflows.flat();
}

function stepsOf(file: string, workflow: Table): ErrandStep[] {
  return Object.values(table(workflow.jobs)).flatMap((value) => {
    const { steps, permissions = workflow.permissions } = table(value);
    return (Array.isArray(steps) ? steps.map(table) : []).flatMap((step) => {
      const inputs = inputsOf(step);
      const uses = String(step.uses);
      return isErrand(file, uses, Object.keys(inputs)) && inputs.mode !== "plan"
        ? [{ file, uses, inputs, permissions }]
        : [];
    });
  });
}

/** As the action reads them: neither the case of a name nor that of a choice counts. */
function inputsOf(step: Table): Record<string, string> {
  const inputs = Object.entries(table(step.with)).map(([written, input]) => {
    const [name, value] = [written.toLowerCase(), String(input ?? "").trim()];
    return [name, name === "mode" || name === "deliver" ? value.toLowerCase() : value];
  });
  return Object.fromEntries(inputs);
}

/** The repository secret from which a step takes the model's key. */
export function keySecretOf({ inputs }: ErrandStep): string | undefined {
  return /secrets\.(\w+)/.exec(inputs.api_key ?? "")?.[1];
}
