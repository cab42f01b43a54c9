import { appendFileSync } from "node:fs";
import { setOutput } from "@actions/core";
import { messageOf } from "../../errors.ts";
import { namesOf } from "../../proof/verdict.ts";
import type { Log } from "../../publish/state.ts";
import { formatCost } from "../../report/text.ts";
import type { Delivery } from "../../report/types.ts";
import { explain } from "../../report/wording.ts";
import { failsStep, outputsOf } from "../../run/result.ts";
import type { Result } from "../../run/types.ts";
import { formatCount } from "../../text.ts";
import type { Step } from "./step.ts";

/** Sets the outputs and the exit code, and ends the log with the result. */
export function setResult(
  { log, redactor }: Step,
  result: Result,
  delivery?: Delivery,
  more: Record<string, string> = {},
): void {
  const fails = failsStep(result.conclusion);
  process.exitCode = fails ? 1 : 0;
  const { spend, conclusion } = result;
  log.group();
  for (const problem of delivery?.problems ?? []) log.warning(problem);
  if (fails) log.error(explain(result));
  const lines = [
    `Conclusion: ${conclusion}${fails ? "" : `. ${explain(result)}`}`,
    ...(conclusion === "unverified" ? namesOf(result.proof, ["obstacle"]) : []),
    delivery?.pullRequest && `Pull request: ${delivery.pullRequest.url}`,
    delivery?.compareUrl && `Open the pull request: ${delivery.compareUrl}`,
    result.change && !delivery?.commit && `Patch: ${result.change.patchFile}`,
    spend.requests > 0 &&
      `Tokens: ${formatCount(spend.input)} in, ${formatCount(spend.cached)} of them cached, ${formatCount(spend.output)} out. Cost: ${formatCost(spend.cost)}.`,
  ];
  log.line(lines.filter(Boolean).join("\n"));
  const outputs = { ...outputsOf(result, delivery), count: "", matrix: "", ...more };
  unlessUnwritable(log, "The outputs", () => {
    for (const [name, value] of Object.entries(outputs)) setOutput(name, redactor.redact(value));
  });
}

export function writeSummary({ log, redactor }: Step, markdown: string): void {
  const file = process.env.GITHUB_STEP_SUMMARY;
  if (file) unlessUnwritable(log, "The step summary", () => appendFileSync(file, redactor.redact(markdown)));
}

/** A full disk must not keep the comment from being finished. */
function unlessUnwritable(log: Log, what: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    log.warning(`${what} could not be written: ${messageOf(error)}`);
  }
}
