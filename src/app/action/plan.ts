import { type Plan, planWork } from "../../intake/plan.ts";
import { resultFor } from "../../intake/skip.ts";
import type { IntakeOptions } from "../../intake/types.ts";
import { DEFAULT_COST_LIMIT } from "../../policy/defaults.ts";
import { withOverrides } from "../../policy/overrides.ts";
import type { Policy } from "../../policy/types.ts";
import { sentence } from "../../report/markdown/prose.ts";
import { blocks, bullets, code, table } from "../../report/markdown/syntax.ts";
import { formatCost, formatCounted } from "../../report/text.ts";
import { earlyResult } from "../../run/result.ts";
import type { Inputs } from "./inputs.ts";
import { setResult, writeSummary } from "./results.ts";
import type { Step } from "./step.ts";

/** `mode: plan`. Even when it fails, `count` and `matrix` are set, so that the jobs that read them are skipped. */
export async function listWork(step: Step, intake: IntakeOptions, { maxCost }: Inputs): Promise<void> {
  const budget = (policy: Policy): number => withOverrides(policy, { maxCost }).limits.cost ?? DEFAULT_COST_LIMIT;
  const plan = await planWork(intake, budget).catch(resultFor);
  const include = "include" in plan ? plan.include : [];
  const outputs = { count: String(include.length), matrix: JSON.stringify({ include }) };
  if (!("include" in plan)) return setResult(step, plan, undefined, outputs);

  const reason = include.length > 0 ? `Listed ${formatCounted(include.length, "task")}.` : "No work is waiting.";
  for (const notice of plan.notices) step.log.line(notice);
  setResult(step, earlyResult("no_change", [reason, ...plan.notices].join("\n")), undefined, outputs);
  writeSummary(
    step,
    `${blocks(`### ${reason}`, shares(plan), bullets(plan.notices.map((notice) => sentence(notice))))}\n`,
  );
}

function shares({ include }: Plan): string {
  const rows = include.map((entry) => [
    "issue" in entry ? `Issue #${entry.issue}` : `Job ${code(entry.job)}`,
    formatCost(entry.max_cost),
  ]);
  return rows.length > 0 ? table(["Task", "Budget"], rows, [1]) : "";
}
