import type { Proof } from "./types.ts";

const MOST_NAMES = 10;

/** What goes back to the model when a check fails. */
export function describeFailure(proof: Proof): string {
  const failure = proof.change?.checks.find(({ status }) => status === "failed");
  if (!failure) return proof.doubts.join("\n");
  const lines = [
    `\`${failure.command}\` fails on a fresh copy of your change (ignored files are as the job left them):`,
    failure.output,
    "",
  ];
  if (proof.oldFailures.length === 0) {
    if (proof.base) lines.push("The base does not fail this way.");
  } else if (proof.newFailures.length === 0) {
    lines.push("The base fails this way too. If that is no part of the task, say so and stop.");
  } else {
    lines.push(
      `New with your change: ${listOf(proof.newFailures)}`,
      `Failing on the base too: ${listOf(proof.oldFailures)}`,
    );
  }
  lines.push(...proof.doubts, "Fix the cause, not the tests or their settings.");
  return lines.join("\n");
}

function listOf(names: string[]): string {
  const rest = names.length - MOST_NAMES;
  return names.slice(0, MOST_NAMES).join("; ") + (rest > 0 ? `; and ${rest} more` : "");
}
